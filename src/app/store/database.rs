//! The SQLite file. Several Pi processes share it. This is a stored format: see `docs/dashboard.md`.

use std::{
    fs, io,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use rusqlite::{Connection, ErrorCode, OpenFlags, Transaction, TransactionBehavior, params};

use super::{Batch, rows::CallRow};

const FORMAT: i32 = 2;
/// The format of a file that has no tables yet.
const EMPTY: i32 = 0;
/// "pcn1", so that another program's database is never taken for ours.
const APPLICATION: i32 = 0x7063_6e31;
/// How long a write waits for other processes.
pub const PATIENCE: Duration = Duration::from_secs(3);

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("{0}")]
    Io(#[from] io::Error),
    #[error("{0}")]
    Sqlite(#[from] rusqlite::Error),
    #[error("it was written by a newer version of this package (format {0})")]
    Newer(i32),
    #[error("it is another program's database")]
    Foreign,
}

pub struct Database {
    pub path: PathBuf,
    pub connection: Connection,
    /// Rows before this time have been deleted.
    expired_to: f64,
}

impl Database {
    fn open(path: &Path, patience: Duration) -> Result<Self, Fault> {
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags(path, flags)?;
        connection.busy_timeout(patience)?;
        Ok(Self { path: path.to_owned(), connection, expired_to: 0.0 })
    }

    /// Opens the file for queries, and upgrades an older format. None if nothing has been recorded yet.
    pub fn read(path: &Path, patience: Duration) -> Result<Option<Self>, Fault> {
        let Some(mut database) = path.exists().then(|| Self::open(path, patience)).transpose()? else {
            return Ok(None);
        };
        match format(&database.connection)? {
            EMPTY => return Ok(None),
            FORMAT => {}
            _ => begin(&mut database.connection)?.commit()?,
        }
        Ok(Some(database))
    }

    /// Opens the file for writing. A new one is readable by its owner only, since it names their projects.
    pub fn create(path: &Path) -> Result<Self, Fault> {
        if !path.exists() {
            let folder = path.parent().unwrap_or(Path::new("."));
            fs::create_dir_all(folder)?;
            match tempfile::NamedTempFile::new_in(folder)?.into_temp_path().persist_noclobber(path) {
                Err(failed) if failed.error.kind() != io::ErrorKind::AlreadyExists => return Err(failed.error.into()),
                _ => {}
            }
        }
        let database = Self::open(path, PATIENCE)?;
        format(&database.connection)?;
        database.enter_wal()?;
        database.connection.pragma_update(None, "synchronous", "NORMAL")?;
        Ok(database)
    }

    /// Switching to WAL mode ignores the busy timeout, so it is retried here: Pis that start together all want its lock.
    fn enter_wal(&self) -> rusqlite::Result<()> {
        let started = Instant::now();
        loop {
            match self.connection.pragma_update(None, "journal_mode", "WAL") {
                Err(error)
                    if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) && started.elapsed() < PATIENCE =>
                {
                    std::thread::sleep(Duration::from_millis(10));
                }
                result => return result,
            }
        }
    }

    /// Writes all of the batch or none of it.
    pub fn write(&mut self, batch: &Batch) -> Result<(), Fault> {
        const HOUR: f64 = 3_600_000.0;
        let transaction = begin(&mut self.connection)?;
        // A value that an earlier Pi left behind is kept, so the calls that its crash lost are written now.
        let since: i64 = transaction.query_row(
            "INSERT INTO sessions VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE \
             SET name = ?3, recording_since = min(coalesce(recording_since, ?5), ?5) RETURNING recording_since",
            params![batch.session, batch.project, batch.name, batch.role, batch.since],
            |row| row.get(0),
        )?;
        for row in batch.rows.iter().filter(|row| row.at >= since) {
            let CallRow { entry, at, kind, model, cost, bare_cost, view_tokens, tools } = row;
            let mut insert =
                transaction.prepare_cached("INSERT OR IGNORE INTO calls VALUES (?, ?, ?, ?, ?, ?, ?, ?)")?;
            let added = insert.execute(params![entry, at, kind, batch.session, model, cost, bare_cost, view_tokens])?;
            // A step that a fork or another branch repeats counts once.
            for (name, calls) in tools.iter().filter(|_| added > 0) {
                let mut count = transaction.prepare_cached(
                    "INSERT INTO tools VALUES (?1, ?2, ?3, 1, ?4, iif(?4, ?3, NULL)) ON CONFLICT DO UPDATE \
                     SET steps = steps + 1, calls = calls + ?4, used_at = iif(?4, ?3, used_at)",
                )?;
                count.execute(params![name, batch.session, at, calls])?;
            }
        }
        if batch.is_last {
            transaction.execute("UPDATE sessions SET recording_since = NULL WHERE id = ?", [&batch.session])?;
        }
        transaction.execute("DELETE FROM calls WHERE at < ?", [batch.keep_from])?;
        // Finding the sessions that have no calls left reads every row, so it is done once an hour.
        if batch.keep_from > self.expired_to + HOUR {
            transaction.execute("DELETE FROM sessions WHERE id NOT IN (SELECT session FROM calls)", [])?;
            transaction.execute("DELETE FROM tools WHERE session NOT IN (SELECT id FROM sessions)", [])?;
            self.expired_to = batch.keep_from;
        }
        Ok(transaction.commit()?)
    }

    /// Moves the write-ahead log into the main file first, so that a copy of that file alone holds everything.
    pub fn close(self) {
        let _ = self.connection.query_row("PRAGMA wal_checkpoint(PASSIVE)", [], |_| Ok(()));
    }
}

/// Starts a write, in which the tables exist and have today's format.
fn begin(connection: &mut Connection) -> Result<Transaction<'_>, Fault> {
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let script = match format(&transaction)? {
        FORMAT => return Ok(transaction),
        EMPTY => include_str!("schema.sql"),
        _ => include_str!("upgrade-1.sql"),
    };
    transaction.execute_batch(script)?;
    transaction.execute_batch(include_str!("tools.sql"))?;
    transaction.pragma_update(None, "application_id", APPLICATION)?;
    transaction.pragma_update(None, "user_version", FORMAT)?;
    Ok(transaction)
}

/// The file's `user_version`. It is an error if the file is not ours, or is newer than this code.
fn format(connection: &Connection) -> Result<i32, Fault> {
    let query = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema) \
                 FROM pragma_application_id, pragma_user_version";
    match connection.query_row(query, [], |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?)))? {
        (0, 0, 0) => Ok(EMPTY),
        (APPLICATION, format @ 1..=FORMAT, _) => Ok(format),
        (APPLICATION, format, _) if format > FORMAT => Err(Fault::Newer(format)),
        _ => Err(Fault::Foreign),
    }
}
