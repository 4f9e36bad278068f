//! What the map suggests, each with the command that does it.

use serde::Serialize;

use super::Map;
use crate::{
    engine::Engine,
    limit,
    rules::Reach,
    session::MissCause,
    text::{compact, plural},
};

/// Less than this is not worth the user's attention.
const NOTABLE: u32 = 4000;
const RECENT_STEPS: usize = 20;

#[derive(Debug, Serialize)]
pub struct Insight {
    pub text: String,
    pub command: &'static str,
}

/// The most pressing first.
pub fn of(engine: &Engine, map: &Map) -> Vec<Insight> {
    let (settings, meter) = (&engine.settings, &engine.session.meter);
    let mut insights = Vec::new();
    let mut add = |applies: bool, command, text: String| insights.extend(applies.then_some(Insight { text, command }));

    add(settings.problem.is_some(), "/pcn doctor", "Pruning is paused, because the config has an error.".into());
    add(settings.disabled, "/pcn enable", "Pruning is off for this project.".into());
    let share = 100.0 * f64::from(map.total) / f64::from(map.window.max(1));
    let full = format!("The window is {share:.0}% full. Compact at a pause in the work, before Pi has to.");
    add(map.window > 0 && share >= 75.0, "/compact", full);

    let recent = meter.calls.len().saturating_sub(RECENT_STEPS)..meter.calls.len();
    let misses = recent.filter_map(|step| meter.miss(step)).filter(|miss| miss.cause == MissCause::Other).count();
    let missed =
        format!("The cache was missed {} lately, and nothing in the session says why.", plural(misses, "time"));
    add(misses >= 2, "/pcn doctor", missed);

    let proposals = engine.scope(Reach::Idle).map(|scope| scope.propose(engine.session.open_steps.iter().copied()));
    let idle = meter.calibrated(limit::freed(&proposals.unwrap_or_default()));
    let unused = format!("About {} tokens are out of use. A sweep takes them when that pays, or now.", compact(idle));
    add(idle >= NOTABLE, "/pcn sweep", unused);
    add(
        map.thinking >= NOTABLE.max(map.total / 5),
        "/ctx think",
        format!("Earlier thinking holds {} tokens.", compact(map.thinking)),
    );
    let large = format!("Every call sends {} tokens. A limit would keep that down.", compact(map.total));
    add(map.limit.is_none() && map.total > 150_000, "/max-context 100k", large);
    let kept = format!("About {} tokens are kept out. You can read or restore any of it.", compact(map.kept_out));
    add(map.kept_out >= 1000, "/removed", kept);
    insights
}
