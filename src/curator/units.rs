//! Units: a step's calls with their results.

use ahash::AHashSet;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::{
    rules::{RECENT_STEPS, Scope},
    session::Session,
    transcript::{Action, Step, Transcript},
};

/// A unit waits for this many later steps, which tell the judge what became of it.
const HINDSIGHT: usize = 1;
/// Below this many tokens, asking costs more than the unit does.
const SMALLEST: u32 = 150;

/// Equal for steps with the same calls, arguments and results, in any process.
pub fn fingerprint(transcript: &Transcript, step: &Step) -> u64 {
    step.calls.iter().fold(0, |seed, call| {
        let part = call.result.map_or(call.fingerprint, |index| transcript.messages[index].fingerprint);
        xxh3_64_with_seed(&part.to_le_bytes(), seed)
    })
}

/// Estimated tokens of its arguments, and of those results that are not stubs already.
fn weight(session: &Session, step: &Step) -> u32 {
    let results =
        step.results().filter(|&index| !session.view.shapes[index].is_stub()).map(|index| session.tokens_of(index));
    results.chain(step.calls.iter().map(|call| call.tokens)).sum()
}

/// The steps to ask about, oldest first. There are none until one of them is old enough to be removed,
/// so that several go in one request.
pub fn waiting(scope: &Scope) -> Vec<usize> {
    let (session, transcript) = (scope.session, &scope.session.transcript);
    let mut seen = AHashSet::new();
    let waits = |&number: &usize| {
        let step = &transcript.steps[number];
        let unit = fingerprint(transcript, step);
        // The judge cannot see an image, and what was recalled is plainly wanted.
        let fit = |index| session.may_reveal(index) && transcript.messages[index].images == 0 && !scope.protects(index);
        session.view.verdicts.get(unit).is_none()
            && weight(session, step) >= SMALLEST
            && !scope.is_settled(number)
            && step.calls.iter().all(|call| !matches!(call.action, Action::Recall(_)))
            && step.messages().all(fit)
            && seen.insert(unit)
    };
    let ripe = session.open_steps.iter().copied().filter(|step| step + HINDSIGHT < scope.now());
    let waiting: Vec<usize> = ripe.filter(waits).collect();
    if waiting.first().is_some_and(|oldest| oldest + RECENT_STEPS < scope.now()) { waiting } else { Vec::new() }
}
