//! How the provider's cache would have served bare Pi.

use crate::model::{
    bare_pi,
    session::{MissCause, Session},
    view::Cause,
};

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
/// `shares_compaction` says whether bare Pi would have made the compaction before this step too, if there was one.
pub fn without_us(session: &Session, step: usize, cached: f64, shares_compaction: bool) -> Outlook {
    let meter = &session.meter;
    let Some(before) = meter.calls[..step].last() else { return Outlook::default() };
    let (call, facts) = (&meter.calls[step], meter.cache_facts(&meter.calls[step].route));
    let is_ours =
        call.rewritten.is_some_and(|cause| cause != Cause::Neighbour) || (call.after_compaction && !shares_compaction);
    let (miss, caches) =
        (meter.miss(step), [before, call].iter().any(|call| call.usage.cache_read + call.usage.cache_write > 0));
    let rewrite_cost = miss.map_or(0.0, |miss| miss.dollars);
    if call.had_expired && call.route.is_same_model(&before.route) {
        // Pi refreshes only a large cache, so by making it small we may have let it expire.
        let away = session.transcript.steps[step - 1].calls.is_empty();
        let [ours, bare] = [f64::from(before.usage.prompt()), cached]
            .map(|tokens| bare_pi::warming(&call.route, tokens, call.at - before.at, away));
        if let Some(bare) = bare.filter(|bare| bare.refreshes > 0 && ours.is_some_and(|ours| ours.refreshes == 0)) {
            let refresh_cost = f64::from(bare.refreshes) * cached * call.route.prices(cached as u32).read;
            return if bare.bridges {
                Outlook { hit_share: 1.0, refresh_cost, rewrite_cost }
            } else {
                Outlook { refresh_cost, ..Outlook::default() }
            };
        }
    } else if caches && is_ours && miss.is_none_or(|miss| miss.cause != MissCause::ModelSwitch) {
        return Outlook { hit_share: 1.0 - facts.miss_rate(), refresh_cost: 0.0, rewrite_cost };
    }
    let repeated = before.usage.prompt().min(call.usage.prompt()).max(1);
    // What is left of an expired cache is the system prompt, which does not grow with the history.
    let whole =
        if miss.is_some_and(|miss| miss.cause != MissCause::Other) { cached.max(1.0) } else { f64::from(repeated) };
    Outlook { hit_share: (f64::from(call.usage.cache_read) / whole).min(1.0), ..Outlook::default() }
}
