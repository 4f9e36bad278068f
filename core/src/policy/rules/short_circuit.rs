//! Blank output, and command output that only says that all went well.
//!
//! Never a file's content, whatever it says, and never output with a failure in it.

use super::{Candidate, Finding, Remains, Scope};
use crate::model::{transcript::Action, view::Rule};

pub fn propose(scope: &Scope, Candidate { message, call }: &Candidate) -> Option<Finding> {
    let config = &scope.config.strategies.short_circuit;
    if !config.enabled || message.images > 0 || call.shows_files() {
        return None;
    }
    let finding = |reason, remains| Finding { rule: Rule::ShortCircuit, reason, remains, since: message.step };
    if message.text.trim_start().is_empty() {
        return Some(finding("blank output", Remains::Label));
    }
    let is_command = matches!(call.action, Action::Shell { .. });
    (is_command && message.tokens >= config.min_tokens && message.is_success_noise())
        .then(|| finding("it only reported success", Remains::Summary))
}
