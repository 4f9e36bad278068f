//! Any result that has not been used for a while and is outside the working set.

use super::{Candidate, Finding, Remains, Scope};
use crate::model::view::Rule;

pub fn propose(scope: &Scope, Candidate { message, call }: &Candidate) -> Option<Finding> {
    scope.config.background_indexing.enabled.then(|| Finding {
        rule: Rule::RangePruning,
        reason: "not used for a while",
        remains: if message.failed { Remains::Cause } else { Remains::KeyLines },
        since: scope.idle_from(call, message),
    })
}
