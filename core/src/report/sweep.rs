//! Sweeps as the user sees them: `/pcn sweep`, its dry run, and the line that each sweep leaves in Pi's transcript.

use serde::Serialize;
use ts_rs::TS;

use super::{Detail, Reply, effect::Effect, label, removed};
use crate::{
    model::{
        entry::Kind,
        session::{Session, Sweep},
        view::{Cause, Decision, Record, View},
    },
    policy::rules::{self, RECENT_STEPS, Scope},
    text::{abbreviate, one_line, plural},
};

/// A longer list ends with the number of items that it leaves out.
const MOST_LISTED: usize = 200;

/// The data of a `pcn-sweep` entry, which the terminal draws and the model is never sent. This is a stored format.
#[derive(Debug, Serialize, TS)]
pub struct SweepLine {
    summary: String,
    items: Vec<String>,
}

/// A sweep of all that is out of use, whether or not it pays.
struct Plan<'a> {
    record: Record,
    effect: Effect<'a>,
    /// Counted as in `Sweep::items`.
    items: Vec<usize>,
}

impl<'a> Plan<'a> {
    fn of(scope: &Scope<'a>, now: f64) -> Result<Self, Reply> {
        let (session, transcript) = (scope.session, &scope.session.transcript);
        let record = session.record(Cause::Command, rules::write(scope, &scope.propose())).ok_or_else(|| {
            Reply::info(format!("Nothing to sweep. The last {RECENT_STEPS} steps and the files in use always stay."))
        })?;
        let effect = Effect::of(session, &record, now);
        let target = |decision: &Decision| match decision {
            Decision::Remove(removal) => transcript.index_of(&removal.target),
            _ => None,
        };
        let is_item = |&index: &usize| effect.view.shown(transcript, index).has_stand_in();
        let mut items: Vec<usize> = record.decisions.iter().filter_map(target).filter(is_item).collect();
        items.sort_unstable();
        Ok(Self { record, effect, items })
    }

    fn describe(&self, verb: &str) -> String {
        let (count, freed) = (plural(self.items.len(), "item"), abbreviate(self.effect.difference()));
        format!("{verb} {count}, which frees about {freed} tokens. {}", self.effect.price())
    }
}

pub fn sweep_now(scope: &Scope, now: f64) -> Reply {
    let commit = |plan: Plan| Reply::info(plan.describe("Swept")).storing(Some(plan.record));
    Plan::of(scope, now).map_or_else(|nothing| nothing, commit)
}

/// What `sweep_now` would remove, and the price. It stores nothing.
pub fn dry_run(scope: &Scope, now: f64) -> Reply {
    let preview = |plan: Plan| {
        let (list, outcome) =
            (list(scope.session, &plan.effect.view, &plan.items), plan.describe("A sweep would take"));
        Reply::info(format!("{}\n{outcome}\nNothing was changed. /pcn sweep does it.", list.join("\n")))
    };
    Plan::of(scope, now).map_or_else(|nothing| nothing, preview)
}

/// The lines for the sweeps that were made at or after this time.
pub fn lines_since(session: &Session, since: f64) -> Vec<SweepLine> {
    let line = |sweep: &Sweep| SweepLine {
        summary: summary(session, sweep),
        items: list(session, &session.view, &sweep.items),
    };
    let is_new = |sweep: &&Sweep| sweep.step == session.transcript.steps.len() && sweep.at >= since;
    session.sweeps.iter().filter(is_new).map(line).collect()
}

/// What went, what that freed, and why it was done then.
pub(super) fn summary(session: &Session, sweep: &Sweep) -> String {
    let count = sweep.items.len();
    let results = sweep.items.iter().filter(|&&index| session.transcript.messages[index].kind == Kind::Result).count();
    let what = match (results, count - results) {
        (_, 0) => plural(count, "old result"),
        (0, _) => plural(count, "old step"),
        (_, steps) => format!("{count} items ({}, {})", plural(results, "result"), plural(steps, "step")),
    };
    let why = match sweep.cause {
        Cause::ColdCache => "there was no cache to lose",
        Cause::Limit => "room was running out",
        Cause::Command => "you asked",
        Cause::Upgrade => "an older version had removed them in another form",
        _ => "keeping them cost more",
    };
    format!("Swept {what}, freeing about {} tokens: {why}", abbreviate(sweep.freed))
}

/// A row for each item that `view` has removed: its ref, its size as it was, what it is and why it went.
fn list(session: &Session, view: &View, items: &[usize]) -> Vec<String> {
    let row = |&index: &usize| {
        let item = removed::Item::at(session, view, index)?;
        let what = one_line(&label::of_ref(session, item.reference, index, Detail::Private), 60);
        Some(format!("{:5} {:>5}  {what}: {}", item.reference.to_string(), abbreviate(item.tokens), item.why()))
    };
    let more = items.len().saturating_sub(MOST_LISTED);
    items.iter().take(MOST_LISTED).filter_map(row).chain((more > 0).then(|| format!("and {more} more"))).collect()
}
