//! What leaves the view, and when. A [`Pruner`] asks the other modules in turn before each request.

pub mod backoff;
pub mod ceiling;
pub mod compaction;
pub mod config;
pub mod curator;
mod cycle;
pub mod limit;
mod notices;
pub mod pi_version;
pub(crate) mod planner;
mod pruner;
pub mod recall;
pub mod rules;
mod settings;
pub mod shelf;
pub(crate) mod thinking;

pub use notices::Notices;
pub use pruner::{Frame, Pruner};
pub use settings::{Host, Limit, Pruning, Settings};
