//! Everything that the page shows of one session.

use pcn_core::{
    report::{
        self, Detail,
        estimate::Findings,
        events::{self, Event, Mark},
        ledger::{Bill, Line},
        map::ContextMap,
        removed::{self, ListedItem, Listing, Tally},
    },
    text::one_line,
};
use serde::Serialize;
use ts_rs::TS;

use crate::app::engine::Engine;

/// The page lists this many removed items at once. Its search finds the others.
const MOST_REMOVED: usize = 200;

/// How the page names a session.
#[derive(Clone, Serialize, TS)]
pub struct Identity {
    pub id: String,
    project: String,
    /// Its name in Pi, or else the start of its first prompt.
    name: Option<String>,
    role: Option<&'static str>,
}

impl Identity {
    pub fn of(engine: &Engine, detail: Detail) -> Self {
        // An extension may have made the name from the conversation.
        let name = engine.about().name.as_ref().filter(|_| detail == Detail::Private).map(|name| one_line(name, 80));
        Self {
            id: engine.place().session_id.clone(),
            project: engine.place().cwd.clone(),
            name: name.or_else(|| report::first_prompt(engine.session(), detail)),
            role: engine.about().role(),
        }
    }
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Snapshot {
    #[serde(flatten)]
    pub identity: Identity,
    pub at: f64,
    pub branch: Option<String>,
    pub model: String,
    /// All the sessions that the server shows, for the page's menu.
    pub sessions: Vec<Identity>,
    pub map: ContextMap,
    pub bill: Bill,
    pub steps: Vec<Point>,
    pub sweeps: usize,
    pub compactions: usize,
    pub events: Vec<Event>,
    /// How many items are out of the view, in words.
    pub tally: String,
    pub removed: RemovedRows,
    /// A report has none, since it names other sessions.
    pub estimate: Option<Findings>,
}

/// One step in the chart.
#[derive(Serialize, TS)]
pub struct Point {
    sent: u32,
    bare: u32,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    marks: Vec<Mark>,
}

/// The end of a list of removed items, the latest first.
#[derive(Serialize, TS)]
pub struct RemovedRows {
    summary: String,
    rows: Vec<ListedItem>,
    /// How many earlier ones are left out.
    more: usize,
}

impl RemovedRows {
    fn new<T>(summary: String, all: Vec<T>, row: impl FnMut(T) -> ListedItem) -> Self {
        let more = all.len().saturating_sub(MOST_REMOVED);
        Self { summary, rows: all.into_iter().skip(more).rev().map(row).collect(), more }
    }
}

impl From<Listing> for RemovedRows {
    fn from(Listing { summary, rows }: Listing) -> Self {
        Self::new(summary, rows, |row| row)
    }
}

impl Snapshot {
    pub fn of(engine: &Engine, detail: Detail, now: f64) -> Self {
        let session = engine.session();
        let (map, bill) = (engine.map(detail), engine.bill());
        let ledger = engine.ledger();
        let point = |(step, line): (usize, &Line)| Point {
            sent: line.sent,
            bare: line.bare_size,
            marks: events::marks(session, step).collect(),
        };
        let items = removed::items(session);
        let (tally, shelved) = (Tally::of(&items).to_string(), removed::shelf_rows(session, now));
        let tally = removed::with_shelf(tally, shelved.len());
        let summary = if items.is_empty() && shelved.is_empty() { String::new() } else { tally.clone() };
        let mut removed = RemovedRows::new(summary, items, |item| ListedItem::of(session, &item, detail, now));
        removed.rows.extend(shelved.into_iter().rev());
        Self {
            identity: Identity::of(engine, detail),
            at: now,
            branch: report::branch(session, detail),
            model: session.route.model.id.clone(),
            sessions: Vec::new(),
            map,
            bill,
            steps: ledger.lines.iter().enumerate().map(point).collect(),
            sweeps: session.sweeps.len(),
            compactions: events::compactions(session),
            events: events::latest(session, &ledger, detail),
            tally,
            estimate: engine.estimate.clone().filter(|_| detail == Detail::Private),
            removed,
        }
    }
}
