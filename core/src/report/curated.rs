//! The lines that the curator leaves in the transcript.

use serde::Serialize;
use ts_rs::TS;

use crate::{
    model::{session::Session, transcript::Ref, view::Rule},
    text::{abbreviate, one_line},
};

/// The data of a `[jev removed]` entry. This is a stored format.
#[derive(Debug, Serialize, TS)]
pub struct CuratorNotice {
    #[serde(rename = "ref")]
    reference: String,
    label: String,
    size: String,
    reason: String,
    probability: f64,
}

/// One notice for each step that lost something on the curator's verdict, at or after this time.
pub fn removed_since(session: &Session, since: f64) -> Vec<CuratorNotice> {
    let transcript = &session.transcript;
    let curated = |index: usize| {
        let applied = session.view.shapes[index].applied.as_ref()?;
        (applied.removal.rule == Rule::Curator && applied.at >= since).then_some((index, applied))
    };
    let notice = |number: usize| {
        let step = &transcript.steps[number];
        let removed: Vec<_> = step.messages().filter_map(curated).collect();
        let (first, applied) = removed.first()?;
        let tokens = removed.iter().map(|(index, _)| transcript.messages[*index].tokens).sum();
        let refs = removed.iter().filter_map(|(index, _)| transcript.messages[*index].reference);
        let refs: Vec<String> = refs.map(|reference| reference.to_string()).collect();
        Some(CuratorNotice {
            reference: if *first == step.message { Ref::Step(number).to_string() } else { refs.join(" ") },
            label: one_line(&transcript.describe(&transcript.messages[step.message]), 120),
            size: abbreviate(session.meter.calibrated(tokens)),
            reason: applied.removal.reason.clone(),
            probability: session.view.verdicts.get(transcript.fingerprint(step))?.verdict.probability,
        })
    };
    if session.view.verdicts.all.is_empty() { Vec::new() } else { transcript.live_steps().filter_map(notice).collect() }
}
