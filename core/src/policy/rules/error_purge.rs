//! An old error, down to its cause.

use super::{Candidate, Finding, Remains, Scope};
use crate::model::view::Rule;

pub fn propose(scope: &Scope, Candidate { message, .. }: &Candidate) -> Option<Finding> {
    let config = &scope.config.strategies.error_purge;
    (config.enabled && message.failed).then(|| Finding {
        rule: Rule::ErrorPurge,
        reason: "an old error",
        remains: Remains::Cause,
        since: (message.step + 1).saturating_add(config.max_turns_ago),
    })
}
