//! Totals for other sessions and for projects.

use std::{
    path::Path,
    time::{Duration, SystemTime},
};

use ahash::AHashMap;
use serde::Serialize;
use ts_rs::TS;

use super::{
    database::{Database, Fault},
    describe,
};

/// Readers do not wait for writers, only for a process that is recovering or upgrading the file.
pub(super) const PATIENCE: Duration = Duration::from_millis(200);

/// When the database and its write-ahead log were last modified, and their sizes.
pub type Stamp = [Option<(SystemTime, u64)>; 2];

/// The sum over one session, one project, or all of them. Money is in US dollars.
#[derive(Clone, Debug, Default, Serialize, TS)]
pub struct Total {
    pub project: String,
    pub sessions: u32,
    pub steps: u32,
    /// The last call, in milliseconds since the epoch.
    pub at: f64,
    /// Prompt tokens of all steps.
    pub sent: f64,
    pub cost: f64,
    /// What Pi would have cost without this package, estimated. It is 0 if no model had prices.
    pub bare: f64,
}

impl Total {
    fn add(&mut self, other: &Self) {
        self.sessions += other.sessions;
        self.steps += other.steps;
        self.at = self.at.max(other.at);
        self.sent += other.sent;
        self.cost += other.cost;
        self.bare += other.bare;
    }
}

#[derive(Debug, Serialize, TS)]
pub struct PastSession {
    id: String,
    name: Option<String>,
    role: Option<String>,
    /// Separated by commas.
    models: Option<String>,
    total: Total,
}

/// Lists start with the latest.
#[derive(Debug, Default, Serialize, TS)]
pub struct History {
    pub all: Total,
    pub projects: Vec<Total>,
    pub sessions: Vec<PastSession>,
    /// Why there is no history, if it cannot be read.
    pub problem: Option<String>,
}

impl History {
    /// Everything in the database but the session `except`. There is no `path` while analytics are off.
    pub fn read(path: Option<&Path>, except: &str) -> Self {
        let none = |problem: String| Self { problem: Some(problem), ..Self::default() };
        let Some(path) = path else { return none("Analytics are off.".into()) };
        let mut history = match sessions(path, except) {
            Ok(sessions) => Self { sessions, ..Self::default() },
            Err(fault) => return none(describe(path, &fault)),
        };
        let mut places = AHashMap::new();
        for PastSession { total, .. } in &history.sessions {
            history.all.add(total);
            let place = *places.entry(&total.project).or_insert(history.projects.len());
            match history.projects.get_mut(place) {
                Some(project) => project.add(total),
                None => history.projects.push(total.clone()),
            }
        }
        history
    }

    /// A value that changes when any process writes to the database, and costs far less than reading it.
    pub fn stamp(path: &Path) -> Stamp {
        ["", "-wal"].map(|suffix| {
            let mut name = path.as_os_str().to_owned();
            name.push(suffix);
            let file = std::fs::metadata(name).ok()?;
            Some((file.modified().ok()?, file.len()))
        })
    }
}

fn sessions(path: &Path, except: &str) -> Result<Vec<PastSession>, Fault> {
    let Some(Database { connection, .. }) = Database::read(path, PATIENCE)? else { return Ok(Vec::new()) };
    let mut query = connection.prepare(
        "SELECT id, name, role, group_concat(DISTINCT nullif(model, '')), project, \
                sum(kind = 'step'), max(at), total(view_tokens), sum(cost), sum(bare_cost) \
         FROM calls JOIN sessions ON id = session WHERE session != ? GROUP BY session ORDER BY max(at) DESC",
    )?;
    let sessions = query.query_map([except], |row| {
        let (id, name, role, models, project, steps, at, sent, cost, bare) = row.try_into()?;
        Ok(PastSession { id, name, role, models, total: Total { project, sessions: 1, steps, at, sent, cost, bare } })
    })?;
    Ok(sessions.collect::<Result<_, _>>()?)
}
