//! How the provider's cache would have served bare Pi.

use crate::model::{
    session::{MissCause, ModelCall, Session},
    view::Cause,
};

/// Pi's rule for keeping an idle cache warm: for how long, at what share of its lifetime, the chance that the user
/// comes back, and the dollars that a refresh must be expected to save.
const WARMS_FOR: f64 = 30.0 * 60_000.0;
const WARMS_AT: f64 = 0.9;
const RETURN_CHANCE: f64 = 0.15;
const WORTH_WARMING: f64 = 0.05;

#[derive(Default)]
pub struct Outlook {
    /// How much of bare Pi's last request would have been read from the cache.
    pub hit_share: f64,
    /// What it would have paid for refreshes that were not made for us.
    pub refresh_cost: f64,
    /// What we paid for a miss that it would not have had.
    pub rewrite_cost: f64,
}

/// `cached` is the size of bare Pi's last request. A miss that is not of our making would have hit it as well.
pub fn without_us(session: &Session, step: usize, cached: f64) -> Outlook {
    let meter = &session.meter;
    let Some(before) = meter.calls[..step].last() else { return Outlook::default() };
    let call = &meter.calls[step];
    let is_ours = |cause: Cause| cause != Cause::Neighbour;
    let caches = [before, call].iter().any(|call| call.usage.cache_read + call.usage.cache_write > 0);
    let hit = |refresh_cost, rewrite_cost| Outlook { hit_share: 1.0, refresh_cost, rewrite_cost };
    match (meter.miss(step).map(|miss| (miss.cause, miss.dollars)), refreshes(before, call, cached)) {
        (Some((MissCause::Ours(cause), dollars)), _) if is_ours(cause) => hit(0.0, dollars),
        (Some((MissCause::Expiry, dollars)), Some(cost)) => hit(cost, dollars),
        (None, _) if caches && call.rewritten.is_some_and(is_ours) => hit(0.0, 0.0),
        _ => {
            let repeated = before.usage.prompt().min(call.usage.prompt()).max(1);
            let hit_share = (f64::from(call.usage.cache_read) / f64::from(repeated)).min(1.0);
            Outlook { hit_share, ..Outlook::default() }
        }
    }
}

/// Pi refreshes only a large cache, so by making it small we may have let it expire. This is the cost of the
/// refreshes that would have carried bare Pi's from one call to the next, if they would have.
fn refreshes(before: &ModelCall, call: &ModelCall, cached: f64) -> Option<f64> {
    let lifetime = call.route.model.cache_ttl_ms.filter(|_| call.route.has_prices())?;
    let prices = call.route.prices(cached as u32);
    let warms = |tokens: f64| tokens * (RETURN_CHANCE * (prices.write - prices.read) - prices.read) >= WORTH_WARMING;
    let (pause, every) = (call.at - before.at, lifetime * WARMS_AT);
    let count = (pause.min(WARMS_FOR) / every).floor();
    let bridged = warms(cached) && !warms(f64::from(before.usage.prompt())) && pause - count * every < lifetime;
    bridged.then_some(count * cached * prices.read)
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::model::{
        entry::Usage,
        route::{Cost, Model, Route},
        view::Size,
    };

    fn call(minute: f64, prompt: u32) -> ModelCall {
        let cost = Cost { input: 4.0, cache_read: 0.2, cache_write: 5.0, ..Cost::default() };
        ModelCall {
            at: minute * 60_000.0,
            route: Arc::new(Route::new(Model { cost, cache_ttl_ms: Some(300_000.0), ..Model::default() })),
            usage: Usage { cache_write: prompt, ..Usage::default() },
            size: Size::default(),
            scale: 1.0,
            cache_touched_at: None,
            rewritten: None,
            after_compaction: false,
        }
    }

    #[test]
    fn only_a_cache_that_we_made_too_small_to_warm_is_our_fault() {
        let cents = |ours, bare, minutes| {
            refreshes(&call(0.0, ours), &call(minutes, ours), bare).map(|cost| (100.0 * cost).round())
        };
        assert_eq!(cents(40_000, 150_000.0, 10.0), Some(6.0));
        assert_eq!(cents(40_000, 150_000.0, 45.0), None, "Pi gives up after half an hour");
        assert_eq!(cents(40_000, 60_000.0, 10.0), None, "neither is worth warming");
        assert_eq!(cents(120_000, 150_000.0, 10.0), None, "ours was worth it too, so warming is off");
    }
}
