//! The limit: keeping the view under `/max-context` and inside the model's window, by sweeping.

pub mod units;

use crate::{
    model::view::Decision,
    policy::{
        ceiling::Ceiling,
        rules::{self, Proposal, Reach, Scope},
    },
};

/// A sweep that must take the latest steps aims at this share of the ceiling, since the next steps will be as large.
const RECENT_TARGET: f64 = 0.5;
/// A forced sweep that frees less than this share of the ceiling only breaks the cache.
const WORTHWHILE: f64 = 0.05;
/// However full the context, fresh results keep this share of the ceiling, or the model could not get on.
const SMALLEST_PAGES: f64 = 0.07;

pub(crate) fn proposals_at(scope: &Scope, reach: Reach) -> Vec<Proposal> {
    Scope { reach, ..*scope }.propose()
}

pub(crate) fn freed(proposals: &[Proposal]) -> u32 {
    proposals.iter().map(|proposal| proposal.saving).sum()
}

/// The gentlest change that brings a view that is over the ceiling well under it, or as near as can be.
pub(super) fn relieve(scope: &Scope, ceiling: Ceiling) -> Vec<Decision> {
    let size = scope.session.size().view;
    if size <= ceiling.soft {
        return Vec::new();
    }
    let mut best = (Reach::Idle, Vec::new());
    for reach in [Reach::Idle, Reach::Old, Reach::Bare, Reach::Recent] {
        let left = size.saturating_sub(freed(&best.1));
        if left <= ceiling.target() {
            break;
        }
        let mut proposals = proposals_at(scope, reach);
        if reach == Reach::Recent {
            // The latest steps go only to spare a compaction or to hold the ceiling, and the oldest of them first.
            if left <= ceiling.hard && size.saturating_sub(freed(&proposals)) > ceiling.target() {
                break;
            }
            let mut excess = size.saturating_sub((f64::from(ceiling.soft) * RECENT_TARGET) as u32);
            let enough = proposals.iter().find(|proposal| {
                excess = excess.saturating_sub(proposal.saving);
                excess == 0
            });
            let step = |proposal: &Proposal| scope.session.transcript.messages[proposal.message].step;
            let last = enough.map_or(usize::MAX, step);
            proposals.retain(|proposal| step(proposal) <= last);
        }
        best = (reach, proposals);
    }
    let (reach, proposals) = best;
    let worthwhile = size > ceiling.hard || f64::from(freed(&proposals)) >= f64::from(ceiling.soft) * WORTHWHILE;
    let decisions = if worthwhile { rules::write(&Scope { reach, ..*scope }, &proposals) } else { Vec::new() };
    if decisions.is_empty() && size > ceiling.hard { page_fresh(scope, ceiling) } else { decisions }
}

/// Pages the largest results that have not been sent yet, until the view is under the ceiling.
fn page_fresh(scope: &Scope, ceiling: Ceiling) -> Vec<Decision> {
    /// Room for the marker, and for the call that asks for the next page.
    const MARGIN: u32 = 300;
    let session = scope.session;
    let Some(step) = session.transcript.steps.last().filter(|_| scope.can_recall) else { return Vec::new() };
    let mut fresh: Vec<usize> = step.results().filter(|&index| session.view.shapes[index].withheld.is_none()).collect();
    fresh.sort_by_key(|&index| session.tokens_of(index));
    let rest = session.size().view - fresh.iter().map(|&index| session.tokens_of(index)).sum::<u32>();
    let mut room = ceiling.hard.saturating_sub(rest).max((f64::from(ceiling.hard) * SMALLEST_PAGES) as u32);
    let mut decisions = Vec::new();
    for (done, &index) in fresh.iter().enumerate() {
        let (tokens, share) = (session.tokens_of(index), room / (fresh.len() - done) as u32);
        room -= tokens.min(share);
        if tokens > share {
            decisions.extend(rules::page(scope, index, share.saturating_sub(MARGIN).max(share / 2)));
        }
    }
    decisions
}
