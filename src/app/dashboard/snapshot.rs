//! Everything that the page shows of one session.

use pcn_core::{
    model::{session::Session, transcript::Ref, view::Rule},
    report::{
        events::{self, Event, Mark},
        ledger::Bill,
        map::ContextMap,
        removed,
    },
    text::rows,
};
use serde::Serialize;
use ts_rs::TS;

use super::board::Served;
use crate::app::engine::Engine;

/// The latest removed items are listed. `/removed` has them all.
const MOST_REMOVED: usize = 200;
const PREVIEW_LINES: usize = 12;
const PREVIEW_BYTES: usize = 500;

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Snapshot {
    pub id: String,
    pub at: f64,
    pub project: String,
    pub model: String,
    /// All that the server has.
    pub sessions: Vec<Served>,
    pub map: ContextMap,
    pub bill: Bill,
    pub steps: Vec<Point>,
    pub events: Vec<Event>,
    pub removed: Vec<Removed>,
    pub removed_count: usize,
}

#[derive(Serialize, TS)]
pub struct Point {
    sent: u32,
    bare: u32,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    marks: Vec<Mark>,
}

#[derive(Serialize, TS)]
pub struct Removed {
    #[serde(rename = "ref")]
    reference: String,
    label: String,
    tokens: u32,
    rule: Option<&'static str>,
    reason: String,
    /// None for what was compacted, or is kept from the model by somebody else.
    preview: Option<String>,
    stub: Option<String>,
}

impl Snapshot {
    pub fn of(engine: &Engine, now: f64) -> Self {
        let session = engine.session();
        let (map, bill) = (engine.map(), engine.bill());
        let ledger = engine.ledger();
        let point = |(step, line): (usize, &pcn_core::report::ledger::Line)| Point {
            sent: line.sent,
            bare: line.bare_size,
            marks: events::marks(session, step).collect(),
        };
        let mut items = removed::items(session);
        items.sort_by(|a, b| a.at.total_cmp(&b.at));
        Self {
            id: engine.place().session_id.clone(),
            at: now,
            project: engine.place().cwd.clone(),
            model: session.route.model.id.clone(),
            sessions: Vec::new(),
            map,
            bill,
            steps: ledger.lines.iter().enumerate().map(point).collect(),
            events: events::latest(session, &ledger, &items),
            removed: items.iter().rev().take(MOST_REMOVED).map(|item| describe(session, item)).collect(),
            removed_count: items.len(),
        }
    }
}

fn describe(session: &Session, item: &removed::Item) -> Removed {
    let message = &session.transcript.messages[item.message];
    let (label, text) = match item.reference {
        Ref::Thinking(_) => ("thinking".into(), message.thinking.as_deref().unwrap_or_default()),
        _ => (session.transcript.describe(message), message.text.as_str()),
    };
    Removed {
        reference: item.reference.to_string(),
        label,
        tokens: item.tokens,
        rule: item.rule.map(Rule::name),
        reason: item.reason.to_owned(),
        // A report gets passed around, so it does not show what another extension has redacted.
        preview: (!message.released && session.may_reveal(item.message)).then(|| preview(text)),
        stub: item.stub.map(preview),
    }
}

fn preview(text: &str) -> String {
    let head = &text[..text.floor_char_boundary(PREVIEW_BYTES)];
    let end = rows(head).take(PREVIEW_LINES).map(|row| row.text.len()).sum();
    [&head[..end], if end < text.len() { "…" } else { "" }].concat()
}
