//! Analytics. One thread for each process writes them to SQLite, so that no hook waits for the disk.

mod database;
mod habits;
mod history;
mod rows;

use std::{
    path::{Path, PathBuf},
    sync::{Arc, mpsc},
};

use database::{Database, Fault, PATIENCE};
pub use habits::habits;
pub use history::{History, Stamp};
use once_cell::sync::Lazy;
use parking_lot::Mutex;
use pcn_core::{
    model::session::Meter,
    policy::{Pruner, Settings},
    report::ledger::Ledger,
};
use rows::Recorded;

use crate::app::{about::About, check::Check, clock, settings::Place};

/// How many batches are kept for another try while the database cannot be written.
const MOST_WAITING: usize = 10_000;

/// A session's side of the store.
pub struct Store {
    /// Why this session's last rows could not be written. The writer sets it.
    problem: Arc<Mutex<Option<String>>>,
    /// The database that this session is being recorded in.
    open: Option<PathBuf>,
    /// Earlier calls were made while analytics were off or in another process, and are not this one's to record.
    since: f64,
    recorded: Recorded,
}

impl Default for Store {
    fn default() -> Self {
        Self { problem: Arc::default(), open: None, since: clock::now(), recorded: Recorded::default() }
    }
}

/// One write to the database.
struct Batch {
    path: PathBuf,
    session: String,
    project: String,
    name: Option<String>,
    role: Option<&'static str>,
    /// `Store::since`.
    since: i64,
    /// Recording ends with this batch.
    is_last: bool,
    /// Rows older than this are deleted.
    keep_from: f64,
    rows: Vec<rows::CallRow>,
    problem: Arc<Mutex<Option<String>>>,
}

enum Job {
    Write(Box<Batch>),
    /// Answered once every batch before it has been tried, and the file is closed.
    Flush(mpsc::Sender<()>),
}

static WRITER: Lazy<mpsc::Sender<Job>> = Lazy::new(|| {
    let (sender, jobs) = mpsc::channel();
    std::thread::spawn(move || write_all(&jobs));
    sender
});

/// The database, unless analytics are off.
pub fn path(place: &Place, settings: &Settings) -> Option<PathBuf> {
    let analytics = &settings.config.analytics;
    let chosen = Some(analytics.db_path.trim()).filter(|path| !path.is_empty());
    (analytics.enabled && settings.is_active()).then(|| place.expand(chosen.unwrap_or("pcn.sqlite"), &place.user_dir()))
}

impl Store {
    /// Hands what is new in the session to the writer. When `closing`, it waits until that is written.
    pub fn record(
        &mut self,
        (place, about): (&Place, &About),
        pruner: &Pruner,
        ledger: &Ledger,
        now: f64,
        closing: bool,
    ) {
        // The clock may have been set back.
        self.since = self.since.min(now);
        let wanted = path(place, pruner.settings());
        let send = |path, rows, is_last| {
            let _ = WRITER.send(Job::Write(Box::new(Batch {
                path,
                session: place.session_id.clone(),
                project: place.cwd.clone(),
                name: about.name.clone(),
                role: about.role(),
                since: self.since as i64,
                is_last,
                keep_from: pruner.settings().config.analytics.keeps_from(now),
                rows,
                problem: Arc::clone(&self.problem),
            })));
        };
        let was_open = self.open.is_some();
        if let Some(left) = self.open.take_if(|open| Some(&*open) != wanted.as_ref()) {
            send(left, Vec::new(), true);
        }
        if let Some(path) = wanted {
            let rows = self.recorded.take_new(pruner.session(), ledger, closing);
            if !rows.is_empty() || (closing && self.open.is_some()) {
                send(self.open.insert(path).clone(), rows, closing);
            }
        }
        if closing && (was_open || self.open.is_some()) {
            self.open = None;
            self.flush();
        }
    }

    /// Keeps the calls so far out of the database for good, because analytics were off when they were made.
    pub fn pass_over(&mut self, Meter { calls, spending, .. }: &Meter) {
        let times = [calls.last().map(|call| call.at), spending.last().map(|spent| spent.at)];
        self.since = times.into_iter().flatten().fold(self.since, |since, at| since.max(at + 1.0));
    }

    /// Another branch is about to be read from its start. The database ignores the rows that it already has.
    pub fn start_over(&mut self) {
        self.recorded = Recorded::default();
    }

    pub fn check(&self, path: Option<&Path>) -> Check {
        let finding = path.map_or(Ok("off".into()), |path| {
            let problem = self.problem().or_else(|| History::read(Some(path), "").problem);
            problem.map_or_else(|| Ok(path.display().to_string()), Err)
        });
        Check { name: "Analytics", finding }
    }

    pub fn problem(&self) -> Option<String> {
        self.problem.lock().clone()
    }

    /// Waits for the writer, because Pi may be about to exit. The wait is short if the last write failed.
    fn flush(&self) {
        let (done, wait) = mpsc::channel();
        if WRITER.send(Job::Flush(done)).is_ok() {
            let _ = wait.recv_timeout(if self.problem().is_some() { PATIENCE / 10 } else { PATIENCE + PATIENCE / 3 });
        }
    }
}

fn write_all(jobs: &mpsc::Receiver<Job>) {
    let (mut open, mut waiting) = (None::<Database>, Vec::new());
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
        if let Some(database) = open.take_if(|_| !flushes.is_empty()) {
            database.close();
        }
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
    // The full error names a temporary file, so each try would look like a new problem and give another notice.
    let cause = match fault {
        Fault::Io(error) => error.kind().to_string(),
        _ => fault.to_string(),
    };
    format!("The analytics database {} cannot be used: {cause}", path.display())
}
