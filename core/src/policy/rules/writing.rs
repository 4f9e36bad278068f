//! Turning proposals into decisions, each with the text that the model is sent.

use super::{
    Finding, Proposal, Remains, Scope,
    log_lines::{self, Writer},
    stub, truncation,
    visible::Visible,
};
use crate::{
    model::view::{Decision, Form, Removal},
    text::tokens,
};

/// The decisions that carry out `proposals`, which are in the order of their messages.
pub fn write(scope: &Scope, proposals: &[Proposal]) -> Vec<Decision> {
    if proposals.is_empty() {
        return Vec::new();
    }
    let transcript = &scope.session.transcript;
    let mut visible = Visible::after(scope, proposals);
    let folder = log_lines::best_folder(
        transcript,
        proposals.iter().filter_map(|one| transcript.step_of(&transcript.messages[one.message])),
    );
    let mut decisions = Vec::new();
    for &Proposal { message: index, finding, .. } in proposals {
        let message = &transcript.messages[index];
        let removal = |form, text, folder| {
            let Finding { rule, reason, .. } = finding;
            Decision::Remove(Removal { target: message.id.clone(), form, rule, reason: reason.into(), text, folder })
        };
        if let Some(step) = transcript.step_of(message) {
            let text = Writer { scope, folder: &folder, visible: &mut visible }.lines(step);
            decisions.push(removal(
                Form::Fold,
                text,
                step.calls.iter().any(log_lines::names_a_file).then(|| folder.clone()),
            ));
            continue;
        }
        let (form, text) = if finding.remains == Remains::HeadAndTail {
            (Form::Cut, truncation::cut_result(&scope.config.strategies.truncation, message))
        } else {
            (
                Form::Stub,
                transcript.call_of(message).and_then(|call| stub::stub(scope, message, call, finding, &mut visible)),
            )
        };
        let images = if form == Form::Cut { message.images * tokens::IMAGE } else { 0 };
        let shrinks = |text: &String| tokens::estimate(text) + tokens::FRAME + images < scope.session.tokens_of(index);
        decisions.extend(text.filter(shrinks).map(|text| removal(form, text, None)));
    }
    decisions
}
