//! Makes git ignore the captures, without hiding any of the user's own files in the same folder.

use std::{
    fs,
    io::Write,
    path::Path,
    process::{Command, Output},
};

use crate::app::{
    disk,
    error::{Error, Result},
};

const PATTERN: &str = "*.pcn-????????.*";
const SAMPLE: &str = "2000-01-01T00-00-00-000Z.pcn-00000000.json";

pub fn ignore_captures(folder: &Path) -> Result<()> {
    let rule = format!("# Requests saved by /ctx save. They hold whole conversations.\n{PATTERN}\n");
    let (file, ours) = (folder.join(".gitignore"), format!("{rule}/.gitignore\n"));
    if fs::symlink_metadata(&file).is_err() {
        return disk::write_private(&file, ours.as_bytes());
    }
    if (file.is_file() && fs::read(&file).is_ok_and(|found| found == ours.as_bytes())) || !would_commit(folder) {
        return Ok(());
    }
    // The `.gitignore` is the user's, so the rule goes into the repository's private list.
    if let Some(found) = git(folder, &["rev-parse", "--git-path", "info/exclude"]) {
        let exclude = folder.join(String::from_utf8_lossy(&found.stdout).trim_end());
        let append = || {
            fs::create_dir_all(exclude.parent().unwrap_or(folder))?;
            write!(fs::OpenOptions::new().create(true).append(true).open(&exclude)?, "\n{rule}")
        };
        if !disk::read_text(&exclude)?.is_some_and(|text| text.contains(PATTERN)) {
            append().map_err(Error::io(&exclude))?;
        }
    }
    if would_commit(folder) {
        return Err(Error::Refused(format!("git would commit the captures. End {} with {PATTERN}", file.display())));
    }
    Ok(())
}

/// Outside a repository git exits with 128, and there is nothing to commit to.
fn would_commit(folder: &Path) -> bool {
    git(folder, &["check-ignore", "--quiet", "--no-index", SAMPLE]).is_some_and(|found| found.status.code() == Some(1))
}

fn git(folder: &Path, arguments: &[&str]) -> Option<Output> {
    Command::new("git").arg("-C").arg(folder).args(arguments).output().ok()
}
