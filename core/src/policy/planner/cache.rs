//! What the provider has cached of the view, and so what changing it would cost.

use crate::model::session::Session;

pub struct Cache<'a> {
    session: &'a Session,
    end: usize,
}

impl<'a> Cache<'a> {
    pub fn new(session: &'a Session, now: f64) -> Self {
        let pause = session.meter.cache_touched_at.map_or(0.0, |touched| now - touched);
        Self::if_alive(
            session,
            session.cache_facts().lifetime_ms(&session.route).is_none_or(|lifetime| pause < lifetime),
        )
    }

    /// The cache as the last request left it, less what has been changed since.
    pub fn if_alive(session: &'a Session, alive: bool) -> Self {
        let (meter, route) = (&session.meter, &session.route);
        let same_model = meter.calls.last().is_some_and(|call| call.route.is_same_model(route));
        let end = if alive && same_model && !meter.compacted { session.transcript.sent() } else { 0 };
        let mut cache = Self { session, end };
        if let Some(changed) = session.view.changed_from {
            cache.end = cache.kept_by(changed);
        }
        cache
    }

    pub fn is_cold(&self) -> bool {
        self.end <= self.session.transcript.live_from
    }

    /// The messages before this one are cached.
    pub fn end(&self) -> usize {
        self.end
    }

    pub fn holds(&self, message: usize) -> bool {
        message < self.end
    }

    /// How far the cache still serves after a change at `message`.
    fn kept_by(&self, message: usize) -> usize {
        // A cache at breakpoints is found only from close by, and the latest steps are never changed.
        if self.holds(message) && self.session.route.caches_at_breakpoints() { 0 } else { message.min(self.end) }
    }

    /// The cached tokens, estimated, that a change at `message` loses.
    pub fn lost_by(&self, message: usize) -> u32 {
        let view = &self.session.view;
        view.size_before(self.end).view - view.size_before(self.kept_by(message)).view
    }
}
