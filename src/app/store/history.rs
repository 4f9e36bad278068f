//! Totals for earlier sessions and for projects.

use std::{path::Path, time::Duration};

use serde::Serialize;
use ts_rs::TS;

use super::{
    database::{Database, Fault, has_tables},
    describe,
};

const MOST_ROWS: usize = 50;
/// Readers do not wait for writers, only for a process that is recovering the file.
const PATIENCE: Duration = Duration::from_millis(200);

#[derive(Clone, Debug, Default, Serialize, TS)]
pub struct Total {
    pub project: String,
    pub sessions: u32,
    pub steps: u32,
    /// The last call, in milliseconds since the epoch.
    pub at: f64,
    pub cost: f64,
    pub bare: f64,
}

impl Total {
    fn add(&mut self, other: &Self) {
        self.sessions += other.sessions;
        self.steps += other.steps;
        self.at = self.at.max(other.at);
        self.cost += other.cost;
        self.bare += other.bare;
    }
}

/// Lists start with the latest.
#[derive(Debug, Default, Serialize, TS)]
pub struct History {
    pub all: Total,
    pub projects: Vec<Total>,
    pub sessions: Vec<Total>,
    /// Why there is none.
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
        for session in &history.sessions {
            history.all.add(session);
            match history.projects.iter_mut().find(|total| total.project == session.project) {
                Some(total) => total.add(session),
                None => history.projects.push(session.clone()),
            }
        }
        history.sessions.truncate(MOST_ROWS);
        history.projects.truncate(MOST_ROWS);
        history
    }
}

fn sessions(path: &Path, except: &str) -> Result<Vec<Total>, Fault> {
    if !path.exists() {
        return Ok(Vec::new());
    }
    let Database { connection, .. } = Database::open(path, PATIENCE)?;
    if !has_tables(&connection)? {
        return Ok(Vec::new());
    }
    let mut query = connection.prepare(
        "SELECT project, sum(kind = 'step'), max(at), sum(cost), sum(bare_cost) \
         FROM calls JOIN sessions ON id = session WHERE session != ? GROUP BY session ORDER BY max(at) DESC",
    )?;
    let totals = query.query_map([except], |row| {
        let (project, steps, at, cost, bare) = row.try_into()?;
        Ok(Total { project, sessions: 1, steps, at, cost, bare })
    })?;
    Ok(totals.collect::<Result<_, _>>()?)
}
