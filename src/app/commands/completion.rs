//! What Pi's editor offers after one of our commands.

use pcn_core::{
    model::{session::Session, view::Pin},
    report::{
        Detail,
        removed::{self, Fate, ListedItem},
    },
    text::one_line,
};
use serde::Serialize;
use ts_rs::TS;

use super::{context_map, ctx, grammar, max_context, pcn, removed::FORMS as REMOVED_FORMS};

const MOST_OFFERED: usize = 50;

#[derive(Clone, Debug, Serialize, TS)]
pub struct Completion {
    /// Replaces all that was typed after the command.
    pub value: String,
    pub label: String,
    pub description: String,
}

/// A word that may come next, and what it is.
type Offer = (String, String);

/// The forms of `/command` that start with what was typed, then the refs, paths or tools that fit its last word.
pub fn completions(session: &Session, command: &str, typed: &str) -> Vec<Completion> {
    let forms = match command {
        "pcn" => pcn::FORMS,
        "max-context" => max_context::FORMS,
        "ctx" => ctx::FORMS,
        "removed" => REMOVED_FORMS,
        "context-map" => context_map::FORMS,
        _ => &[],
    };
    let typed = typed.trim_start();
    let lower = typed.to_lowercase();
    let forms = forms.iter().map(|&(form, description)| (grammar::literal(form), description));
    // A form that waits for a value gives way to the values.
    let forms = forms.filter(|(form, _)| form.starts_with(&lower) && !(*form == lower && form.ends_with(' ')));
    let forms =
        forms.map(|(form, about)| Completion { value: form.into(), label: form.into(), description: about.into() });

    let (before, last) = typed.split_at(typed.rfind(' ').map_or(0, |space| space + 1));
    let last = last.trim_start_matches("./").to_lowercase();
    let fits = |(word, _): &Offer| {
        let word = word.to_lowercase();
        word.starts_with(&last) || word.contains(&format!("/{last}"))
    };
    let verb = grammar::keywords(before).into_iter().next().filter(|_| matches!(command, "pcn" | "removed"));
    let values = verb.map(|verb| offers(session, &verb)).unwrap_or_default();
    let values = values.into_iter().filter(fits).map(|(word, description)| {
        let quote = if word.contains(' ') { "\"" } else { "" };
        Completion { value: format!("{before}{quote}{word}{quote}"), label: word, description }
    });
    let all: Vec<Completion> = forms.chain(values).collect();
    // What is typed out in full needs no menu, which would swallow the Enter key.
    let is_complete = all.iter().any(|completion| completion.value.to_lowercase() == lower);
    all.into_iter().take(if is_complete { 0 } else { MOST_OFFERED }).collect()
}

/// What may follow `verb`, the latest first.
fn offers(session: &Session, verb: &str) -> Vec<Offer> {
    let transcript = &session.transcript;
    let mut offers: Vec<Offer> = match verb {
        "unpin" => session.view.pins.all().iter().filter_map(|pinned| pin(session, &pinned.pin)).collect(),
        "pin" => transcript.files.all.iter().rev().map(|file| (file.path.clone(), "file".into())).collect(),
        _ => Vec::new(),
    };
    if matches!(verb, "restore" | "pin" | "show" | "list" | "largest") {
        let mut items = removed::items(session);
        items.retain(|item| !matches!(verb, "restore" | "pin") || matches!(item.fate, Fate::Removed(_)));
        let lists = matches!(verb, "list" | "largest");
        let messages = items.iter().rev().flat_map(|item| item.results.iter().chain([&item.message]));
        let calls: Vec<_> = messages.filter_map(|&index| transcript.call_of(&transcript.messages[index])).collect();
        if lists {
            offers.extend(calls.iter().map(|call| (call.tool.clone(), "tool".into())));
        } else {
            let rows = items.iter().rev().map(|item| ListedItem::of(session, item, Detail::Private, item.at));
            offers.extend(rows.map(|row| (row.reference, format!("{}, {} tokens", one_line(&row.what, 60), row.size))));
        }
        let files = calls.iter().flat_map(|call| call.files());
        offers.extend(files.map(|file| (transcript.files.all[file].path.clone(), "file".into())));
    }
    if matches!(verb, "restore" | "pin" | "show") {
        offers.extend(transcript.shelf.hidden().map(|(tool, _)| (tool.name.clone(), "shelved tool".into())));
    }
    let mut seen = ahash::AHashSet::new();
    // A file's name may hold characters that a terminal would act on.
    offers.retain(|(word, _)| !word.contains(char::is_control) && seen.insert(word.clone()));
    offers
}

fn pin(session: &Session, pin: &Pin) -> Option<Offer> {
    let word = match pin {
        Pin::Files(pattern) => pattern.clone(),
        Pin::Message(id) => session.transcript.messages[session.transcript.index_of(id)?].reference?.to_string(),
    };
    Some((word, "pinned".into()))
}
