//! Where a compaction would cut the history, and whether it is the better deal.

use crate::{
    model::{entry::Kind, session::Session},
    policy::{
        ceiling::Ceiling,
        cycle::Cycle,
        limit,
        rules::{self, Reach, Scope},
    },
};

/// A summary takes room too, so it must replace at least this share of the ceiling that no sweep could remove.
const WORTHWHILE: f64 = 0.2;
/// At the window bare Pi would have a summary written anyway, so a smaller one loses nothing that Pi would keep.
const WORTHWHILE_AT_WINDOW: f64 = 0.1;

/// The first message that a compaction keeps: the prompt or step from which at most `keep` estimated tokens
/// follow, and at the latest the last one.
pub fn cut_point(session: &Session, keep: u32) -> Option<usize> {
    let transcript = &session.transcript;
    let total = session.view.size_before(transcript.messages.len());
    let starts = |&index: &usize| {
        let message = &transcript.messages[index];
        let parts_a_step = || {
            let before = transcript.steps.get(message.step.wrapping_sub(1));
            before.is_some_and(|step| step.results().any(|result| result > index))
        };
        transcript.step_of(message).is_some() || (message.kind == Kind::User && !parts_a_step())
    };
    let earliest = session.view.first_shown(transcript).max(transcript.live_from + 1);
    let mut cuts = (earliest..transcript.messages.len()).rev().filter(starts);
    let last = cuts.next()?;
    let fits = |&index: &usize| {
        let before = session.view.size_before(index);
        total.view - before.view <= keep && total.raw_summary - before.raw_summary <= keep
    };
    let cut = cuts.take_while(fits).last().unwrap_or(last);
    (session.view.size_before(cut).view > 0).then_some(cut)
}

/// Whether a summary of what is before `cut` beats both waiting and every sweep.
///
/// A summary loses detail, so sweeps are preferred for as long as they leave room and a step costs no more with them
/// than it does under bare Pi, which compacts at the ceiling. A `Bare` sweep is not preferred to the summary that Pi
/// would have written anyway: it leaves the model less to go on.
pub fn wins(session: &Session, sweeps: Option<&Scope>, cycle: &Cycle, ceiling: Ceiling, cut: usize) -> bool {
    let size = session.size();
    let (is_over, dear) = (size.view > ceiling.soft, cycle.compacting());
    // Before the ceiling it is made only where bare Pi would have compacted by now, so that nothing more is lost.
    if !is_over && (size.raw <= ceiling.soft || cycle.waiting() <= dear) {
        return false;
    }
    let deepest = sweeps.map(|scope| scope.reaching(Reach::Recent).propose()).unwrap_or_default();
    let older = &deepest[..deepest.partition_point(|proposal| proposal.message < cut)];
    let summary =
        session.transcript.compaction.filter(|&index| index >= cut).map_or(0, |index| session.tokens_of(index));
    let residue = (session.view.size_before(cut).view + summary).saturating_sub(rules::freed(older));
    let leaves_no_room = is_over && size.view.saturating_sub(rules::freed(&deepest)) > ceiling.target();

    let worthwhile = if ceiling.is_window() { WORTHWHILE_AT_WINDOW } else { WORTHWHILE };
    let is_worse = |depth: limit::Depth| depth.cost > dear || (depth.reach == Reach::Bare && ceiling.is_window());
    f64::from(residue) >= f64::from(ceiling.soft) * worthwhile
        && (leaves_no_room || sweeps.is_none_or(|scope| is_worse(limit::best_depth(scope, cycle, ceiling))))
}
