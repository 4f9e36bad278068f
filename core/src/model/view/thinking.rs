//! Thinking that a change of history makes invalid.

use super::{Decision, View};
use crate::model::transcript::Transcript;

/// On some models a thinking block is signed over everything before it, and a stale one can get a lasting 400.
/// So whoever changes the request at message `from` also omits, for good, the bound thinking from there on.
pub fn omit_bound(transcript: &Transcript, view: &View, from: usize) -> Option<Decision> {
    let later = &transcript.steps[transcript.steps.partition_point(|step| step.message < from)..];
    let targets: Vec<String> = later
        .iter()
        .filter(|step| step.is_bound && view.shapes[step.message].thinking_omitted.is_none())
        .map(|step| &transcript.messages[step.message])
        .map(|message| message.id.clone())
        .collect();
    let reason = "the model binds thinking to the history before it, which changed".to_owned();
    (!targets.is_empty()).then_some(Decision::OmitThinking { targets, reason })
}
