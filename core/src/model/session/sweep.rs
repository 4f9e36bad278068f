//! The sweeps that were made on a branch. Every screen counts them from here.

use crate::model::view::Cause;

/// The removals that were committed together before one request. A restore, a pin, stripped thinking and another
/// extension's edit are not sweeps, although they may rewrite the cache too.
#[derive(Clone, Debug)]
pub struct Sweep {
    /// The id of the entry that holds its first record.
    pub id: String,
    /// Milliseconds since the epoch.
    pub at: f64,
    pub cause: Cause,
    /// The step whose request was the first to be sent with it.
    pub step: usize,
    /// The messages that it removed: results, and folded steps, each of which counts once with all its results.
    pub items: Vec<usize>,
    /// By how many of the provider's tokens it made the view smaller, estimated.
    pub freed: u32,
}
