//! Folds that records of version 1 hold were lines of a user-role note. They are written again, once, as lines of a log.

use super::{Finding, Proposal, Remains, Scope, writing::write};
use crate::model::view::{Decision, Form};

pub fn rewrite_old_folds(scope: &Scope) -> Vec<Decision> {
    let (transcript, view) = (&scope.session.transcript, &scope.session.view);
    let mut folded: Vec<usize> = scope.session.removed_in_version_1.clone();
    folded.retain(|&index| {
        transcript.is_live(index)
            && view.shapes[index].applied.as_ref().is_some_and(|old| old.removal.form == Form::Fold)
    });
    folded.sort_unstable();
    folded.dedup();
    let (mut restored, mut proposals) = (Vec::new(), Vec::new());
    for index in folded {
        let (message, old) =
            (&transcript.messages[index], view.shapes[index].applied.as_ref().map(|old| old.removal.rule));
        // Version 1 also folded the user's answers and open to-do lists.
        let protected = transcript.steps[message.step].results().filter(|&result| scope.protects(result));
        let before = restored.len();
        restored.extend(protected.map(|result| Decision::Restore { target: transcript.messages[result].id.clone() }));
        if let Some(rule) = old.filter(|_| restored.len() == before) {
            proposals.push(Proposal {
                message: index,
                finding: Finding::new(rule, super::fold::REASON, Remains::LogLines, 0),
                saving: 0,
            });
        }
    }
    restored.extend(write(scope, &proposals));
    restored
}
