//! Changes to a result before it is first sent, when they cost no cache.

use std::borrow::Cow;

use super::{Scope, truncation};
use crate::{
    model::{
        transcript::Action,
        view::{Decision, Form, Removal, Rule},
    },
    text::{rows, terminal, tokens},
};

/// Images never leave a page less text than this.
const FEWEST_TOKENS: u32 = 300;

/// Settles what a command drew on the terminal, and cuts it if it is long.
pub fn cut_on_arrival(scope: &Scope, index: usize) -> Option<Decision> {
    let transcript = &scope.session.transcript;
    let message = &transcript.messages[index];
    let is_command = transcript.call_of(message)?.action == Action::Shell { shows_files: false };
    let is_shaped = scope.session.view.shapes[index].applied.is_some();
    if !is_command || transcript.was_sent(index) || is_shaped || !scope.can_recall || scope.protects(index) {
        return None;
    }
    let (reference, settled) = (message.reference?, terminal::settle(&message.text));
    let config = &scope.config.strategies.truncation;
    // Settling can move lines, and a marker's numbers must be those that recall knows.
    let lines = rows(&settled).count();
    let source = if lines == message.lines { &settled } else { message.text.as_str() };
    // Blank lines around the output do not make it long, unless they are a flood.
    let is_long = truncation::is_long(config, settled.trim().lines().count().max(lines / 2), settled.len());
    let cut = is_long.then(|| truncation::cut(config, source, reference, 1));
    let (rule, reason, text) = match (cut.flatten(), &settled) {
        (Some(cut), _) => (Rule::Truncation, truncation::REASON, terminal::settle(&cut).into_owned()),
        (None, Cow::Owned(text)) if !text.trim().is_empty() => {
            // What was drawn over may have been content, with carriage returns for line ends.
            let marker = format!("\n[pcn {reference}: lines that were drawn over are cut]");
            let lost = terminal::inert(&message.text).len().saturating_sub(text.len());
            let text = if lost > 4 * marker.len() { text.trim_end().to_owned() + &marker } else { text.clone() };
            (Rule::Escapes, "terminal escapes and redrawn lines", text)
        }
        (None, _) => return None,
    };
    cut_if_smaller(scope, index, rule, reason, text)
}

fn cut_if_smaller(scope: &Scope, index: usize, rule: Rule, reason: &str, text: String) -> Option<Decision> {
    let message = &scope.session.transcript.messages[index];
    // A cut keeps its images.
    let size = tokens::estimate(&text) + tokens::FRAME + message.images * tokens::IMAGE;
    let removal = Removal { target: message.id.clone(), form: Form::Cut, rule, reason: reason.into(), text };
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
    let (count, bytes) = fits.fold((0, 0), |(count, bytes), row| (count + 1, bytes + row.text.len()));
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
