//! Changes to a result before it is first sent, when they cost no cache.

use std::borrow::Cow;

use super::Scope;
use crate::{
    model::{
        transcript::Action,
        view::{Decision, Form, Removal, Rule},
    },
    text::{rows, secrets::Secrets, terminal, tokens},
};

/// Images never leave a page less text than this.
const FEWEST_TOKENS: u32 = 300;

/// Repeated lines are counted only in output this long. Anything shorter is cheap to send as it is.
const LONG_OUTPUT_LINES: usize = 300;

/// Takes out of a command's output what carries no information. A file's content is never touched: an edit needs its
/// exact text.
pub fn cut_on_arrival(scope: &Scope, index: usize) -> Option<Decision> {
    let transcript = &scope.session.transcript;
    let message = &transcript.messages[index];
    let is_output = transcript.call_of(message).is_some_and(|call| call.action == Action::Shell && !call.shows_files());
    let is_shaped = scope.session.view.shapes[index].applied.is_some();
    if !is_output || transcript.was_sent(index) || is_shaped || !scope.can_recall || scope.protects(index) {
        return None;
    }
    let is_long = message.lines >= LONG_OUTPUT_LINES && message.text.trim().lines().count() >= LONG_OUTPUT_LINES;
    let reference = message.reference?;
    let Cow::Owned(text) = terminal::settle(&message.text, is_long, |what| format!("[pcn {reference}: {what}]")) else {
        return None;
    };
    let says_something = !text.trim().is_empty();
    says_something
        .then(|| cut_if_smaller(scope, index, Rule::Escapes, "terminal escapes, redrawn and repeated lines", text))?
}

fn cut_if_smaller(scope: &Scope, index: usize, rule: Rule, reason: &str, text: String) -> Option<Decision> {
    let message = &scope.session.transcript.messages[index];
    // A cut keeps its images.
    let size = tokens::estimate(&text) + tokens::FRAME + message.images * tokens::IMAGE;
    let removal =
        Removal { target: message.id.clone(), form: Form::Cut, rule, reason: reason.into(), text, folder: None };
    (size < scope.session.tokens_of(index)).then_some(Decision::Remove(removal))
}

/// The first `budget` estimated tokens of a fresh result that does not fit, and the way to the rest.
pub fn page(scope: &Scope, index: usize, budget: u32) -> Option<Decision> {
    let message = &scope.session.transcript.messages[index];
    // Its images stay, and take their share first.
    let mut spent = (message.images * tokens::IMAGE).min(budget.saturating_sub(FEWEST_TOKENS));
    let fits = rows(&message.text).take_while(|row| {
        spent += tokens::estimate(row.text);
        spent <= budget
    });
    let count = fits.count();
    let count = Secrets::in_text(&message.text).around(count + 1).map_or(count, |secret| secret.start() - 1);
    let bytes: usize = rows(&message.text).take(count).map(|row| row.text.len()).sum();
    if bytes == message.text.len() {
        return None;
    }
    let (reference, next) = (message.reference?, message.first_line() + count);
    let (head, last) = (&message.text[..bytes], message.first_line() + message.lines.saturating_sub(1));
    let gap = if head.is_empty() || head.ends_with('\n') { "" } else { "\n" };
    let text = format!(
        "{head}{gap}[pcn {reference}: lines {next}-{last} do not fit in the context. \
         Call context_recall with ref \"{reference}\" and offset {next} for the next page, or with a pattern.]"
    );
    cut_if_smaller(scope, index, Rule::Limit, "too large for the limit, so it is paged", text)
}
