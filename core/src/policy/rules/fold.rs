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
const BULKY_ARGUMENTS: u32 = 200;
/// Longer narration holds findings, and a log would have to repeat all of it.
const SHORT_NARRATION: u32 = 120;
/// A result of this size keeps its stub, which says more than a log, for twice the idle time longer.
const LARGE_RESULT: u32 = 500;
/// In unfinished work, a routine step stays for this many steps.
const UNFINISHED: usize = 48;
/// After this many steps in a row a small one stays, to carry a new log. A log is sent anew whenever it grows.
const LONGEST_LOG: usize = 50;

fn arguments(step: &Step) -> u32 {
    step.calls.iter().map(|call| call.tokens).sum()
}

/// Whether the step is of a kind that is folded once it is out of use.
pub fn applies(scope: &Scope, step: &Step) -> bool {
    let (session, message) = (scope.session, &scope.session.transcript.messages[step.message]);
    let allowed = scope.config.background_indexing.enabled && scope.can_recall;
    let is_routine = !step.calls.is_empty() && message.tokens - arguments(step) <= SHORT_NARRATION;
    allowed && session.view.shapes[step.message].applied.is_none() && (is_routine || arguments(step) >= BULKY_ARGUMENTS)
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
    let held = if is_in_hand { UNFINISHED } else { 0 };
    let uses = step.calls.iter().map(|call| out_of_use_from(scope, step, call));
    let idle = uses.fold(message.step.saturating_add(held), usize::max);
    let mut finding = Finding::new(Rule::RangePruning, REASON, Remains::LogLines, idle);
    if let Some(rejection) = curator::rejection(scope, step).filter(|rejection| rejection.since < idle) {
        finding = Finding { remains: Remains::LogLines, ..rejection };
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
    let saving = whole.checked_sub(log_lines::expected_tokens(scope, step) + head)?;
    (saving >= super::freed(stubs)).then_some(Proposal { message: step.message, finding, saving })
}

fn out_of_use_from(scope: &Scope, step: &Step, call: &Call) -> usize {
    let (transcript, idle) = (&scope.session.transcript, scope.config.background_indexing.min_range_turns);
    let result = &transcript.messages[call.result.unwrap_or(step.message)];
    let from = scope.idle_from(call, result);
    if !matches!(call.action, Action::Write | Action::Edit) {
        let keeps_stub =
            result.tokens >= LARGE_RESULT && arguments(step) < BULKY_ARGUMENTS && scope.reach < Reach::Bare;
        return if keeps_stub { from.max(result.step).saturating_add(idle.saturating_mul(2)) } else { from };
    }
    // A change that failed holds nothing that an edit needs.
    if result.failed { from.min(result.step.saturating_add(idle)) } else { from }
}
