//! The `ctx/` folder, which may also hold the user's own files and those of other running Pis.
//!
//! Each file of ours has its writer's id in its name, and a writer holds a lock for as long as it lives.

use std::{
    collections::VecDeque,
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
    time::{Duration, UNIX_EPOCH},
};

use once_cell::sync::Lazy;
use regex::Regex;

use super::git;
use crate::app::{
    disk,
    error::{Error, Result},
};

/// The most bytes of captures that one session keeps. Past this, its oldest are deleted.
pub const MOST_BYTES: u64 = 500_000_000;

/// The name of a capture, a lock file or a half-written file. The group that matches is its writer's id.
static OURS: Lazy<Regex> = Lazy::new(|| {
    let capture = r"[0-9]{4}(?:-[0-9]{2}){2}T(?:[0-9]{2}-){3}[0-9]{3}Z\.pcn-([0-9a-f]{8})\.json";
    Regex::new(&format!(r"^(?:{capture}|\.pcn-([0-9a-f]{{8}})\.(?:lock|tmp))$")).expect("a valid pattern")
});

pub struct Folder {
    pub path: PathBuf,
    writer: String,
    lock: Option<File>,
    most_bytes: u64,
    /// This writer's captures with their sizes, oldest first.
    written: VecDeque<(PathBuf, u64)>,
    last_at: u64,
    failing: bool,
}

impl Folder {
    pub fn open(path: PathBuf, most_bytes: u64) -> Result<Self> {
        let id = getrandom::u32().map_err(|cause| Error::Refused(cause.to_string()))?;
        let writer = format!("{id:08x}");
        let mut folder =
            Self { path, writer, lock: None, most_bytes, written: VecDeque::new(), last_at: 0, failing: false };
        folder.prepare()?;
        Ok(folder)
    }

    fn lock_path(&self, writer: &str) -> PathBuf {
        self.path.join(format!(".pcn-{writer}.lock"))
    }

    /// Runs before each write, since the user may delete or replace the folder at any time.
    fn prepare(&mut self) -> Result<()> {
        match fs::symlink_metadata(&self.path) {
            Ok(found) if found.is_dir() => {}
            Ok(found) => {
                let what = if found.is_symlink() { "a symbolic link" } else { "a file" };
                return Err(Error::Refused(format!("{} is {what}, not a folder", self.path.display())));
            }
            Err(_) => create_private(&self.path).map_err(Error::io(&self.path))?,
        }
        git::ignore_captures(&self.path)?;
        let path = self.lock_path(&self.writer);
        if self.lock.is_none() || !path.exists() {
            let lock = File::create(path).map_err(Error::io(&self.path))?;
            // Where locks are not supported, `is_running` fails in the other Pis too, so they leave our files alone.
            lock.lock().ok();
            self.lock = Some(lock);
        }
        Ok(())
    }

    fn is_running(&self, writer: &str) -> bool {
        match File::open(self.lock_path(writer)) {
            Ok(lock) => lock.try_lock_shared().is_err(),
            Err(cause) => cause.kind() != io::ErrorKind::NotFound,
        }
    }

    /// Deletes the files of writers that have ended.
    pub fn clear(&self) -> Result<()> {
        let mut outcome = Ok(());
        for entry in fs::read_dir(&self.path).map_err(Error::io(&self.path))?.flatten() {
            let name = entry.file_name();
            let Some((_, [writer])) = name.to_str().and_then(|name| Some(OURS.captures(name)?.extract())) else {
                continue;
            };
            if entry.file_type().is_ok_and(|kind| kind.is_file()) && !self.is_running(writer) {
                outcome = outcome.and(disk::remove(&entry.path()));
            }
        }
        outcome
    }

    /// Saves a request that was sent at the time `at`. Of several failures in a row, only the first gives a warning.
    pub fn save(&mut self, json: &[u8], at: u64) -> Option<String> {
        let failure = self.write(json, at).err();
        let known = std::mem::replace(&mut self.failing, failure.is_some());
        failure.filter(|_| !known).map(|error| format!("A request was not saved: {error}. The conversation goes on."))
    }

    fn write(&mut self, json: &[u8], at: u64) -> Result<()> {
        self.prepare()?;
        self.make_room(json.len() as u64)?;
        // Names keep their order within one millisecond, and when the clock goes back.
        self.last_at = at.max(self.last_at + 1);
        let time = humantime::format_rfc3339_millis(UNIX_EPOCH + Duration::from_millis(self.last_at));
        let mark = format!(".pcn-{}", self.writer);
        let path = self.path.join(format!("{}{mark}.json", time.to_string().replace([':', '.'], "-")));
        let write = || {
            let mut file =
                tempfile::Builder::new().prefix(&mark).rand_bytes(0).suffix(".tmp").tempfile_in(&self.path)?;
            file.as_file_mut().write_all(json)?;
            file.persist(&path)?;
            Ok(())
        };
        write().map_err(Error::io(&self.path))?;
        self.written.push_back((path, json.len() as u64));
        Ok(())
    }

    fn make_room(&mut self, bytes: u64) -> Result<()> {
        let mut total = bytes + self.written.iter().map(|(_, size)| size).sum::<u64>();
        while let Some((path, size)) = self.written.pop_front_if(|_| total > self.most_bytes) {
            disk::remove(&path)?;
            total -= size;
        }
        Ok(())
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        if self.lock.take().is_some() {
            // If this fails the file is no longer locked, so the next `clear` deletes it.
            disk::remove(&self.lock_path(&self.writer)).ok();
        }
    }
}

fn create_private(path: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn captures(folder: &Folder) -> Vec<String> {
        let mut paths: Vec<PathBuf> = fs::read_dir(&folder.path).unwrap().map(|entry| entry.unwrap().path()).collect();
        paths.retain(|path| path.extension().is_some_and(|extension| extension == "json"));
        paths.sort();
        paths.iter().map(|path| fs::read_to_string(path).unwrap()).collect()
    }

    #[test]
    fn names_keep_their_order_whatever_the_clock_does() {
        let scratch = tempfile::tempdir().unwrap();
        let mut folder = Folder::open(scratch.path().join("ctx"), MOST_BYTES).unwrap();
        for (json, at) in [("1", 5000), ("2", 5000), ("3", 100), ("4", 9000)] {
            assert_eq!(folder.save(json.as_bytes(), at), None);
        }
        assert_eq!(captures(&folder), ["1", "2", "3", "4"]);
    }

    #[test]
    fn the_oldest_captures_go_at_the_cap_and_the_newest_always_stays() {
        let scratch = tempfile::tempdir().unwrap();
        let mut folder = Folder::open(scratch.path().join("ctx"), 10).unwrap();
        for json in ["1111", "2222", "3333"] {
            folder.save(json.as_bytes(), 0);
        }
        assert_eq!(captures(&folder), ["2222", "3333"]);
        folder.save(b"444444444444", 0);
        assert_eq!(captures(&folder), ["444444444444"]);
    }
}
