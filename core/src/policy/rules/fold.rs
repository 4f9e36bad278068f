//! An old step becomes lines of a log: a step with bulky arguments, or a routine one.
//!
//! The step goes whole. Arguments are never shortened in place, and narration is never kept without its call, because
//! models imitate both.

use super::{Finding, Proposal, Reach, Remains, Scope, curator, log_lines};
use crate::model::{
    transcript::{Action, Call, Step},
    view::{HEAD_TOKENS, Rule},
};

pub const REASON: &str = "an old step, shortened to its lines in a log";
const TERSE_REASON: &str = "a step of long ago, whose lines in a log no longer quote its output";
const BULKY_ARGUMENTS: u32 = 200;
/// Longer narration holds findings, and a log would have to repeat all of it.
const SHORT_NARRATION: u32 = 120;
/// In unfinished work, a routine step stays for this many steps.
const UNFINISHED: usize = 60;
/// After this many steps a step's lines become terse. Otherwise the logs of a long session would be most of its view.
const LONG_AGO: f64 = 150.0;
/// Terse lines must spare at least this many tokens.
const WORTH_TERSE: u32 = 20;
/// After this many steps in a row a small one stays, to carry a new log. A log is sent anew whenever it grows.
const LONGEST_LOG: usize = 50;

fn arguments(step: &Step) -> u32 {
    step.calls.iter().map(|call| call.tokens).sum()
}

fn is_allowed(scope: &Scope) -> bool {
    scope.config.background_indexing.enabled && scope.can_recall
}

/// Whether the step is of a kind that is folded once it is out of use.
pub fn applies(scope: &Scope, step: &Step) -> bool {
    let (session, message) = (scope.session, &scope.session.transcript.messages[step.message]);

    let is_routine = !step.calls.is_empty() && message.tokens - arguments(step) <= SHORT_NARRATION;
    is_allowed(scope)
        && session.view.shapes[step.message].applied.is_none()
        && (is_routine || arguments(step) >= BULKY_ARGUMENTS)
}

/// `stubs` are the proposals for the step's results. `logged` is how many steps the log that it would join has so far,
/// or None if no step before it in its stretch stays to carry one.
pub fn propose(scope: &Scope, step: &Step, stubs: &[Proposal], logged: Option<usize>) -> Option<Proposal> {
    let is_wanted_as_carrier = logged.is_none_or(|steps| steps >= LONGEST_LOG) && arguments(step) < BULKY_ARGUMENTS;
    if is_wanted_as_carrier || !applies(scope, step) {
        return None;
    }
    let (session, message) = (scope.session, &scope.session.transcript.messages[step.message]);
    let is_in_hand =
        message.step >= session.transcript.finished && arguments(step) < BULKY_ARGUMENTS && scope.reach < Reach::Bare;
    let held = message.step + if is_in_hand { UNFINISHED } else { 0 };
    let uses = step.calls.iter().map(|call| out_of_use_from(scope, step, call));
    // Most steps are still held, and this runs for each on every call.
    let idle = if held > scope.now() { held } else { uses.fold(held, usize::max) };
    let is_long_ago = long_ago_from(scope, message.step) <= scope.now();
    let remains = if is_long_ago { Remains::TerseLines } else { Remains::LogLines };
    let mut finding = Finding::new(Rule::RangePruning, REASON, remains, idle);
    if let Some(rejection) = curator::rejection(scope, step).filter(|rejection| rejection.since < idle) {
        finding = Finding { remains, ..rejection };
    }
    finding.since = step.messages().map(|index| scope.removable_from(index)).fold(finding.since, usize::max);
    if finding.since > scope.now() || step.messages().any(|index| scope.protects(index)) {
        return None;
    }
    // The planner counts bound thinking, which goes with any sweep before it.
    let own = if step.is_bound { message.tokens } else { session.tokens_of(step.message) };
    let whole = own + step.results().map(|index| session.tokens_of(index)).sum::<u32>();
    // The steps that follow share the cost of a new log's head, if there are any.
    let is_followed = session.view.continues_stretch(&session.transcript, message.step + 1);
    let head = if logged.is_none_or(|steps| steps == 0) && !is_followed { HEAD_TOKENS } else { 0 };
    let saving = whole.checked_sub(log_lines::expected_tokens(scope, step, finding.remains) + head)?;
    (saving >= super::freed(stubs)).then_some(Proposal { message: step.message, finding, saving })
}

/// The step from which another's lines are terse. With no room, all are.
fn long_ago_from(scope: &Scope, step: usize) -> usize {
    step.saturating_add(if scope.reach < Reach::Bare { (LONG_AGO * scope.patience()) as usize } else { 0 })
}

/// Terse lines for a step that is already in a log.
pub fn propose_terse(scope: &Scope, number: usize) -> Option<Proposal> {
    let since = Some(long_ago_from(scope, number)).filter(|&since| since <= scope.now())?;
    let step = &scope.session.transcript.steps[number];
    let fold = scope.session.view.shapes[step.message].applied.as_ref()?;
    if fold.removal.is_terse || fold.removal.rule == Rule::Curator || !is_allowed(scope) {
        return None;
    }
    let finding = Finding::new(Rule::RangePruning, TERSE_REASON, Remains::TerseLines, since);
    let saving = fold.tokens.saturating_sub(log_lines::expected_tokens(scope, step, finding.remains));
    (saving > WORTH_TERSE).then_some(Proposal { message: step.message, finding, saving })
}

fn out_of_use_from(scope: &Scope, step: &Step, call: &Call) -> usize {
    let result = &scope.session.transcript.messages[call.result.unwrap_or(step.message)];
    let from = scope.idle_from(call, result);
    // A change that failed holds nothing that an edit needs.
    let is_failed_change = result.failed && matches!(call.action, Action::Write | Action::Edit);
    let idle = scope.config.background_indexing.min_range_turns;
    if is_failed_change { from.min(result.step.saturating_add(idle)) } else { from }
}
