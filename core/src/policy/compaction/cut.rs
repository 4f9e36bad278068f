//! Where a compaction would cut the history, and whether that would help.

use crate::{
    model::{entry::Kind, session::Session},
    policy::{
        ceiling::Ceiling,
        limit,
        rules::{Reach, Scope},
    },
};

/// The share of the ceiling that a compaction keeps as it is.
const KEPT: f64 = 0.3;
/// A summary takes room too, so it must replace at least this share of the ceiling.
const WORTHWHILE: f64 = 0.2;

/// The first message that a compaction keeps: the prompt or step from which at most `keep` estimated tokens
/// follow, and at the latest the last one.
pub fn cut_point(session: &Session, keep: u32) -> Option<usize> {
    let transcript = &session.transcript;
    let total = session.view.size_before(transcript.messages.len());
    let starts = |&index: &usize| {
        let message = &transcript.messages[index];
        let parts_a_step = || {
            transcript
                .steps
                .get(message.step.wrapping_sub(1))
                .is_some_and(|step| step.results().any(|result| result > index))
        };
        transcript.step_of(message).is_some() || (message.kind == Kind::User && !parts_a_step())
    };
    let mut cuts = (transcript.live_from + 1..transcript.messages.len()).rev().filter(starts);
    let last = cuts.next()?;
    let fits = |&index: &usize| {
        let before = session.view.size_before(index);
        total.view - before.view <= keep && total.raw_summary - before.raw_summary <= keep
    };
    let cut = cuts.take_while(fits).last().unwrap_or(last);
    (session.view.size_before(cut).view > 0).then_some(cut)
}

pub fn kept_tokens(ceiling: Ceiling, most: u32) -> u32 {
    most.min((f64::from(ceiling.soft) * KEPT) as u32)
}

/// Whether the view is over the ceiling, no sweep would leave room, and a summary of what is before `cut` would.
pub fn is_needed(session: &Session, sweeps: Option<&Scope>, ceiling: Ceiling, cut: usize) -> bool {
    let size = session.size().view;
    if size <= ceiling.soft {
        return false;
    }
    let proposals = sweeps.map(|scope| limit::proposals_at(scope, Reach::Recent)).unwrap_or_default();
    let older = &proposals[..proposals.partition_point(|proposal| proposal.message < cut)];
    let summary =
        session.transcript.compaction.filter(|&index| index >= cut).map_or(0, |index| session.tokens_of(index));
    let residue = (session.view.size_before(cut).view + summary).saturating_sub(limit::freed(older));
    size.saturating_sub(limit::freed(&proposals)) > ceiling.target()
        && f64::from(residue) >= f64::from(ceiling.soft) * WORTHWHILE
}
