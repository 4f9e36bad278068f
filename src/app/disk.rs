//! Reading and writing small files.

use std::{
    fs,
    io::{self, Write},
    path::Path,
};

use pcn_core::{model::transcript::LARGEST_TEXT, policy::recall::OnDisk};

use crate::app::error::{Error, Result};

/// The text of a settings file, in whatever encoding its byte order mark states. None if there is no such file.
pub fn read_text(path: &Path) -> Result<Option<String>> {
    match fs::read(path) {
        Ok(bytes) => Ok(Some(encoding_rs::UTF_8.decode(&bytes).0.into_owned())),
        Err(cause) if matches!(cause.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => Ok(None),
        Err(cause) => Err(Error::io(path)(cause)),
    }
}

/// Replaces `path` in one step with a file that only its owner can read, creating its folder if need be.
pub fn write_private(path: &Path, content: &[u8]) -> Result<()> {
    let write = || {
        let folder = path.parent().unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        let mut file = tempfile::Builder::new().prefix(".pcn-").suffix(".tmp").tempfile_in(folder)?;
        file.write_all(content)?;
        file.persist(path)?;
        Ok(())
    };
    write().map_err(Error::io(path))
}

/// The same for a file that the user may have set up: it keeps its permissions, and a link to it stays a link.
pub fn write_settings(path: &Path, content: &[u8]) -> Result<()> {
    let Ok(real) = fs::canonicalize(path) else { return write_private(path, content) };
    let permissions = fs::metadata(&real).map_err(Error::io(path))?.permissions();
    write_private(&real, content)?;
    fs::set_permissions(&real, permissions).map_err(Error::io(path))
}

/// Removes a file, if it is there.
pub fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(cause) if cause.kind() != io::ErrorKind::NotFound => Err(Error::io(path)(cause)),
        _ => Ok(()),
    }
}

/// The same as `project_file`, but a file that was not modified after `time` is not read.
pub fn project_file_if_newer(path: &str, time: f64) -> OnDisk {
    let modified = fs::metadata(path).and_then(|found| found.modified()).ok();
    let modified = modified.and_then(|modified| modified.duration_since(std::time::UNIX_EPOCH).ok());
    if modified.is_some_and(|modified| modified.as_millis() as f64 <= time) {
        OnDisk::Unknown
    } else {
        project_file(path)
    }
}

/// A file of the user's project as it is now, to hold a recalled copy against.
pub fn project_file(path: &str) -> OnDisk {
    match fs::metadata(path) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => OnDisk::Missing,
        // Reading a pipe or a device could wait for ever.
        Ok(found) if found.is_file() && found.len() <= LARGEST_TEXT as u64 => {
            read_text(Path::new(path)).ok().flatten().map_or(OnDisk::Unknown, OnDisk::Text)
        }
        _ => OnDisk::Unknown,
    }
}
