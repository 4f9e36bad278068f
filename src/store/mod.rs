//! Analytics. One thread for each process writes them to SQLite, so that no hook waits for the disk.

mod database;
mod history;
mod rows;

use std::{
    path::{Path, PathBuf},
    sync::{Arc, mpsc},
};

use database::{Database, Fault, PATIENCE};
pub use history::History;
use once_cell::sync::Lazy;
use parking_lot::Mutex;
pub use rows::Recorded;

use crate::engine::Engine;

const DAY: f64 = 86_400_000.0;
/// Batches kept for another try while the database cannot be written. Resuming a session brings back the rest.
const MOST_WAITING: usize = 10_000;

/// A session's side of the store.
#[derive(Default)]
pub struct Store {
    /// Why its last rows are not written. The writer sets it.
    problem: Arc<Mutex<Option<String>>>,
    has_sent: bool,
}

struct Batch {
    path: PathBuf,
    session: String,
    project: String,
    /// Older rows are deleted.
    keep_from: f64,
    rows: Vec<rows::Row>,
    problem: Arc<Mutex<Option<String>>>,
}

enum Job {
    Write(Batch),
    /// Answered once everything before it has been tried.
    Flush(mpsc::Sender<()>),
}

static WRITER: Lazy<mpsc::Sender<Job>> = Lazy::new(|| {
    let (sender, jobs) = mpsc::channel();
    std::thread::spawn(move || write_all(&jobs));
    sender
});

/// The database, unless analytics are off.
pub fn path(engine: &Engine) -> Option<PathBuf> {
    let (analytics, folder) = (&engine.settings.config.analytics, engine.place.user_dir());
    let chosen = Some(analytics.db_path.trim()).filter(|path| !path.is_empty());
    (analytics.enabled && engine.settings.is_active())
        .then(|| engine.place.expand(chosen.unwrap_or("pcn.sqlite"), &folder))
}

/// Hands what is new in the session to the writer.
pub fn record(engine: &mut Engine, now: f64, closing: bool) {
    let Some(path) = path(engine) else { return };
    let rows = rows::take(engine, closing);
    if rows.is_empty() {
        return;
    }
    let (days, store) = (engine.settings.config.analytics.retention_days, &mut engine.observer.store);
    let batch = Batch {
        path,
        session: engine.place.session_id.clone(),
        project: engine.place.cwd.clone(),
        keep_from: if days > 0 { now - days as f64 * DAY } else { 0.0 },
        rows,
        problem: Arc::clone(&store.problem),
    };
    store.has_sent |= WRITER.send(Job::Write(batch)).is_ok();
}

impl Store {
    pub fn problem(&self) -> Option<String> {
        self.problem.lock().clone()
    }

    /// Waits for the writer, because Pi may be about to exit. A database that is known to fail gets only a moment.
    pub fn flush(&self) {
        let (done, wait) = mpsc::channel();
        if self.has_sent && WRITER.send(Job::Flush(done)).is_ok() {
            let _ = wait.recv_timeout(if self.problem().is_some() { PATIENCE / 10 } else { PATIENCE + PATIENCE / 3 });
        }
    }
}

fn write_all(jobs: &mpsc::Receiver<Job>) {
    let (mut open, mut waiting) = (None, Vec::new());
    while let Ok(first) = jobs.recv() {
        let mut flushes = Vec::new();
        for job in std::iter::once(first).chain(jobs.try_iter()) {
            match job {
                Job::Write(batch) => waiting.push(batch),
                Job::Flush(done) => flushes.push(done),
            }
        }
        waiting.truncate(MOST_WAITING);
        // A file that has failed is not tried again in this round: each try may wait for a lock.
        let mut failed: Option<(PathBuf, String)> = None;
        waiting.retain(|batch| {
            let known = failed.clone().filter(|(path, _)| *path == batch.path).map(|(_, problem)| problem);
            let problem = known.or_else(|| write(&mut open, batch).err().map(|fault| describe(&batch.path, &fault)));
            batch.problem.lock().clone_from(&problem);
            failed = problem.map(|problem| (batch.path.clone(), problem));
            failed.is_some()
        });
        for done in flushes {
            let _ = done.send(());
        }
    }
}

/// After a fault the file is opened afresh, since the user may have moved it away.
fn write(open: &mut Option<Database>, batch: &Batch) -> Result<(), Fault> {
    let kept = open.take().filter(|database| database.path == batch.path && batch.path.exists());
    let mut database = kept.map_or_else(|| Database::create(&batch.path), Ok)?;
    database.write(batch)?;
    *open = Some(database);
    Ok(())
}

fn describe(path: &Path, fault: &Fault) -> String {
    // The name of a temporary file would make each try a new message.
    let cause = match fault {
        Fault::Io(error) => error.kind().to_string(),
        _ => fault.to_string(),
    };
    format!("The analytics database {} cannot be used: {cause}", path.display())
}
