//! Units: a step's calls with their results.

use ahash::AHashSet;

use crate::{
    model::{
        session::Session,
        transcript::{Action, Step},
    },
    policy::rules::{RECENT_STEPS, Scope},
};

/// A unit waits for this many later steps, which tell the judge what became of it.
const HINDSIGHT: usize = 1;
/// Below this many tokens, asking costs more than the unit does.
const SMALLEST: u32 = 150;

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
        let unit = transcript.fingerprint(step);
        // The judge cannot see an image, and what was recalled is plainly wanted.
        let fit = |index| session.may_reveal(index) && transcript.messages[index].images == 0 && !scope.protects(index);
        session.view.verdicts.get(unit).is_none()
            && weight(session, step) >= SMALLEST
            && scope.has_removable(step)
            && step.calls.iter().all(|call| call.action != Action::Recall)
            && step.messages().all(fit)
            && seen.insert(unit)
    };
    let ripe = scope.open_steps().filter(|step| step + HINDSIGHT < scope.now());
    let waiting: Vec<usize> = ripe.filter(waits).collect();
    if waiting.first().is_some_and(|oldest| oldest + RECENT_STEPS < scope.now()) { waiting } else { Vec::new() }
}
