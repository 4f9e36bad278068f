//! An old error, down to the lines that give its cause. `Scope::removable_from` says when an error is old.

use super::{Candidate, Finding, Remains, Scope};
use crate::model::view::Rule;

pub fn propose(scope: &Scope, Candidate { message, .. }: &Candidate) -> Option<Finding> {
    let applies = scope.config.strategies.error_purge.enabled && message.failed;
    applies.then(|| Finding::new(Rule::ErrorPurge, "an old error", Remains::Cause, message.step))
}
