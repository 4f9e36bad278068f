//! What the user is told. Each report takes the session and the settings that it needs, and changes neither.

pub mod curated;
pub mod events;
pub mod ledger;
pub mod map;
pub mod misses;
pub mod removed;
mod reply;
pub mod sweep;
pub mod thinking;

pub use reply::{Level, Reply};
