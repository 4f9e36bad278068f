//! Keeping the view under `/max-context` and inside the model's window: by a forced sweep, and else by paging.

pub mod units;

use super::{
    ceiling::Ceiling,
    cycle::Cycle,
    rules::{self, Proposal, Reach, Scope, freed},
};
use crate::model::{entry::Kind, session::Session, view::Decision};

/// A sweep that must take the latest steps aims at this share of the ceiling, since the next steps will be as large.
const RECENT_TARGET: f64 = 0.5;
/// A forced sweep that frees less than this share of the ceiling only breaks the cache.
const WORTHWHILE: f64 = 0.05;
/// However full the context, fresh results keep this share of the ceiling, or the model could not get on.
const SMALLEST_PAGES: f64 = 0.07;
/// The provider has not counted fresh content yet, and its estimate may be this much too low.
const UNCOUNTED_MARGIN: f64 = 0.1;
/// Costs are estimates, so a sweep must be this much cheaper than compacting for a deeper one to be passed over.
const MARGIN: f64 = 0.9;

/// A sweep to one reach.
pub(super) struct Depth {
    pub reach: Reach,
    pub proposals: Vec<Proposal>,
    /// Dollars for a step, in the long run.
    pub cost: f64,
}

/// Of the sweeps that spare the latest steps, the gentlest that is surely cheaper than compacting in the long run, or else
/// the cheapest. One that leaves room to work in always beats one that does not.
pub(super) fn best_depth(scope: &Scope, cycle: &Cycle, ceiling: Ceiling) -> Depth {
    let depth = |reach| {
        let proposals = scope.reaching(reach).propose();
        Depth { reach, cost: cycle.sweeping(reach, freed(&proposals)), proposals }
    };
    let excess = |depth: &Depth| {
        scope.session.size().view.saturating_sub(freed(&depth.proposals)).saturating_sub(ceiling.target())
    };
    let rank = |depth: &Depth| (excess(depth), depth.cost.max(MARGIN * cycle.compacting()));
    let better = |best: Depth, next: Depth| if rank(&next) < rank(&best) { next } else { best };
    [Reach::Old, Reach::Bare].map(depth).into_iter().fold(depth(Reach::Idle), better)
}

/// The sweep that brings a view that is over the ceiling well under it, or as near as can be.
pub(super) fn relieve(scope: &Scope, cycle: &Cycle, ceiling: Ceiling) -> Vec<Decision> {
    let size = scope.session.size().view;
    let Depth { mut reach, mut proposals, .. } = best_depth(scope, cycle, ceiling);
    let left = size.saturating_sub(freed(&proposals));
    if left > ceiling.target() {
        let mut recent = scope.reaching(Reach::Recent).propose();
        // The latest steps go only to spare a compaction or to hold the ceiling, and the oldest of them first.
        if left > ceiling.hard || size.saturating_sub(freed(&recent)) <= ceiling.target() {
            let mut excess = size.saturating_sub((f64::from(ceiling.soft) * RECENT_TARGET) as u32);
            let enough = recent.iter().position(|proposal| {
                excess = excess.saturating_sub(proposal.saving);
                excess == 0
            });
            recent.truncate(enough.map_or(usize::MAX, |last| last + 1));
            (reach, proposals) = (Reach::Recent, recent);
        }
    }
    let worthwhile = size > ceiling.hard || f64::from(freed(&proposals)) >= f64::from(ceiling.soft) * WORTHWHILE;
    if worthwhile { rules::write(&scope.reaching(reach), &proposals) } else { Vec::new() }
}

/// What has come since the last reply and can be paged: results, `!` commands and other extensions' messages.
fn fresh(session: &Session) -> Vec<usize> {
    let (transcript, view) = (&session.transcript, &session.view);
    let is_pageable = |&index: &usize| {
        let message = &transcript.messages[index];
        matches!(message.kind, Kind::Result | Kind::Aside) && !message.oversize && view.shapes[index].withheld.is_none()
    };
    (transcript.sent().max(view.first_shown(transcript))..transcript.messages.len()).filter(is_pageable).collect()
}

/// The least that paging could bring the view down to.
pub(super) fn size_after_paging(session: &Session, ceiling: Ceiling) -> u32 {
    let fresh: u32 = fresh(session).iter().map(|&index| session.tokens_of(index)).sum();
    session.size().view.saturating_sub(fresh) + fresh.min((f64::from(ceiling.hard) * SMALLEST_PAGES) as u32)
}

/// Pages the largest fresh messages until the view is under the ceiling.
pub(super) fn page_fresh(session: &Session, ceiling: Ceiling, can_recall: bool) -> Vec<Decision> {
    /// Room for the marker, and for the call that asks for the next page.
    const MARGIN: u32 = 300;
    let mut fresh = fresh(session);
    fresh.sort_by_key(|&index| session.tokens_of(index));
    let total: u32 = fresh.iter().map(|&index| session.tokens_of(index)).sum();
    let left = f64::from(ceiling.hard.saturating_sub(session.size().view.saturating_sub(total)));
    let mut room = (left * (1.0 - UNCOUNTED_MARGIN)).max(f64::from(ceiling.hard) * SMALLEST_PAGES) as u32;
    let mut decisions = Vec::new();
    for (done, &index) in fresh.iter().enumerate() {
        let (tokens, share) = (session.tokens_of(index), room / (fresh.len() - done) as u32);
        room -= tokens.min(share);
        if tokens > share {
            decisions.extend(rules::page(session, index, share.saturating_sub(MARGIN).max(share / 2), can_recall));
        }
    }
    decisions
}
