//! Any result that is no longer held.

use super::{Candidate, Finding, Remains, Scope};
use crate::model::view::Rule;

pub fn propose(scope: &Scope, Candidate { message, call }: &Candidate) -> Option<Finding> {
    let remains = if message.failed { Remains::Cause } else { Remains::KeyLines };
    let finding = || Finding::new(Rule::RangePruning, "not used for a while", remains, scope.idle_from(call, message));
    scope.config.background_indexing.enabled.then(finding)
}
