//! The calls that the model made only because we had removed something.

use crate::model::{
    session::Session,
    transcript::{Action, Call, LOAD_TOOL},
};

/// A model reads a file again after this many steps whether or not it still has it.
const LONGEST_GAP: usize = 60;
/// After this many steps in a row that only read things again, that is the task, and not a detour.
const LONGEST_DETOUR: usize = 2;

/// How many calls of a step fetch what we had removed, and the estimated tokens that they add to the history.
/// Bare Pi would still hold the messages from `bare_from` on.
pub fn in_step(session: &Session, step: usize, bare_from: usize) -> (usize, u32) {
    let transcript = &session.transcript;
    let only_repeats = |step: usize| {
        let calls = &transcript.steps[step].calls;
        !calls.is_empty() && calls.iter().all(|call| repeats_removed(session, step, call, 0))
    };
    let is_task = step >= LONGEST_DETOUR && (step - LONGEST_DETOUR..step).all(only_repeats);
    let is_detour = |call: &&Call| {
        call.action == Action::Recall
            || call.tool == LOAD_TOOL
            || (!is_task && repeats_removed(session, step, call, bare_from))
    };
    let tokens = |call: &Call| call.tokens + call.result.map_or(0, |index| transcript.messages[index].tokens);
    transcript.steps[step]
        .calls
        .iter()
        .filter(is_detour)
        .fold((0, 0), |(count, sum), call| (count + 1, sum.saturating_add(tokens(call))))
}

/// Whether the model had been given this call's very result before, and no longer had it.
fn repeats_removed(session: &Session, step: usize, call: &Call, from: usize) -> bool {
    let (Session { transcript, view, .. }, request) = (session, &session.meter.calls[step]);
    let was_removed = || {
        let result = &transcript.messages[call.result?];
        let earlier = &transcript.steps[step.checked_sub(result.refetched_after.filter(|gap| *gap <= LONGEST_GAP)?)?];
        let copy = earlier.results().find(|&index| transcript.messages[index].fingerprint == result.fingerprint)?;
        let removals = [copy, earlier.message].map(|index| view.shapes[index].applied.as_deref());
        // A log quotes a short result whole, and a command may be run again for its effect.
        let is_gone = |applied: &&crate::model::view::Applied| {
            applied.at <= request.at
                && applied.tokens < result.tokens
                && applied.removal.rule != crate::model::view::Rule::Escapes
        };
        Some(copy >= from && (copy < request.live_from || removals.iter().flatten().any(is_gone)))
    };
    was_removed().unwrap_or(false)
}
