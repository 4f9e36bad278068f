//! Keeps our own compactions from looping.

use crate::policy::backoff::Backoff;

/// The least time between two compactions.
const GAP_MS: f64 = 15_000.0;
const MOST_IN_VAIN: u32 = 3;

#[derive(Debug, Default)]
pub struct Pacing {
    backoff: Backoff,
    /// Compactions in a row that left the view over the limit.
    in_vain: u32,
    /// The next request shows whether the last compaction helped.
    awaits_verdict: bool,
}

impl Pacing {
    pub fn allows(&self, now: f64) -> bool {
        self.backoff.allows(now) && !self.is_paused()
    }

    pub fn is_paused(&self) -> bool {
        self.in_vain >= MOST_IN_VAIN
    }

    pub fn succeeded(&mut self, now: f64) {
        (self.backoff, self.awaits_verdict) = (Backoff::default(), true);
        self.backoff.wait_until(now + GAP_MS);
    }

    /// Returns the seconds until the next try, which double with each failure.
    pub fn failed(&mut self, now: f64) -> f64 {
        self.backoff.fail(now, 2.0 * GAP_MS) / 1000.0
    }

    /// Notes the size of a request. Returns whether that pauses compaction.
    pub fn observe(&mut self, over_limit: bool) -> bool {
        let judges = std::mem::take(&mut self.awaits_verdict);
        self.in_vain = if over_limit { self.in_vain + u32::from(judges) } else { 0 };
        judges && self.is_paused()
    }

    /// A new limit gets a new chance.
    pub fn resume(&mut self) {
        (self.in_vain, self.awaits_verdict) = (0, false);
    }
}
