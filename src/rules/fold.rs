//! An old step with bulky arguments becomes one line of a note.
//!
//! Arguments are never shortened in place, because models imitate that and write the marker into real files.
//! A note holds only tool names, paths, outcomes and identifiers: it has the user's role, and a sentence from
//! a tool's output would gain that authority.

use super::{
    Finding, Proposal, Reach, Remains, Scope,
    stub::{self, Visible},
};
use crate::{
    text::plural,
    transcript::{Action, Call, Message, Step},
    tune,
    view::Rule,
};

/// What one call takes up in a note.
const CALL_TOKENS: u32 = 18;
const SHORT_NARRATION: u32 = 50;

pub fn is_bulky(scope: &Scope, step: &Step) -> bool {
    let unfolded = scope.session.view.shapes[step.message].applied.is_none();
    let arguments: u32 = step.calls.iter().map(|call| call.tokens).sum();
    // Even under a limit, what the model wrote down as a finding is left for a summary to keep.
    let says_little = scope.session.transcript.messages[step.message].tokens - arguments <= SHORT_NARRATION;
    unfolded
        && (arguments >= tune!("BULK", 200.0) as u32 || (scope.reach >= Reach::Bare && arguments > 0 && says_little))
}

/// `stubs` are the proposals for the step's results.
pub fn propose(scope: &Scope, step: &Step, stubs: &[Proposal]) -> Option<Proposal> {
    let (session, transcript) = (scope.session, &scope.session.transcript);
    let allowed = scope.config.background_indexing.enabled && scope.can_recall && session.route.accepts_folds();
    if !allowed || !is_bulky(scope, step) || step.messages().any(|index| scope.protects(index)) {
        return None;
    }
    let message = &transcript.messages[step.message];
    let mut since = scope.unprotected_from(message.step);
    let mut size = message.tokens;
    for call in &step.calls {
        let result = call.result.map_or(message, |index| &transcript.messages[index]);
        let stub = stubs.iter().find(|stub| Some(stub.message) == call.result);
        // Once a file has been written or read whole again, an earlier change holds nothing that is not there.
        let superseded = call.files.first().and_then(|&file| transcript.files.all[file].last_whole);
        let superseded = superseded.filter(|&step| call.changes_files() && step > message.step);
        let failed = (result.failed && call.changes_files())
            .then_some(message.step + scope.config.background_indexing.min_range_turns);
        since = since.max([superseded, failed].into_iter().flatten().fold(scope.idle_from(call, result), usize::min));
        size += call.result.map_or(0, |index| session.tokens_of(index)) - stub.map_or(0, |stub| stub.saving);
    }
    let names = if scope.reach >= Reach::Bare { 0 } else { stub::budget(message.tokens) / 3 };
    let saving = size.saturating_sub(CALL_TOKENS * step.calls.len() as u32 + names);
    let finding =
        Finding { rule: Rule::RangePruning, reason: "an old step, folded into a note", remains: Remains::Note, since };
    (since <= scope.now() && saving > 0).then_some(Proposal { message: step.message, finding, saving })
}

pub fn note(scope: &Scope, message: &Message, visible: &mut Visible) -> String {
    let transcript = &scope.session.transcript;
    let step = &transcript.steps[message.step];
    let calls: Vec<String> = step.calls.iter().map(|call| describe(scope, call)).collect();
    let mut note = format!("{} {}", crate::transcript::Ref::Step(message.step), calls.join("; "));
    visible.add(&note);
    if scope.reach < Reach::Bare {
        let messages: Vec<&Message> = step.messages().map(|index| &transcript.messages[index]).collect();
        let budget = stub::budget(messages.iter().map(|message| message.tokens).sum());
        let names = visible.rescue(&messages, (f64::from(budget) * tune!("FOLDNAMES", 1.0)) as u32);
        if !names.is_empty() {
            note.extend([". Names:", &names]);
        }
    }
    note
}

fn describe(scope: &Scope, call: &Call) -> String {
    let transcript = &scope.session.transcript;
    let plain = |word: &&str| word.chars().all(|c| c.is_alphanumeric() || "_-./:@~".contains(c));
    let subject = match call.action {
        Action::Read { .. } | Action::Write | Action::Edit => call.subject.replace(['[', ']'], "_"),
        // The program and its first arguments, after any change of folder.
        Action::Shell { .. } => {
            let command = call
                .subject
                .strip_prefix("cd ")
                .and_then(|rest| rest.split_once("&& "))
                .map_or(&*call.subject, |(_, rest)| rest);
            command.split(' ').filter(|word| *word != ">").take_while(plain).take(3).collect::<Vec<_>>().join(" ")
        }
        _ => String::new(),
    };
    let outcome = match call.result.map(|index| &transcript.messages[index]) {
        Some(Message { failed: false, .. }) if call.changes_files() => "done".into(),
        Some(Message { failed: true, reference: Some(reference), .. }) => format!("failed, {reference}"),
        Some(Message { lines, reference: Some(reference), .. }) => format!("{}, {reference}", plural(*lines, "line")),
        _ => "no result".into(),
    };
    format!("{} ({outcome})", format!("{} {subject}", call.tool).trim_end())
}
