//! Cache misses, from the provider's own usage.

use super::Meter;
use crate::model::view::Cause;

/// Providers cache in blocks of up to this many tokens, so a smaller shortfall means nothing.
const SMALLEST: u32 = 2048;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MissCause {
    ModelSwitch,
    Compaction,
    Expiry,
    Ours(Cause),
    /// Nothing in the session's entries explains it.
    Other,
}

#[derive(Clone, Copy, Debug)]
pub struct Miss {
    /// Sent before, and paid for again.
    pub tokens: u32,
    pub dollars: f64,
    pub cause: MissCause,
}

impl Meter {
    /// The miss in the request for this step, if it had one.
    pub fn miss(&self, step: usize) -> Option<Miss> {
        let (before, call) = (self.calls.get(step.checked_sub(1)?)?, self.calls.get(step)?);
        let tokens = before.usage.prompt().min(call.usage.prompt()).saturating_sub(call.usage.cache_read);
        // Where writes go unreported, a run of full misses shows no cache at all. Its price says that there is one.
        let reports_cache = call.route.model.cost.cache_read > 0.0
            || [before, call].iter().any(|call| call.usage.cache_read > 0 || call.usage.cache_write > 0);
        let cause = if !call.route.is_same_model(&before.route) {
            MissCause::ModelSwitch
        } else if call.after_compaction {
            MissCause::Compaction
        } else if call.cache_touched_at.is_some_and(|at| call.at - at >= call.route.cache_lifetime_ms()) {
            MissCause::Expiry
        } else {
            call.rewritten.map_or(MissCause::Other, MissCause::Ours)
        };
        let prices = call.route.prices(call.usage.prompt());
        let dollars = if call.route.has_prices() { f64::from(tokens) * (prices.write - prices.read) } else { 0.0 };
        (reports_cache && tokens >= SMALLEST).then_some(Miss { tokens, dollars, cause })
    }
}
