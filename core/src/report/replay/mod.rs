//! Replay: what a stored session costs with and without this package.
//!
//! The session's steps are played again through the real `Pruner`, with no Node and no model. A stand-in provider bills
//! each request at the session's own prices, and misses its cache where the real one did. When a step uses something
//! that the request no longer holds, the stand-in model first fetches it again, and that goes on the bill.

mod file;
mod needs;
mod outcome;
mod past;
mod run;
mod script;
mod tools;

pub use file::Recording;
pub use outcome::{Outcome, Tally};
pub use past::Past;
pub use script::Script;

use crate::policy::Settings;

/// Plays a script under these settings. With `Pruning::Off` that is bare Pi. None if `stopped` says so meanwhile.
pub fn play(script: &Script, settings: &Settings, stopped: &dyn Fn() -> bool) -> Option<Outcome> {
    run::Run::new(script, settings).play(stopped)
}
