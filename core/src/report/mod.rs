//! What the user is told. Each report takes the session and the settings that it needs, and changes neither.

pub mod curated;
mod effect;
pub mod estimate;
pub mod events;
mod label;
pub mod ledger;
pub mod map;
pub mod misses;
pub mod removed;
pub mod replay;
mod reply;
pub mod sweep;
pub mod thinking;
pub mod typing;

pub use label::{Detail, branch, first_prompt};
pub use reply::{Level, Reply};
