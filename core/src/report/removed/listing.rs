//! Items as the user reads them: in the popup, in text and on the page. No text here holds a terminal's escape codes.

use std::cmp::Reverse;

use regex::RegexBuilder;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Fate, Item, Tally, Target, items, shelf};
use crate::{
    error::{Refusal, Result},
    model::{inventory::Inventory, session::Session, transcript::Ref},
    policy::recall::Recall,
    report::{Detail, label, typing::Filter},
    text::{abbreviate, one_line, plural, terminal::inert},
};

/// Five times what one of Pi's own tools returns.
const SHOWN_BYTES: usize = 256 * 1024;

#[derive(Debug, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Selection {
    /// Words that a row must all hold. If no row does, the originals are searched for this text.
    pub filter: String,
    pub by_size: bool,
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ListedItem {
    #[serde(rename = "ref")]
    pub reference: String,
    pub size: String,
    pub when: String,
    pub what: String,
    pub reason: String,
    /// One of our rules removed it, so `/removed restore` can bring it back.
    pub by_rule: bool,
}

#[derive(Debug, Serialize, TS)]
pub struct Listing {
    pub summary: String,
    pub rows: Vec<ListedItem>,
}

#[derive(Debug, Serialize, TS)]
pub struct Contents {
    pub original: String,
    pub stub: String,
}

/// Where an original is opened.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reader {
    /// Pi's terminal, which has already shown the user every message.
    Terminal,
    /// The live page, which does not show what another extension hides from the model.
    Page,
}

impl ListedItem {
    pub fn of(session: &Session, item: &Item, detail: Detail, now: f64) -> Self {
        let refs: Vec<String> = item.parts(session).skip(1).map(|(reference, _)| reference.to_string()).collect();
        let what = label::of_ref(session, item.reference, item.message, detail);
        Self {
            reference: item.reference.to_string(),
            size: abbreviate(item.tokens),
            when: ago(now - item.at),
            what: if refs.is_empty() { what } else { format!("{what} ({})", refs.join(", ")) },
            reason: item.why(),
            by_rule: matches!(item.fate, Fate::Removed(_)),
        }
    }
}

pub fn shelf_rows(session: &Session, now: f64) -> Vec<ListedItem> {
    let shelf = &session.transcript.shelf;
    let rows = shelf.hidden().map(|(tool, tokens)| ListedItem {
        reference: one_line(&tool.name, 128),
        size: abbreviate(session.meter.calibrated(tokens)),
        when: ago(now - shelf.at),
        what: "tool definition".into(),
        reason: "shelved, as no recent session called it".into(),
        by_rule: true,
    });
    rows.collect()
}

pub fn listing(recall: &Recall, selection: &Selection, now: f64) -> Listing {
    let session = recall.session;
    let mut items = items(session);
    let tally = Tally::of(&items);
    if selection.by_size {
        items.sort_by_key(|item| Reverse(item.tokens));
    }
    let rows = items.iter().map(|item| (item, ListedItem::of(session, item, Detail::Private, now)));
    let filter = Filter::new(session, &selection.filter);
    let matches = |row: &ListedItem| filter.matches(&format!("{} {} {}", row.reference, row.what, row.reason));
    let (mut found, rest): (Vec<_>, Vec<_>) = rows.partition(|(_, row)| matches(row));
    let shelved: Vec<ListedItem> = shelf_rows(session, now).into_iter().filter(matches).collect();
    let searches_text = found.is_empty() && shelved.is_empty();
    if searches_text {
        let holds = holding(recall, selection.filter.trim());
        found.extend(rest.into_iter().filter(|(item, _)| holds(item)));
    }
    let tokens = abbreviate(found.iter().map(|(item, _)| item.tokens).fold(0, u32::saturating_add));
    let summary = match found.len() {
        _ if items.is_empty() => String::new(),
        _ if selection.filter.trim().is_empty() => format!("{tally}, about {tokens} tokens as they were"),
        0 => format!("none of {tally}"),
        count if searches_text => format!("the text is in {count} of {tally}"),
        count => format!("{count} of {tally}, about {tokens} tokens as they were"),
    };
    let summary = shelf::with_shelf(summary, shelved.len());
    Listing { summary, rows: shelved.into_iter().chain(found.into_iter().map(|(_, row)| row)).collect() }
}

/// Tests whether an item's original holds `text`, in any case.
fn holding(recall: &Recall, text: &str) -> impl Fn(&Item) -> bool {
    let pattern = RegexBuilder::new(&regex::escape(text)).case_insensitive(true).build().ok();
    move |item| {
        let mut readable = item.parts(recall.session).filter(|&(_, index)| recall.session.may_reveal(index));
        let holds = |text: &str| pattern.as_ref().is_some_and(|pattern| pattern.is_match(text));
        readable.any(|(reference, _)| recall.original(reference).is_some_and(|text| holds(&text)))
    }
}

pub fn ago(milliseconds: f64) -> String {
    match (milliseconds / 60_000.0) as u64 {
        0 => "just now".into(),
        minutes @ ..60 => format!("{minutes}m ago"),
        minutes @ ..2880 => format!("{}h ago", minutes / 60),
        minutes => format!("{}d ago", minutes / 1440),
    }
}

/// The original of a ref, a shelved tool or a file's latest removed copy, beside what the model is sent instead.
pub fn contents(recall: &Recall, inventory: &Inventory, typed: &str, reader: Reader) -> Result<Contents> {
    let session = recall.session;
    if let Some(contents) = shelved_contents(session, inventory, typed) {
        return Ok(contents);
    }
    let removed = Target::all(session, typed)?.iter().map(|one| one.removed(session)).collect::<Result<Vec<_>>>()?;
    let [.., (reference, index)] = removed.concat()[..] else { unreachable!("neither list is ever empty") };
    let items = items(session);
    let own = items.iter().find(|item| item.reference == reference);
    let item = own.or_else(|| items.iter().find(|item| item.message == index || item.results.contains(&index)));
    let mut text = original(recall, reference, index, reader)?;
    for (reference, result) in own.iter().flat_map(|item| item.parts(session).skip(1)) {
        text += &format!("\n\nResult {reference}:\n{}", original(recall, reference, result, reader)?);
    }
    let nothing = || format!("Nothing of its own: {}.", item.map_or("it is left out".into(), Item::why));
    Ok(Contents { original: printable(&text), stub: item.and_then(|item| item.stub).map_or_else(nothing, printable) })
}

/// A shelved tool's definition, beside the line that stands for it.
fn shelved_contents(session: &Session, inventory: &Inventory, name: &str) -> Option<Contents> {
    let (shelved, _) = session.transcript.shelf.hidden().find(|(tool, _)| tool.name == name)?;
    let original = inventory.tools.iter().find(|tool| tool.name == name).map_or_else(
        || "The tool is not active now.".into(),
        |tool| format!("{}\n\n{}\n\n{}", tool.description, tool.parameters, tool.guidelines.join("\n")),
    );
    Some(Contents { original: inert(original.trim_end()), stub: inert(&shelved.summary) })
}

fn original(recall: &Recall, reference: Ref, index: usize, reader: Reader) -> Result<String> {
    if reader == Reader::Page && !recall.session.may_reveal(index) {
        return Ok(format!(
            "[Another extension may hide this from the model. In Pi, /removed show {reference} opens it.]"
        ));
    }
    let gone = || Refusal(format!("{reference} cannot be read from the session file."));
    let text = recall.original(reference).ok_or_else(gone)?;
    Ok(match recall.session.transcript.messages[index].images {
        0 => text.into_owned(),
        images => format!("{text}\n[{}]", plural(images as usize, "image")),
    })
}

fn printable(text: &str) -> String {
    let (shown, rest) = text.split_at(text.floor_char_boundary(SHOWN_BYTES));
    match rest.len() {
        0 => inert(shown),
        bytes => format!("{}\n[{} more in the session file]", inert(shown), plural(bytes, "byte")),
    }
}
