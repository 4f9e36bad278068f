//! Waiting longer after each failure.

const LONGEST_MS: f64 = 600_000.0;

#[derive(Debug, Default)]
pub struct Backoff {
    not_before: f64,
    failures: u32,
}

impl Backoff {
    pub fn allows(&self, now: f64) -> bool {
        now >= self.not_before
    }

    /// Failures since the last success.
    pub fn failures(&self) -> u32 {
        self.failures
    }

    pub fn wait_until(&mut self, time: f64) {
        self.not_before = time;
    }

    /// Waits `first_ms` after one failure, and twice as long after each further one. Returns the wait.
    pub fn fail(&mut self, now: f64, first_ms: f64) -> f64 {
        let wait = (first_ms * f64::from(self.failures).exp2()).min(LONGEST_MS);
        (self.not_before, self.failures) = (now + wait, self.failures.saturating_add(1));
        wait
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_wait_doubles_up_to_ten_minutes() {
        let mut backoff = Backoff::default();
        assert_eq!([0; 5].map(|_| backoff.fail(0.0, 60_000.0) / 60_000.0), [1.0, 2.0, 4.0, 8.0, 10.0]);
        assert!(!backoff.allows(599_999.0) && backoff.allows(600_000.0));
    }
}
