//! The planner: whether a sweep pays, and how deep it should reach.
//!
//! Each call pays rent on removable tokens, at the price of a cache read. A sweep pays once to write again
//! the cached tokens that survive it. It is made when the rent paid so far is well past that price, and the
//! conversation is likely to go on long enough to earn the price back.

mod cache;

pub use cache::Cache;

use std::cell::LazyCell;

use crate::{
    model::{
        session::{ModelCall, Session},
        view::{Cause, Record},
    },
    policy::{
        cycle::Cycle,
        rules::{self, Proposal, Reach, Scope},
    },
};

/// A sweep waits until the rent is this many times its price. Waiting costs little, and much of what looks idle
/// turns out to be needed meanwhile.
const RENT: f64 = 1.7;
/// On a warm cache sweeps are tens of steps apart, so within a run one step in this many is enough to look for one.
const LOOK_EVERY: usize = 3;

/// A conversation is expected to go on for this share of its length so far.
const REMAINING: f64 = 0.6;
/// A sweep may cost this share of the bill so far, and this share of the rent that earlier sweeps have spared.
const RISKED: f64 = 0.08;
const REINVESTED: f64 = 0.5;
/// A sweep frees at least this share of the view, and this many tokens.
const LEAST_SHARE: f64 = 0.05;
const LEAST_TOKENS: f64 = 1000.0;

/// A sweep of the proposals from one of them on.
#[derive(Clone, Copy, Debug, Default)]
pub struct Quote {
    /// The first proposal that it takes.
    pub first: usize,
    /// Estimated tokens that each later call is spared.
    pub freed: u32,
    /// Dollars, once.
    pub price: f64,
    /// Dollars on each later call.
    pub saving: f64,
    /// Dollars paid so far for keeping these tokens.
    pub rent: f64,
}

/// A quote for each depth, the shallowest first.
pub fn quotes<'a>(
    session: &'a Session,
    cache: &'a Cache,
    proposals: &'a [Proposal],
) -> impl Iterator<Item = Quote> + 'a {
    let Session { transcript, view, route, .. } = session;
    let (read, rewrite) = (session.prices().read, session.prices().rewrite());
    let now = transcript.steps.len();
    let mut later_steps = transcript.steps[view.shown_steps(transcript)].iter().rev().peekable();
    let (mut freed, mut freed_from_cache, mut token_steps) = (0, 0, 0.0);
    proposals.iter().enumerate().rev().map(move |(first, proposal)| {
        let message = &transcript.messages[proposal.message];
        let start = transcript
            .step_of(message)
            .map_or(proposal.message, |_| view.refolding_starts_at(transcript, message.step));
        let mut free = |message: usize, tokens: u32, steps: usize| {
            freed += tokens;
            freed_from_cache += if cache.holds(message) { tokens } else { 0 };
            token_steps += f64::from(tokens) * steps as f64;
        };
        free(proposal.message, proposal.saving, now.saturating_sub(proposal.finding.since));
        // Bound thinking goes too. That of the task in hand is a loss, so it is priced as if written again.
        while let Some(step) = later_steps.next_if(|step| step.message >= start) {
            if step.is_bound && transcript.messages[step.message].step < transcript.finished {
                free(step.message, view.thinking_tokens(transcript, route, step.message), 0);
            }
        }
        let survivors = cache.lost_by(start).saturating_sub(freed_from_cache);
        Quote {
            first,
            freed,
            price: f64::from(survivors) * rewrite,
            saving: f64::from(freed) * read,
            rent: token_steps * read,
        }
    })
}

/// What may go. Once bare Pi would have compacted, holds that would cost more than it does are given up, as far as that
/// takes. If no depth is enough, the next compaction is the better deal, and only the usual proposals stand.
fn offer<'a>(scope: &Scope<'a>, cycle: Option<&Cycle>) -> (Scope<'a>, Vec<Proposal>) {
    let offer = |scope: Scope<'a>| (scope, scope.propose());
    let usual = offer(scope.for_saving());
    let is_too_dear = |(scope, proposals): &(Scope, Vec<Proposal>)| {
        cycle.is_some_and(|cycle| cycle.sweeping(scope.reach, rules::freed(proposals)) > cycle.compacting())
    };
    if !is_too_dear(&usual) {
        return usual;
    }
    let deeper = [*scope, usual.0.reaching(Reach::Old), usual.0.reaching(Reach::Bare)];
    deeper.into_iter().map(offer).find(|offer| !is_too_dear(offer)).unwrap_or(usual)
}

/// The dollars that a sweep may put at risk. The user may stop right after it, and must not then be much worse off
/// than with bare Pi.
fn stake(session: &Session) -> f64 {
    let prices = session.prices();
    let of_call = |call: &ModelCall| {
        let (prompt, cached) = (f64::from(call.size.view), f64::from(call.usage.cache_read) / call.scale);
        let spent = prices.of_prompt(prompt, cached.min(prompt)) + f64::from(call.usage.output) * prices.output;
        RISKED * spent + REINVESTED * f64::from(call.size.raw.saturating_sub(call.size.view)) * prices.read
    };
    session.meter.calls.iter().map(of_call).sum()
}

/// The sweep that pays best now, if any does.
pub fn sweep(scope: &Scope, cycle: Option<&Cycle>, now: f64) -> Option<Record> {
    let session = scope.session;
    let cache = Cache::new(session, now);
    let is_new_prompt = session.transcript.last_prompt > session.transcript.sent();
    let is_free = cache.is_cold() || session.prices().rewrite() == 0.0;
    if !is_free && !is_new_prompt && !scope.now().is_multiple_of(LOOK_EVERY) {
        return None;
    }
    let (scope, proposals) = offer(scope, cycle);
    let cause = if cache.is_cold() { Cause::ColdCache } else { Cause::Rent };
    let least = LEAST_TOKENS.max(f64::from(session.size().view) * LEAST_SHARE);
    let gain = |quote: &Quote| quote.saving * REMAINING * scope.now() as f64 - quote.price;
    let pays = |quote: &Quote| f64::from(quote.freed) >= least && quote.rent >= RENT * quote.price && gain(quote) > 0.0;
    let stake = LazyCell::new(|| stake(session));
    let is_affordable = |quote: &Quote| quote.price - quote.saving <= *stake;
    let best = quotes(session, &cache, &proposals)
        .filter(pays)
        .filter(is_affordable)
        .max_by(|a, b| gain(a).total_cmp(&gain(b)))?;
    session.record(cause, rules::write(&scope, &proposals[best.first..]))
}
