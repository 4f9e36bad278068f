//! What the curator asks its judge, and what the answers mean. `rules::curator` acts on the stored verdicts.

mod batch;
mod questions;
mod units;

pub use batch::Batch;
pub use questions::{Answers, verdicts};
pub use units::waiting;
