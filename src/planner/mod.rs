//! The planner: whether a sweep pays, and how deep it should reach.
//!
//! Each call pays rent on removable tokens, at the price of a cache read. A sweep pays once to write again
//! the cached tokens that survive it. It is made when the rent paid so far nears that price, and the
//! conversation is likely to go on long enough to earn the price back.

mod cache;

pub use cache::Cache;

use crate::{rules::Proposal, session::Session, tune, view::Cause};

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
    let Session { transcript, view, route, meter, .. } = session;
    let prices = route.prices(session.view_tokens());
    let (read, rewrite) = (prices.read * meter.scale(), (prices.write - prices.read) * meter.scale());
    let now = transcript.steps.len();
    let mut later_steps = transcript.steps[transcript.live_steps()].iter().rev().peekable();
    let (mut freed, mut freed_from_cache, mut token_steps) = (0, 0, 0.0);
    proposals.iter().enumerate().rev().map(move |(first, proposal)| {
        let start = view.change_starts_at(transcript, proposal.message);
        let mut free = |message: usize, tokens: u32, steps: usize| {
            freed += tokens;
            freed_from_cache += if cache.holds(message) { tokens } else { 0 };
            token_steps += f64::from(tokens) * steps as f64;
        };
        free(proposal.message, proposal.saving, now.saturating_sub(proposal.finding.since));
        // Bound thinking goes too. That of the task in hand is a loss, so it is priced as if written again.
        while let Some(step) = later_steps.next_if(|step| route.binds_thinking && step.message >= start) {
            if transcript.last_prompt.is_some_and(|prompt| step.message < prompt) || tune!("THINKFREE", 0.0) > 0.0 {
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

/// The sweep that pays best now, if any does.
pub fn choose(session: &Session, proposals: &[Proposal], now: f64) -> Option<(Cause, Quote)> {
    let cache = Cache::new(session, now);
    let steps = session.transcript.steps.len() as f64;
    let remaining = (tune!("REMAIN", 0.6) * steps).max(tune!("REMAIN0", 0.0));
    let least =
        f64::from(session.size().view) * if cache.is_cold() { tune!("LEASTCOLD", 0.1) } else { tune!("LEAST", 0.1) };
    let rent_share = if session.route.caches_at_breakpoints() { tune!("RENT", 0.75) } else { tune!("RENTP", 0.75) };
    let gain = |quote: &Quote| quote.saving * remaining - quote.price;
    let pays = |quote: &Quote| {
        f64::from(quote.freed) >= least.max(tune!("MINFREE", 2000.0))
            && quote.rent >= rent_share * quote.price
            && gain(quote) > 0.0
    };
    let best = quotes(session, &cache, proposals).filter(pays).max_by(|a, b| gain(a).total_cmp(&gain(b)))?;
    Some((if cache.is_cold() { Cause::ColdCache } else { Cause::Rent }, best))
}
