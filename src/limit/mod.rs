//! The limit: keeping the view under `/max-context` and inside the model's window, by sweeping.

mod file;
pub mod units;

pub use file::Limit;

use crate::{
    rules::{self, Proposal, Reach, Scope},
    view::Decision,
};

/// A forced sweep aims this far below the ceiling, so that the next steps do not hit it again.
const TARGET: f64 = 0.7;
/// A forced sweep that frees less than this share of the ceiling only breaks the cache.
const WORTHWHILE: f64 = 0.05;
/// A page is never smaller than this many tokens, or the model could not get on.
const SMALLEST_PAGE: u32 = 300;

/// Sizes in estimated tokens.
#[derive(Clone, Copy, Debug)]
pub struct Ceiling {
    /// Past this, old content goes.
    pub soft: u32,
    /// Past this, recent content goes too, and a fresh result is paged.
    pub hard: u32,
}

impl Ceiling {
    pub fn target(self) -> u32 {
        (f64::from(self.soft) * TARGET) as u32
    }
}

pub fn proposals_at(scope: &Scope, reach: Reach) -> Vec<Proposal> {
    Scope { reach, ..*scope }.propose(scope.session.transcript.live_steps())
}

pub fn freed(proposals: &[Proposal]) -> u32 {
    proposals.iter().map(|proposal| proposal.saving).sum()
}

/// The gentlest change that brings a view that is over the ceiling well under it, or as near as can be.
pub fn relieve(scope: &Scope, ceiling: Ceiling) -> Vec<Decision> {
    let size = scope.session.size().view;
    if size <= ceiling.soft {
        return Vec::new();
    }
    let mut best = (Reach::Idle, Vec::new());
    for reach in [Reach::Idle, Reach::Old, Reach::Bare, Reach::Recent] {
        let left = size.saturating_sub(freed(&best.1));
        if left <= ceiling.target() || (reach == Reach::Recent && left <= ceiling.hard) {
            break;
        }
        best = (reach, proposals_at(scope, reach));
    }
    let (reach, proposals) = best;
    let worthwhile = size > ceiling.hard || f64::from(freed(&proposals)) >= f64::from(ceiling.soft) * WORTHWHILE;
    let decisions = if worthwhile { rules::write(&Scope { reach, ..*scope }, &proposals) } else { Vec::new() };
    if decisions.is_empty() && size > ceiling.hard { page_fresh(scope, size - ceiling.hard) } else { decisions }
}

/// Pages the largest results that have not been sent yet, until `excess` tokens are gone.
fn page_fresh(scope: &Scope, excess: u32) -> Vec<Decision> {
    /// Room for the marker, and for the call that asks for the next page.
    const MARGIN: u32 = 300;
    let session = scope.session;
    let Some(step) = session.transcript.steps.last().filter(|_| scope.can_recall) else { return Vec::new() };
    let mut fresh: Vec<usize> = step.results().filter(|&index| session.view.shapes[index].withheld.is_none()).collect();
    fresh.sort_by_key(|&index| session.tokens_of(index));
    let mut room = fresh.iter().map(|&index| session.tokens_of(index)).sum::<u32>().saturating_sub(excess);
    let mut decisions = Vec::new();
    for (done, &index) in fresh.iter().enumerate() {
        let (tokens, share) = (session.tokens_of(index), room / (fresh.len() - done) as u32);
        room -= tokens.min(share);
        if tokens > share {
            decisions.extend(rules::page(scope, index, share.saturating_sub(MARGIN).max(SMALLEST_PAGE)));
        }
    }
    decisions
}
