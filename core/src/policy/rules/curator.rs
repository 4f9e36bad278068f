//! What the curator's judge found no longer needed, and what it wants kept.

use super::{Call, Candidate, Finding, Remains, Scope};
use crate::model::{
    transcript::{Message, Step},
    view::{Judged, Rule},
};

fn judged<'a>(scope: &Scope<'a>, step: &Step) -> Option<&'a Judged> {
    let session = scope.config.curator.enabled.then_some(scope.session)?;
    session.view.verdicts.get(session.transcript.fingerprint(step)).filter(|judged| !judged.void)
}

/// The case for removing a whole unit, if the judge rejected it.
pub fn rejection(scope: &Scope, step: &Step) -> Option<Finding> {
    let transcript = &scope.session.transcript;
    let judged = judged(scope, step).filter(|judged| !judged.verdict.keep)?;
    // What the model does outweighs what the judge expected, or a unit could be removed and fetched without end.
    let mut results = step.results().map(|index| &transcript.messages[index]);
    let mut files = step.calls.iter().flat_map(Call::files).map(|file| &transcript.files.all[file]);
    let wanted_again = results.any(|result| result.refetched_after.is_some() || result.step >= judged.step)
        || files.any(|file| file.last_step >= judged.step);
    (!wanted_again).then(|| Finding::new(Rule::Curator, judged.verdict.explanation(), Remains::KeyLines, judged.step))
}

pub fn propose(scope: &Scope, Candidate { message, .. }: &Candidate) -> Option<Finding> {
    let finding = rejection(scope, &scope.session.transcript.steps[message.step])?;
    Some(if message.failed { Finding { remains: Remains::Cause, ..finding } } else { finding })
}

/// Whether the judge wants the unit kept, so that it never counts as idle.
pub fn shields(scope: &Scope, message: &Message) -> bool {
    judged(scope, &scope.session.transcript.steps[message.step]).is_some_and(|judged| judged.verdict.keep)
}
