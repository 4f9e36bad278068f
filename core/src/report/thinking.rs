//! What `/ctx think` saves and costs on the current model.

use crate::{
    model::{route::Route, session::Session},
    policy::{planner::Cache, thinking::due},
    text::{abbreviate, dollars, plural},
};

/// What stripping does on the current model, a line for each point.
pub fn outlook(session: &Session, keep: usize, now: f64) -> Vec<String> {
    let route = &*session.route;
    let id = &route.model.id;
    if route.requires_thinking() {
        return vec![format!("{id} requires its thinking back, so all of it stays and this saves nothing here.")];
    }
    let signatures = if route.model.api.starts_with("google-") { ", and so does every signature" } else { "" };
    let mut lines =
        vec![format!("The thinking of a tool loop stays until its answer{signatures}, as providers require.")];
    if route.ignores_old_thinking() {
        lines.push(format!("{id} already ignores the thinking of earlier turns, so this saves no tokens here."));
        return lines;
    }
    lines.extend(next_request(session, route, keep, now));
    lines.push(later_prompts(session, route));
    if route.binds_thinking && route.model.api.ends_with("-responses") && keep > 0 {
        lines.push(format!("{id} binds reasoning to the history before it, so it may discard what is kept."));
    }
    lines
}

fn next_request(session: &Session, route: &Route, keep: usize, now: f64) -> Option<String> {
    let due = due(session, keep);
    let cache = Cache::new(session, now);
    let tokens = |index: &usize| session.view.thinking_tokens(&session.transcript, route, *index);
    let freed_from_cache: u32 = due.iter().filter(|index| cache.holds(**index)).map(tokens).sum();
    let lost = cache.lost_by(*due.first()?).saturating_sub(freed_from_cache);
    let (freed, prices) = (due.iter().map(tokens).sum(), session.prices());
    let saving = priced(route, f64::from(freed) * prices.read, " a call");
    let (freed, rewritten) = (session.meter.calibrated(freed), session.meter.calibrated(lost));
    let cost = match rewritten {
        _ if prices.rewrite() <= 0.0 => "and there is no cache to lose".into(),
        0 => "at no cost to the cache".into(),
        _ => format!(
            "and rewrites about {} cached tokens{}",
            abbreviate(rewritten),
            priced(route, f64::from(lost) * prices.rewrite(), " once")
        ),
    };
    let messages = plural(due.len(), "message");
    Some(format!("The next request drops about {} tokens from {messages}{saving}, {cost}.", abbreviate(freed)))
}

fn later_prompts(session: &Session, route: &Route) -> String {
    let prices = session.cache_facts().prices(route, session.view_tokens());
    let reach = if route.caches_at_breakpoints() {
        "the cache of the turn before it, or of all messages after a turn of more than about 5 steps"
    } else {
        "the cache of the turn before it"
    };
    let cost = if route.has_prices() {
        format!(": about {} for each 100k tokens", dollars(1e5 * prices.rewrite()))
    } else {
        String::new()
    };
    format!("Each later prompt rewrites {reach}{cost}.")
}

fn priced(route: &Route, amount: f64, when: &str) -> String {
    if route.has_prices() { format!(" ({}{when})", dollars(amount)) } else { String::new() }
}
