//! `/pcn sweep`: a sweep whether or not it pays, with its price.

use super::Reply;
use crate::{
    model::view::{Cause, Decision},
    policy::{
        planner::{Cache, quotes},
        rules::{self, RECENT_STEPS},
    },
    report::sweep::rules::Scope,
    text::{abbreviate, dollars, plural},
};

pub fn sweep_now(scope: &Scope, now: f64) -> Reply {
    let (session, proposals) = (scope.session, scope.propose());
    let cache = Cache::new(session, now);
    let record = session.record(Cause::Command, rules::write(scope, &proposals));
    let (Some(quote), Some(record)) = (quotes(session, &cache, &proposals).last(), record) else {
        return Reply::info(format!(
            "Nothing to sweep. The last {RECENT_STEPS} steps and the files in use always stay."
        ));
    };
    let removals = record.decisions.iter().filter(|decision| matches!(decision, Decision::Remove(_))).count();
    let calls = plural((quote.price / quote.saving).ceil() as usize, "call");
    let cost = match (quote.price > 0.0, session.route.has_prices()) {
        (false, _) => "It costs nothing, because none of the rest is cached.".into(),
        (true, true) => format!(
            "Rewriting the cache costs about {} once, and every 100 later calls save about {}: it pays after {calls}.",
            dollars(quote.price),
            dollars(100.0 * quote.saving)
        ),
        (true, false) => format!("It rewrites the cache once. At typical prices that pays after about {calls}."),
    };
    let omits = record.decisions.iter().any(|decision| matches!(decision, Decision::OmitThinking { .. }));
    let thinking = if omits { " This model also loses its thinking from there on." } else { "" };
    let freed = abbreviate(session.meter.calibrated(quote.freed));
    Reply::info(format!("Swept {}, which frees about {freed} tokens. {cost}{thinking}", plural(removals, "item")))
        .storing(Some(record))
}
