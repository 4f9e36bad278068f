//! Blank output, and command output that is nearly all progress, such as one line for each test that passed.
//!
//! Never a file's content, whatever it says, and never output with a line that reads like a failure. No list of words
//! knows every failure, so the stub quotes the other lines and does not say that all went well.

use super::{Candidate, Finding, Remains, Scope};
use crate::model::{transcript::Action, view::Rule};

pub fn propose(scope: &Scope, Candidate { message, call }: &Candidate) -> Option<Finding> {
    let config = &scope.config.strategies.short_circuit;
    if !config.enabled || message.images > 0 || call.shows_files() {
        return None;
    }
    let finding = |reason, remains| Finding::new(Rule::ShortCircuit, reason, remains, message.step);
    if message.text.trim_start().is_empty() {
        return Some(Finding { tells_reason: true, ..finding("blank output", Remains::Label) });
    }
    let is_command = call.action == Action::Shell;
    (is_command && message.tokens >= config.min_tokens && message.is_success_noise())
        .then(|| finding("nearly all of it is progress lines", Remains::Summary))
}
