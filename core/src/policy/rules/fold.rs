//! An old step becomes one line of a note: a step with bulky arguments, or any step of finished work, whose
//! answer to the user stays and says how it ended.
//!
//! Arguments are never shortened in place, because models imitate that and write the marker into real files.
//! A note holds only tool names, paths, outcomes and identifiers: it has the user's role, and a sentence from
//! a tool's output would gain that authority.

use super::{Finding, Proposal, Reach, Remains, Scope, curator, excerpt, visible::Visible};
use crate::{
    model::{
        transcript::{Action, Call, Message, Ref, Step},
        view::Rule,
    },
    text::{failures::is_failure, plural, rows},
};

/// What one call takes up in a note.
const CALL_TOKENS: u32 = 18;
const BULKY_ARGUMENTS: u32 = 200;
/// Longer narration holds findings, which stay until a summary takes their place.
const SHORT_NARRATION: u32 = 120;
/// A result of this size keeps its stub, which says more than a note, for twice the idle time longer.
const LARGE_RESULT: u32 = 500;

fn arguments(step: &Step) -> u32 {
    step.calls.iter().map(|call| call.tokens).sum()
}

/// Whether the step is of a kind that is folded once it is out of use.
pub fn applies(scope: &Scope, step: &Step) -> bool {
    let (session, message) = (scope.session, &scope.session.transcript.messages[step.message]);
    let allowed = scope.config.background_indexing.enabled && scope.can_recall && session.route.accepts_folds();
    let is_over = message.step < session.transcript.finished || scope.reach >= Reach::Bare;
    let is_routine = is_over && !step.calls.is_empty() && message.tokens - arguments(step) <= SHORT_NARRATION;
    allowed && session.view.shapes[step.message].applied.is_none() && (is_routine || arguments(step) >= BULKY_ARGUMENTS)
}

/// `stubs` are the proposals for the step's results.
pub fn propose(scope: &Scope, step: &Step, stubs: &[Proposal]) -> Option<Proposal> {
    if !applies(scope, step) {
        return None;
    }
    let (session, message) = (scope.session, &scope.session.transcript.messages[step.message]);
    let idle = step.calls.iter().map(|call| out_of_use_from(scope, step, call)).max().unwrap_or(0);
    let mut finding = Finding {
        rule: Rule::RangePruning,
        reason: "an old step, folded into a note",
        remains: Remains::Note,
        since: idle,
    };
    if let Some(rejection) = curator::rejection(scope, step).filter(|rejection| rejection.since < idle) {
        finding = Finding { remains: Remains::Note, ..rejection };
    }
    finding.since = finding.since.max(scope.unprotected_from(message.step));
    if finding.since > scope.now() || step.messages().any(|index| scope.protects(index)) {
        return None;
    }
    // The planner counts bound thinking, which goes with any sweep before it.
    let own = if session.route.binds_thinking { message.tokens } else { session.tokens_of(step.message) };
    let results = step.results().map(|index| session.tokens_of(index)).sum::<u32>()
        - stubs.iter().map(|stub| stub.saving).sum::<u32>();
    let names = if scope.reach >= Reach::Bare { 0 } else { excerpt::budget(message.tokens) / 3 };
    let saving = (own + results).checked_sub(CALL_TOKENS * step.calls.len() as u32 + names)?;
    Some(Proposal { message: step.message, finding, saving })
}

fn out_of_use_from(scope: &Scope, step: &Step, call: &Call) -> usize {
    let (transcript, idle) = (&scope.session.transcript, scope.config.background_indexing.min_range_turns);
    let result = &transcript.messages[call.result.unwrap_or(step.message)];
    let from = scope.idle_from(call, result);
    if !call.changes_files() {
        let keeps_stub =
            result.tokens >= LARGE_RESULT && arguments(step) < BULKY_ARGUMENTS && scope.reach < Reach::Bare;
        return if keeps_stub { from.max(result.step).saturating_add(idle.saturating_mul(2)) } else { from };
    }
    // A change that failed, or that a later copy of the whole file shows, holds nothing that an edit needs.
    let superseded =
        call.files.first().and_then(|&file| transcript.files.all[file].last_whole).filter(|&at| at > result.step);
    [superseded, result.failed.then(|| result.step.saturating_add(idle))].into_iter().flatten().fold(from, usize::min)
}

pub fn note(scope: &Scope, message: &Message, visible: &mut Visible) -> String {
    let transcript = &scope.session.transcript;
    let step = &transcript.steps[message.step];
    let result = |call: &Call| call.result.map(|index| &transcript.messages[index]);
    let calls: Vec<String> = step.calls.iter().map(|call| describe(call, result(call))).collect();
    let mut note = format!("{} {}", Ref::Step(message.step), calls.join(" + "));
    visible.add(&note);
    if scope.reach < Reach::Bare {
        let messages: Vec<&Message> = step.messages().map(|index| &transcript.messages[index]).collect();
        let names = visible.rescue(&messages, excerpt::budget(messages.iter().map(|message| message.tokens).sum()));
        if !names.is_empty() {
            note.extend([". Names:", &names]);
        }
    }
    note
}

fn describe(call: &Call, result: Option<&Message>) -> String {
    let outcome = match result.and_then(|result| Some((result, result.reference?))) {
        None => "no result".into(),
        Some((result, reference)) if result.failed => format!("failed, {reference}"),
        Some(_) if call.changes_files() => "done".into(),
        Some((result, reference)) => format!("{}, {reference}", extent(call, result)),
    };
    format!("{} ({outcome})", format!("{} {}", call.tool, call.gist).trim_end())
}

fn extent(call: &Call, result: &Message) -> String {
    let lines = plural(result.lines, "line");
    match call.action {
        _ if result.images > 0 => plural(result.images as usize, "image"),
        Action::Read { first_line } if first_line > 1 => format!("{lines} from line {first_line}"),
        // A pipeline hides the exit code of what failed in it.
        Action::Shell { shows_files: false } if rows(&result.text).any(|row| is_failure(row.text)) => {
            format!("{lines} with errors")
        }
        _ => lines,
    }
}
