//! What a session's own calls show of one model's cache: whether there is one, how often it misses for no reason, and
//! how long it lives. It outranks the catalogue.

use crate::model::route::{MINUTE, Prices, Route};

/// Providers cache in blocks of up to this many tokens, so a smaller shortfall means nothing.
pub const SMALLEST_MISS: u32 = 2048;
/// Some providers cache no prompt below this size.
const SMALLEST_CACHED: u32 = 4096;
/// No cache is known to expire sooner, so a miss after a shorter pause is not about its lifetime.
const SHORTEST_LIFETIME: f64 = 5.0 * MINUTE;
/// After this many calls that could have hit and reported no cached token, none is expected.
const BLIND_CALLS: u32 = 3;
/// The rate of misses starts as if this many calls had hit, and forgets older calls at this pace.
const BENEFIT_OF_DOUBT: f64 = 6.0;
const MEMORY: f64 = 0.97;
/// How many of the latest times to the first token are kept.
const TIMINGS: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Caching {
    /// Too few calls to tell, so a cache is assumed.
    Assumed,
    Reported,
    /// None is reported, but the model is free to use. It may be a local server that caches without saying so.
    Unreported,
    /// Every token is paid for, in money or in time.
    Absent,
}

/// A call that sent again all that the call before it had sent.
pub struct Repeat {
    pub repeated: u32,
    pub cache_read: u32,
    pub pause_ms: f64,
}

#[derive(Clone, Debug, Default)]
pub struct CacheFacts {
    has_hit: bool,
    blind_calls: u32,
    /// Calls that should have hit, and the share that each missed, both fading with age.
    calls: f64,
    misses: f64,
    longest_survived_ms: f64,
    /// The shortest pause beyond that after which nothing was cached.
    shortest_expiry_ms: Option<f64>,
    /// The tokens of a prompt, those of them that were new, and the milliseconds to the first token of its reply.
    timings: Vec<[f64; 3]>,
    /// What the timings last showed clearly. Sweeps keep a prompt level, and then they show nothing.
    is_slow_on_old_tokens: bool,
}

impl CacheFacts {
    pub(super) fn note_read(&mut self, cache_read: u32) {
        self.has_hit |= cache_read > 0;
    }

    pub(super) fn note_repeat(&mut self, route: &Route, Repeat { repeated, cache_read, pause_ms }: Repeat) {
        if repeated < if route.model.cost.cache_read > 0.0 { SMALLEST_CACHED } else { SMALLEST_MISS } {
            return;
        }
        let shortfall = repeated.saturating_sub(cache_read);
        let missed = if shortfall < SMALLEST_MISS { 0.0 } else { f64::from(shortfall) / f64::from(repeated) };
        if pause_ms < SHORTEST_LIFETIME {
            self.blind_calls += u32::from(cache_read == 0);
            (self.calls, self.misses) = (MEMORY * self.calls + 1.0, MEMORY * self.misses + missed);
        } else if missed < 0.5 {
            self.longest_survived_ms = self.longest_survived_ms.max(pause_ms);
            self.shortest_expiry_ms.take_if(|expiry| *expiry <= pause_ms);
        } else if self.has_hit && pause_ms > self.longest_survived_ms && self.miss_rate() < 0.2 {
            self.shortest_expiry_ms = Some(self.shortest_expiry_ms.map_or(pause_ms, |expiry| expiry.min(pause_ms)));
        }
    }

    pub(super) fn note_timing(&mut self, prompt: u32, new: u32, milliseconds: f64) {
        self.timings.drain(..self.timings.len().saturating_sub(TIMINGS - 1));
        self.timings.push([f64::from(prompt), f64::from(new), milliseconds]);
        self.is_slow_on_old_tokens = self.waits_for_whole_prompt().unwrap_or(self.is_slow_on_old_tokens);
    }

    /// Whether the time to the first token could still tell something.
    pub fn wants_timing(&self, route: &Route) -> bool {
        !self.has_hit && !route.has_prices()
    }

    pub fn caching(&self, route: &Route) -> Caching {
        match self.blind_calls {
            _ if self.has_hit => Caching::Reported,
            ..BLIND_CALLS => Caching::Assumed,
            _ if route.has_prices() || self.is_slow_on_old_tokens => Caching::Absent,
            _ => Caching::Unreported,
        }
    }

    /// Whether the wait for the first token follows the size of the whole prompt or that of its new part, if that is clear.
    fn waits_for_whole_prompt(&self) -> Option<bool> {
        let count = self.timings.len() as f64;
        let mean = |column: usize| self.timings.iter().map(|timing| timing[column]).sum::<f64>() / count;
        let covariance = |a: usize, b: usize| {
            self.timings.iter().map(|timing| (timing[a] - mean(a)) * (timing[b] - mean(b))).sum::<f64>()
        };
        let correlation =
            |column: usize| covariance(column, 2) / (covariance(column, column) * covariance(2, 2)).sqrt().max(1e-9);
        let varies = (covariance(2, 2) / count).sqrt() > 0.1 * mean(2);
        let (whole, new) = (correlation(0), correlation(1));
        (self.timings.len() >= 4 && varies && whole.max(new) > 0.9 && (whole - new).abs() > 0.1).then_some(whole > new)
    }

    /// The share of what should be cached that is paid for again, for no reason that the session shows.
    pub fn miss_rate(&self) -> f64 {
        if self.has_hit { self.misses / (self.calls + BENEFIT_OF_DOUBT) } else { 0.0 }
    }

    /// The pause after which the cache is known to be gone.
    pub fn lifetime_ms(&self, route: &Route) -> Option<f64> {
        let stated = route.cache_lifetime_ms().filter(|stated| *stated > self.longest_survived_ms);
        stated.into_iter().chain(self.shortest_expiry_ms).reduce(f64::min)
    }

    /// The prices to plan with: `read` is what a token that was sent before costs on average, misses included.
    pub fn prices(&self, route: &Route, prompt_tokens: u32) -> Prices {
        // On a free model the price is time. A local server reads its cache almost at once, and may need minutes for a
        // rewrite.
        let free = Prices { read: 0.02e-6, write: 1e-6, input: 1e-6, output: 10e-6 };
        let listed = if route.has_prices() { route.prices(prompt_tokens) } else { free };
        let read = if listed.read > 0.0 { listed.read } else { listed.input / 10.0 };
        let missed = if self.caching(route) == Caching::Absent { 1.0 } else { self.miss_rate() };
        Prices { read: read + missed * (listed.write - read), ..listed }
    }
}
