//! What the map suggests, each with the command that does it.

use serde::Serialize;
use ts_rs::TS;

use super::{ContextMap, Session};
use crate::{
    model::session::MissCause,
    policy::{
        Pruning, Settings,
        rules::{self, Reach, Scope},
    },
    text::{abbreviate, plural},
};

/// Fewer tokens than this are not worth the user's attention.
const NOTABLE: u32 = 4000;
const NOTABLE_ON_EVERY_CALL: u32 = 200;
/// After this many sessions without a call, a source of tools counts as unused.
const IDLE_SESSIONS: u32 = 3;
const RECENT_STEPS: usize = 20;

#[derive(Debug, Serialize, TS)]
pub struct Insight {
    pub text: String,
    pub command: String,
}

/// The most pressing first.
pub fn of(session: &Session, settings: &Settings, map: &ContextMap) -> Vec<Insight> {
    let meter = &session.meter;
    let mut insights = Vec::new();
    let mut add = |applies: bool, command: &str, text: String| {
        insights.extend(applies.then(|| Insight { text, command: command.into() }))
    };

    add(
        settings.pruning == Pruning::Paused,
        "/pcn doctor",
        "Pruning is paused, because the config has an error.".into(),
    );
    add(settings.pruning == Pruning::Off, "/pcn enable", "Pruning is off for this project.".into());
    let share = 100.0 * f64::from(map.total) / f64::from(map.window.max(1));
    let full = format!("The window is {share:.0}% full. Compact at a pause in the work, before Pi has to.");
    add(map.window > 0 && share >= 75.0, "/compact", full);

    let recent = meter.calls.len().saturating_sub(RECENT_STEPS)..meter.calls.len();
    let misses = recent.filter_map(|step| meter.miss(step)).filter(|miss| miss.cause == MissCause::Other).count();
    let missed =
        format!("The cache was missed {} lately, and nothing in the session says why.", plural(misses, "time"));
    add(misses >= 2, "/pcn doctor", missed);

    let proposals = Scope::of(session, settings, Reach::Idle).map(|scope| scope.propose());
    let idle = meter.calibrated(rules::freed(&proposals.unwrap_or_default()));
    let unused = format!(
        "About {} tokens are out of use. They go when that pays. See what and at what price:",
        abbreviate(idle)
    );
    add(idle >= NOTABLE, "/pcn sweep --dry-run", unused);
    add(
        map.thinking >= NOTABLE.max(map.total / 5),
        "/ctx think",
        format!("Earlier thinking holds {} tokens.", abbreviate(map.thinking)),
    );
    let mut unused = map.sources.iter().filter_map(|source| Some((&source.whole, source.unused.as_ref()?)));
    if let Some((source, (sessions, switch))) = unused.find(|(_, (sessions, _))| *sessions >= IDLE_SESSIONS) {
        let text = format!(
            "{} adds {} tokens to every call, and none of your last {sessions} sessions used it. To turn it off:",
            source.name,
            abbreviate(source.tokens)
        );
        add(source.tokens >= NOTABLE_ON_EVERY_CALL, switch, text);
    }
    let large = format!("Every call sends {} tokens. A limit would keep that down.", abbreviate(map.total));
    add(map.limit.is_none() && map.total > 150_000, "/max-context 100k", large);
    let kept =
        format!("About {} tokens are kept out. You can read them, and restore what fits.", abbreviate(map.kept_out));
    add(map.kept_out >= 1000, "/removed", kept);
    insights
}
