//! Turning proposals into decisions, each with the text that the model is sent.

use super::{
    Proposal, Remains, Scope,
    log_lines::{self, Writer},
    stub, truncation,
    visible::Visible,
};
use crate::model::view::{Decision, Form, Removal};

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
        let removal = |form, text| Removal::new(message, form, finding.rule, finding.reason, text);
        if let Some(step) = transcript.step_of(message) {
            let is_terse = finding.remains == Remains::TerseLines;
            let text = Writer { scope, folder: &folder, visible: &mut visible, is_terse }.lines(step);
            let folder = step.calls.iter().any(log_lines::names_a_file).then(|| folder.clone());
            decisions.push(Decision::Remove(Removal { folder, is_terse, ..removal(Form::Fold, text) }));
            continue;
        }
        let (form, text) = if finding.remains == Remains::HeadAndTail {
            (Form::Cut, truncation::cut_result(&scope.config.strategies.truncation, message))
        } else {
            (
                Form::Stub,
                transcript
                    .call_of(message)
                    .or(message.command.as_deref())
                    .and_then(|call| stub::stub(scope, message, call, finding, &mut visible)),
            )
        };
        decisions.extend(text.and_then(|text| super::arrival::if_smaller(scope.session, index, removal(form, text))));
    }
    decisions
}
