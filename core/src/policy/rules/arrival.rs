//! Changes to a result before it is first sent, when they cost no cache.

use std::borrow::Cow;

use super::{Scope, Session};
use crate::{
    model::{
        transcript::Action,
        view::{Content, Decision, Form, Removal, Rule},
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
    let removal = Removal::new(message, Form::Cut, Rule::Escapes, "terminal escapes, redrawn and repeated lines", text);
    says_something.then(|| if_smaller(scope.session, index, removal))?
}

/// The decision for a stub or a cut, unless it would not make the message smaller.
pub(super) fn if_smaller(session: &Session, index: usize, removal: Removal) -> Option<Decision> {
    let images =
        if removal.form == Form::Cut { removal.images.unwrap_or(session.transcript.messages[index].images) } else { 0 };
    let size = session
        .view
        .weights
        .weigh(Content { images, ..Content::text(tokens::estimate(&removal.text) + tokens::FRAME) });
    (size < session.tokens_of(index)).then_some(Decision::Remove(removal))
}

/// The first `budget` estimated tokens of a fresh message that does not fit, and the way to the rest.
pub fn page(session: &Session, index: usize, budget: u32, can_recall: bool) -> Option<Decision> {
    let (message, image) = (&session.transcript.messages[index], session.view.weights.image.max(1));
    // Images take their share first, and the first always stays.
    let images = message.images.min((budget.saturating_sub(FEWEST_TOKENS) / image).max(1));
    let mut spent = (images * image).min(budget.saturating_sub(FEWEST_TOKENS));
    let fitting = rows(&message.text).take_while(|row| {
        spent += tokens::estimate(row.text);
        spent <= budget
    });
    let (count, ends_line) = fitting.fold((0, true), |(count, _), row| (count + 1, row.text.ends_with('\n')));
    // A redactor would not know half of a key.
    let key = Secrets::in_text(&message.text).around(count + 1).filter(|_| ends_line).cloned();
    let count = key.map_or(count, |key| key.start() - 1);
    let mut text: String = rows(&message.text).take(count).map(|row| row.text).collect();
    let (reference, next, last) =
        (message.reference?, message.first_line() + count, message.first_line() + message.lines);
    let mut mark = |what: String| {
        text.extend([
            if text.is_empty() || text.ends_with('\n') { "" } else { "\n" },
            &format!("[pcn {reference}: {what}]"),
        ])
    };
    if images < message.images {
        mark(format!("only the first {images} of its {} images fit in the context.", message.images));
    }
    if next < last {
        let way = format!(
            "Call context_recall with ref \"{reference}\" and offset {next} for the next page, or with a pattern."
        );
        mark(format!(
            "lines {next}-{} do not fit in the context. {}",
            last - 1,
            if can_recall { &way } else { "Ask for less at a time." }
        ));
    }
    let removal = Removal::new(message, Form::Cut, Rule::Limit, "too large for the limit, so it is paged", text);
    if_smaller(session, index, Removal { images: (images < message.images).then_some(images), ..removal })
}
