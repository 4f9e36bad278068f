//! Older copies of a result, and reads that a later read or write covers.
//!
//! The newest copy stays. Only equal bytes are copies: output that differs in a hash or a time says something new.

use super::{Candidate, Finding, Remains, Scope};
use crate::model::view::Rule;

pub fn propose(scope: &Scope, Candidate { message, call }: &Candidate) -> Option<Finding> {
    let config = &scope.config.strategies.deduplication;
    if !config.enabled || config.protected_tools.matches(&call.tool) {
        return None;
    }
    let finding = |reason, remains, step: usize| Finding {
        tells_reason: true,
        ..Finding::new(Rule::Deduplication, reason, remains, step + 1)
    };
    if let Some(&step) = message.copied_at.get(config.max_occurrences - 1) {
        return Some(finding("the same result came again later", Remains::Label, step));
    }
    // An older version of a file is no duplicate, so it goes only if it can be recalled.
    let step = message.covered_at.filter(|_| message.copied_at.is_empty() && scope.can_recall)?;
    Some(finding("the file was read or written again later", Remains::Names, step))
}
