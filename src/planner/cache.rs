//! What the provider has cached of the view, and so what changing it would cost.

use crate::{session::Session, tune};

/// Anthropic looks this many blocks back from a marker for a cached prefix.
const LOOKBACK: u32 = 20;

pub struct Cache<'a> {
    session: &'a Session,
    now: f64,
    /// The messages before this one are cached.
    end: usize,
}

impl<'a> Cache<'a> {
    pub fn new(session: &'a Session, now: f64) -> Self {
        let (meter, route) = (&session.meter, &session.route);
        let alive = meter.cache_touched_at.is_some_and(|at| now - at < route.cache_lifetime_ms());
        let same_model = meter.calls.last().is_some_and(|call| call.route.is_same_model(route));
        let end = if alive && same_model && !meter.compacted { session.transcript.sent() } else { 0 };
        let mut cache = Self { session, now, end };
        if let Some(changed) = session.view.changed_from {
            cache.end = cache.kept_by(changed);
        }
        cache
    }

    pub fn is_cold(&self) -> bool {
        self.end <= self.session.transcript.live_from
    }

    pub fn holds(&self, message: usize) -> bool {
        message < self.end
    }

    /// How far the cache still serves after a change at `message`.
    fn kept_by(&self, message: usize) -> usize {
        let Session { route, transcript, view, meter, .. } = self.session;
        if message >= self.end || !route.caches_at_breakpoints() {
            return message.min(self.end);
        }
        // Entries lie where earlier requests ended, and are found only from close by.
        let Some(step) = transcript.steps.partition_point(|step| step.message <= message).checked_sub(1) else {
            return 0;
        };
        let entry = transcript.steps[step].message;
        let near =
            view.size(transcript).blocks - view.size_before(entry).blocks < LOOKBACK && tune!("SHALLOW", 1.0) > 0.0;
        let intact = meter.calls[step + 1..].iter().take(LOOKBACK as usize).all(|call| call.rewritten.is_none());
        if near && intact && self.now - meter.calls[step].at < route.cache_lifetime_ms() { entry } else { 0 }
    }

    /// The cached tokens, estimated, that a change at `message` loses.
    pub fn lost_by(&self, message: usize) -> u32 {
        let view = &self.session.view;
        view.size_before(self.end).view - view.size_before(self.kept_by(message)).view
    }
}
