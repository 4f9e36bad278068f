//! Cache misses, from the provider's own usage.

use super::{Caching, Meter, SMALLEST_MISS};
use crate::model::view::Cause;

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
        let reports_cache = self.cache_facts(&call.route).caching(&call.route) == Caching::Reported
            || call.usage.cache_write > 0
            || call.had_expired && call.route.model.cost.cache_read > 0.0;
        let cause = if !call.route.is_same_model(&before.route) {
            MissCause::ModelSwitch
        } else if call.after_compaction {
            MissCause::Compaction
        } else if call.had_expired {
            MissCause::Expiry
        } else {
            call.rewritten.map_or(MissCause::Other, MissCause::Ours)
        };
        let dollars = f64::from(tokens) * call.route.prices(call.usage.prompt()).rewrite();
        (reports_cache && tokens >= SMALLEST_MISS).then_some(Miss { tokens, dollars, cause })
    }
}
