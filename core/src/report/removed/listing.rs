//! Items as the user reads them, in the popup and in text. Nothing here can act on a terminal.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Item, items};
use crate::{
    error::{Refusal, Result},
    model::{session::Session, transcript::Ref},
    policy::recall::Recall,
    text::{abbreviate, one_line, plural, terminal::inert},
};

/// Five times what one of Pi's own tools returns.
const SHOWN_BYTES: usize = 256 * 1024;

#[derive(Debug, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Selection {
    /// Words that a row must all hold.
    pub filter: String,
    pub by_size: bool,
}

#[derive(Debug, Serialize, TS)]
pub struct ListedItem {
    #[serde(rename = "ref")]
    pub reference: String,
    pub size: String,
    pub when: String,
    pub what: String,
    pub reason: String,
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

pub fn listing(session: &Session, selection: &Selection, now: f64) -> Listing {
    let mut items = items(session);
    let count = plural(items.len(), "item");
    if selection.by_size {
        items.sort_by_key(|item| Reverse(item.tokens));
    }
    let filter = selection.filter.to_lowercase();
    let wanted = |row: &ListedItem| {
        let text = format!("{} {} {}", row.reference, row.what, row.reason).to_lowercase();
        filter.split_whitespace().all(|word| text.contains(word))
    };
    let (rows, tokens): (Vec<ListedItem>, Vec<u32>) =
        items.iter().map(|item| (row(session, item, now), item.tokens)).filter(|(row, _)| wanted(row)).unzip();
    let count = if rows.len() < items.len() { format!("{} of {count}", rows.len()) } else { count };
    let tokens = abbreviate(tokens.into_iter().fold(0, u32::saturating_add));
    Listing { summary: format!("{count}, about {tokens} tokens as they were"), rows }
}

fn row(session: &Session, item: &Item, now: f64) -> ListedItem {
    let reason = one_line(item.reason, 200);
    ListedItem {
        reference: item.reference.to_string(),
        size: abbreviate(item.tokens),
        when: ago(now - item.at),
        what: describe(session, item.reference, item.message),
        reason: item.rule.map_or_else(|| reason.clone(), |rule| format!("{reason} ({})", rule.name())),
    }
}

/// What a ref stands for, on one line.
pub fn describe(session: &Session, reference: Ref, index: usize) -> String {
    let message = &session.transcript.messages[index];
    let what = one_line(&session.transcript.describe(message), 200);
    match reference {
        Ref::Thinking(_) => format!("thinking: {what}"),
        Ref::Result(_) => what,
        Ref::Step(step) if !session.transcript.steps[step].calls.is_empty() => format!("step: {what}"),
        _ => format!("{what}: {}", one_line(&message.text, 80)),
    }
}

fn ago(milliseconds: f64) -> String {
    match (milliseconds / 60_000.0) as u64 {
        0 => "just now".into(),
        minutes @ ..60 => format!("{minutes}m ago"),
        minutes @ ..2880 => format!("{}h ago", minutes / 60),
        minutes => format!("{}d ago", minutes / 1440),
    }
}

/// The original beside what the model is sent. It is for the user alone, so it may be one that is withheld.
pub fn contents(recall: &Recall, typed: &str) -> Result<Contents> {
    let session = recall.session;
    let (reference, index) = super::find(session, typed)?;
    let item = items(session).into_iter().find(|item| item.reference == reference);
    let item = item.ok_or_else(|| super::not_removed(reference))?;
    let gone = || Refusal(format!("{reference} is no longer in the session file."));
    let mut original = printable(&recall.original(reference).ok_or_else(gone)?);
    if let images @ 1.. = session.transcript.messages[index].images {
        original += &format!("\n[{}]", plural(images as usize, "image"));
    }
    let stub = item.stub.map_or_else(|| format!("No stub: {}.", one_line(item.reason, 200)), printable);
    Ok(Contents { original, stub })
}

fn printable(text: &str) -> String {
    let (shown, rest) = text.split_at(text.floor_char_boundary(SHOWN_BYTES));
    match rest.len() {
        0 => inert(shown),
        bytes => format!("{}\n[{} more in the session file]", inert(shown), plural(bytes, "byte")),
    }
}
