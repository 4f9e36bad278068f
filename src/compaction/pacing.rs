//! Keeps our own compactions from looping.

const GAP_MS: f64 = 15_000.0;
const LONGEST_BACKOFF_MS: f64 = 600_000.0;
const MOST_IN_VAIN: u32 = 3;

#[derive(Debug, Default)]
pub struct Pacing {
    not_before: f64,
    failures: u32,
    /// Compactions in a row that left the view over the limit.
    in_vain: u32,
    awaits_verdict: bool,
}

impl Pacing {
    pub fn allows(&self, now: f64) -> bool {
        now >= self.not_before && !self.is_paused()
    }

    pub fn is_paused(&self) -> bool {
        self.in_vain >= MOST_IN_VAIN
    }

    pub fn succeeded(&mut self, now: f64) {
        (self.not_before, self.failures, self.awaits_verdict) = (now + GAP_MS, 0, true);
    }

    /// Returns the seconds until the next try, which double with each failure.
    pub fn failed(&mut self, now: f64) -> f64 {
        self.failures = (self.failures + 1).min(16);
        let wait = (GAP_MS * f64::from(1 << self.failures)).min(LONGEST_BACKOFF_MS);
        self.not_before = now + wait;
        wait / 1000.0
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
