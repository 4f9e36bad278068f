//! `/ctx think`: which thinking is left out, and what that costs.

use crate::{
    planner::Cache,
    route::Route,
    session::Session,
    text::{compact, dollars, plural},
    transcript::Step,
    view::{Cause, Decision, Record, Shown},
};

pub const REASON: &str = "stripped by /ctx think";

/// The model that will read the next request. Behind a router it is not the one that is asked.
fn reader(session: &Session) -> &Route {
    let unswitched = session.meter.calls.last().is_some_and(|call| call.route.is_same_model(&session.route));
    session.transcript.steps.last().filter(|_| unswitched).map_or(&session.route, |step| &step.route)
}

/// The live steps up to the last answer. The rest are a tool loop that is still open, also after an interruption.
fn finished(session: &Session) -> &[Step] {
    let live = &session.transcript.steps[session.transcript.live_steps()];
    &live[..live.iter().rposition(|step| step.calls.is_empty()).map_or(0, |answer| answer + 1)]
}

/// The messages whose thinking goes, oldest first.
///
/// The open loop does not count towards `keep`. If it did, each of its first steps would rewrite the cache again.
fn due(session: &Session, keep: usize) -> Vec<usize> {
    let reader = reader(session);
    if reader.requires_thinking() {
        return Vec::new();
    }
    let sends_thinking = |step: &&Step| {
        session.view.shapes[step.message].thinking_omitted.is_none()
            && !session.view.shapes[step.message].thinking_restored
            && session.transcript.messages[step.message].thinking.is_some()
            && step.route.is_same_model(reader)
            && matches!(session.shown(step.message), Shown::Whole)
    };
    let mut messages: Vec<usize> = finished(session).iter().filter(sends_thinking).map(|step| step.message).collect();
    messages.truncate(messages.len().saturating_sub(keep));
    messages
}

pub fn omit(session: &Session, keep: usize) -> Option<Record> {
    let id = |index: usize| session.transcript.messages[index].id.clone();
    let targets: Vec<String> = due(session, keep).into_iter().map(id).collect();
    let decision = (!targets.is_empty()).then(|| Decision::OmitThinking { targets, reason: REASON.into() })?;
    session.record(Cause::Command, vec![decision])
}

/// What stripping does on the current model, a line for each point.
pub fn outlook(session: &Session, keep: usize, now: f64) -> Vec<String> {
    let route = reader(session);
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
    let tokens = |index: &usize| session.transcript.messages[*index].thinking_tokens;
    let freed_from_cache: u32 = due.iter().filter(|index| cache.holds(**index)).map(tokens).sum();
    let rewritten = session.meter.calibrated(cache.lost_by(*due.first()?).saturating_sub(freed_from_cache));
    let freed = session.meter.calibrated(due.iter().map(tokens).sum());
    let prices = route.prices(session.view_tokens());
    let saving = priced(route, f64::from(freed) * prices.read, " a call");
    let cost = match rewritten {
        0 => "at no cost to the cache".into(),
        _ => format!(
            "and rewrites about {} cached tokens{}",
            compact(rewritten),
            priced(route, f64::from(rewritten) * (prices.write - prices.read), " once")
        ),
    };
    let messages = plural(due.len(), "message");
    Some(format!("The next request drops about {} tokens from {messages}{saving}, {cost}.", compact(freed)))
}

fn later_prompts(session: &Session, route: &Route) -> String {
    let prices = route.prices(session.view_tokens());
    let reach = if route.caches_at_breakpoints() {
        "the cache of the turn before it, or of all messages after a turn of more than about 5 steps"
    } else {
        "the cache of the turn before it"
    };
    let cost = if route.has_prices() {
        format!(": about {} for each 100k tokens", dollars(1e5 * (prices.write - prices.read)))
    } else {
        String::new()
    };
    format!("Each later prompt rewrites {reach}{cost}.")
}

fn priced(route: &Route, amount: f64, when: &str) -> String {
    if route.has_prices() { format!(" ({}{when})", dollars(amount)) } else { String::new() }
}
