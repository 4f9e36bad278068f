//! Compaction: the last resort, when no sweep leaves enough room.

mod cut;
mod names;
mod pacing;
mod plan;
mod summary;

pub(super) use names::lost_names;
pub(super) use pacing::Pacing;
pub use plan::{CompactionAdvice, CompactionOutcome, CompactionPlan, CompactionReason, Occasion};
pub(super) use plan::{advise, due, may_become_due, stopgap};
pub(super) use summary::recall_notice;
