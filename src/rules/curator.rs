//! Not built yet.

use super::{Candidate, Finding, Scope};
use crate::transcript::Message;

pub fn propose(_scope: &Scope, _candidate: &Candidate) -> Option<Finding> {
    None
}

pub fn shields(_scope: &Scope, _message: &Message) -> bool {
    false
}
