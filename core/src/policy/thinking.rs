//! `/ctx think`: which thinking is left out of requests.

use crate::model::{
    session::Session,
    transcript::Step,
    view::{Cause, Decision, Record, Shown},
};

pub const REASON: &str = "stripped by /ctx think";

/// The live steps up to the last answer. The rest are a tool loop that is still open, also after an interruption.
fn finished(session: &Session) -> &[Step] {
    let live = &session.transcript.steps[session.transcript.live_steps()];
    &live[..live.iter().rposition(|step| step.calls.is_empty()).map_or(0, |answer| answer + 1)]
}

/// The messages whose thinking goes, oldest first.
///
/// The open loop does not count towards `keep`. If it did, each of its first steps would rewrite the cache again.
pub fn due(session: &Session, keep: usize) -> Vec<usize> {
    let reader = &session.route;
    if reader.requires_thinking() {
        return Vec::new();
    }
    let sends_thinking = |step: &&Step| {
        session.view.shapes[step.message].thinking_omitted.is_none()
            && !session.view.shapes[step.message].thinking_restored
            && session.transcript.messages[step.message].thinking.is_some()
            && step.route.is_same_model(reader)
            && matches!(session.shown(step.message), Shown::Whole)
    };
    let mut messages: Vec<usize> = finished(session).iter().filter(sends_thinking).map(|step| step.message).collect();
    messages.truncate(messages.len().saturating_sub(keep));
    messages
}

pub fn omit(session: &Session, keep: usize) -> Option<Record> {
    let id = |index: usize| session.transcript.messages[index].id.clone();
    let targets: Vec<String> = due(session, keep).into_iter().map(id).collect();
    let decision = (!targets.is_empty()).then(|| Decision::OmitThinking { targets, reason: REASON.into() })?;
    session.record(Cause::Command, vec![decision])
}
