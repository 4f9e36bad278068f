//! The SQLite file. Several Pi processes share it. This is a stored format: see `docs/dashboard.md`.

use std::{
    fs, io,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use rusqlite::{Connection, ErrorCode, OpenFlags, TransactionBehavior, params_from_iter};

use super::{Batch, rows::Insert};

const FORMAT: i32 = 1;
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
    /// Opens a file that exists. It changes nothing.
    pub fn open(path: &Path, patience: Duration) -> Result<Self, Fault> {
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags(path, flags)?;
        connection.busy_timeout(patience)?;
        Ok(Self { path: path.to_owned(), connection, expired_to: 0.0 })
    }

    /// Opens the file for writing. A new one is its owner's alone, since it names their projects.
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
        has_tables(&database.connection)?;
        database.enter_wal()?;
        database.connection.pragma_update(None, "synchronous", "NORMAL")?;
        Ok(database)
    }

    /// SQLite does not wait for the lock that this needs, and processes that start together all want it.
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

    /// All of the batch or none of it.
    pub fn write(&mut self, batch: &Batch) -> Result<(), Fault> {
        const HOUR: f64 = 3_600_000.0;
        let transaction = self.connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        if !has_tables(&transaction)? {
            transaction.execute_batch(include_str!("schema.sql"))?;
            transaction.pragma_update(None, "application_id", APPLICATION)?;
            transaction.pragma_update(None, "user_version", FORMAT)?;
        }
        transaction.execute("INSERT OR IGNORE INTO sessions VALUES (?, ?)", [&batch.session, &batch.project])?;
        for Insert { table, values } in &batch.rows {
            let insert = format!("INSERT OR IGNORE INTO {table} VALUES ({})", vec!["?"; values.len()].join(","));
            transaction.prepare_cached(&insert)?.execute(params_from_iter(values))?;
        }
        for table in ["calls", "removals"] {
            transaction.execute(&format!("DELETE FROM {table} WHERE at < ?"), [batch.keep_from])?;
        }
        // This one reads every row, so it is done seldom.
        if batch.keep_from > self.expired_to + HOUR {
            transaction.execute("DELETE FROM sessions WHERE id NOT IN (SELECT session FROM calls)", [])?;
            self.expired_to = batch.keep_from;
        }
        Ok(transaction.commit()?)
    }
}

/// False for an empty database. Anything but that or today's format is left alone.
pub fn has_tables(connection: &Connection) -> Result<bool, Fault> {
    let query = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema) \
                 FROM pragma_application_id, pragma_user_version";
    match connection.query_row(query, [], |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?)))? {
        (0, 0, 0) => Ok(false),
        (APPLICATION, FORMAT, _) => Ok(true),
        (APPLICATION, format, _) if format > FORMAT => Err(Fault::Newer(format)),
        _ => Err(Fault::Foreign),
    }
}
