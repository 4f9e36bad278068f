//! The data that the server gives a tab: the stream of one session's events, and its removed items on request.

use std::{
    cell::LazyCell,
    fs::File,
    io::{self, BufRead, BufReader},
    path::PathBuf,
    time::{Duration, Instant},
};

use ahash::AHashMap;
use pcn_core::{
    error::{Refusal, Result},
    model::entry::Entry,
    policy::recall::Recall,
    report::{
        Detail,
        removed::{self, Contents, Reader, Selection},
    },
};
use serde::Deserialize;
use serde_json::Value;

use super::{
    board::{self, Shared},
    http::Stream,
    snapshot::{RemovedRows, Snapshot},
};
use crate::app::{
    clock,
    engine::Engine,
    store::{History, Stamp},
};

/// How often an idle stream writes, and looks for other processes' changes to the history.
const HEARTBEAT: Duration = Duration::from_secs(2);

/// Follows the session `wanted` until `is_stopped`. It sends only the latest state, so nothing piles up for a slow tab.
pub fn follow(mut stream: Stream, wanted: &str, is_stopped: impl Fn() -> bool) -> io::Result<()> {
    let (mut seen, mut history) = (0, HistoryFeed::default());
    loop {
        let version = board::wait(seen, HEARTBEAT);
        let changed = std::mem::replace(&mut seen, version) != version;
        if is_stopped() {
            stream.send("stopped", &board::off())?;
            return stream.end();
        }
        match (board::find(wanted), changed) {
            (Some(shared), true) => {
                let (sessions, engine) = (board::sessions(), shared.lock());
                let snapshot = Snapshot { sessions, ..Snapshot::of(&engine, Detail::Private, clock::now()) };
                let source = (engine.database(), snapshot.identity.id.clone());
                drop(engine);
                stream.send("snapshot", &snapshot)?;
                history.turn_to(source);
            }
            // A reload takes a session away for a moment, so it has only ended if it is still gone a heartbeat later.
            (None, false) => stream.send("ended", &board::off().filter(|_| wanted.is_empty()))?,
            _ => stream.beat()?,
        }
        if let Some(history) = history.if_changed() {
            stream.send("history", &history)?;
        }
    }
}

/// The database, unless analytics are off, and the session that the history leaves out.
type Source = (Option<PathBuf>, String);

#[derive(Default)]
struct HistoryFeed {
    source: Option<Source>,
    /// When the history was last read, and the database's stamp at that time.
    read: Option<(Instant, Option<Stamp>)>,
}

impl HistoryFeed {
    fn turn_to(&mut self, source: Source) {
        if self.source.as_ref() != Some(&source) {
            *self = Self { source: Some(source), read: None };
        }
    }

    fn if_changed(&mut self) -> Option<History> {
        let (database, except) = self.source.as_ref()?;
        let stamp = database.as_deref().map(History::stamp);
        if self.read.is_some_and(|(at, known)| known == stamp || at.elapsed() < HEARTBEAT) {
            return None;
        }
        self.read = Some((Instant::now(), stamp));
        Some(History::read(database.as_deref(), except))
    }
}

fn session(wanted: &str) -> Result<Shared> {
    board::find(wanted).ok_or_else(|| Refusal("This session is no longer open in Pi.".into()))
}

pub fn search(wanted: &str, filter: String) -> Result<RemovedRows> {
    let selection = Selection { filter, by_size: false };
    with_recall(wanted, |_, recall| Ok(removed::listing(recall, &selection, clock::now()).into()))
}

pub fn open(wanted: &str, reference: &str) -> Result<Contents> {
    with_recall(wanted, |engine, recall| removed::contents(recall, engine.inventory(), reference, Reader::Page))
}

/// The engine does not keep compacted text, and the server's threads cannot ask Pi for it, so they read Pi's file.
fn with_recall<T>(wanted: &str, work: impl FnOnce(&Engine, &Recall) -> Result<T>) -> Result<T> {
    let shared = session(wanted)?;
    let engine = shared.lock();
    let lines = LazyCell::new(|| engine.about().file.as_deref().and_then(lines_by_id).unwrap_or_default());
    let fetch = |id: &str| Some(Entry::read(&&serde_json::from_str::<Value>(lines.get(id)?).ok()?));
    work(&engine, &engine.recall(&fetch))
}

/// The entries of a session file, not yet parsed.
fn lines_by_id(file: &str) -> Option<AHashMap<String, String>> {
    #[derive(Deserialize)]
    struct Head {
        id: String,
    }
    let lines = BufReader::new(File::open(file).ok()?).lines().map_while(io::Result::ok);
    Some(lines.filter_map(|line| Some((serde_json::from_str::<Head>(&line).ok()?.id, line))).collect())
}
