//! Changes to a result before it is first sent, when they cost no cache.

use std::borrow::Cow;

use super::{Scope, truncation};
use crate::{
    text::{rows, terminal, tokens},
    transcript::Action,
    view::{Decision, Form, Removal, Rule},
};

/// Settles what a command drew on the terminal, and cuts it if it is long.
pub fn cut_on_arrival(scope: &Scope, index: usize) -> Option<Decision> {
    let transcript = &scope.session.transcript;
    let message = &transcript.messages[index];
    let is_command = transcript.call_of(message)?.action == Action::Shell { shows_files: false };
    if !is_command || !scope.can_recall || scope.session.view.shapes[index].applied.is_some() || scope.protects(index) {
        return None;
    }
    let settled = terminal::settle(&message.text);
    let config = &scope.config.strategies.truncation;
    // Settling can move lines, and a marker's numbers must be those that recall knows.
    let lines = rows(&settled).count();
    let source = if lines == message.lines { &settled } else { message.text.as_str() };
    let cut = truncation::is_long(config, lines, settled.len())
        .then(|| truncation::cut(config, source, message.reference?, 1));
    let (rule, reason, text) = match (cut.flatten(), &settled) {
        (Some(cut), _) => (Rule::Truncation, truncation::REASON, terminal::settle(&cut).into_owned()),
        (None, Cow::Owned(text)) if !text.trim().is_empty() => {
            (Rule::Escapes, "terminal escapes and redrawn lines", text.clone())
        }
        (None, _) => return None,
    };
    Some(Decision::Remove(Removal { target: message.id.clone(), form: Form::Cut, rule, reason: reason.into(), text }))
}

/// The first `budget` estimated tokens of a fresh result that does not fit, and the way to the rest.
pub fn page(scope: &Scope, index: usize, budget: u32) -> Option<Decision> {
    let message = &scope.session.transcript.messages[index];
    let mut spent = 0;
    let fits = rows(&message.text).take_while(|row| {
        spent += tokens::estimate(row.text);
        spent <= budget
    });
    let (count, bytes) = fits.fold((0, 0), |(count, bytes), row| (count + 1, bytes + row.text.len()));
    let (reference, next) = (message.reference?, message.first_line() + count);
    let (head, last) = (&message.text[..bytes], message.first_line() + message.lines.saturating_sub(1));
    let gap = if head.is_empty() || head.ends_with('\n') { "" } else { "\n" };
    let text = format!(
        "{head}{gap}[pcn {reference}: lines {next}-{last} do not fit in the context. \
         Call context_recall with ref \"{reference}\" and offset {next} for the next page, or with a pattern.]"
    );
    let shrinks = count < message.lines && tokens::estimate(&text) + tokens::FRAME < scope.session.tokens_of(index);
    let reason = "too large for the limit, so it is paged".into();
    shrinks.then(|| {
        Decision::Remove(Removal { target: message.id.clone(), form: Form::Cut, rule: Rule::Limit, reason, text })
    })
}
