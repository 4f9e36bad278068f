//! Finding session files, putting them in order of time, and reading them.

use std::{
    borrow::Cow,
    collections::BinaryHeap,
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
};

use flate2::read::MultiGzDecoder;
use pcn_core::report::{estimate::screen, replay::Recording};
use walkdir::{DirEntry, WalkDir};

const LARGEST_FILE_MB: u64 = 256;
/// Enough for a file's header.
const START_BYTES: u64 = 8192;
/// How many paths are held at a time.
pub const BATCH: usize = 8192;

type Stopped<'a> = &'a (dyn Fn() -> bool + Sync);

/// A folder that cannot be read is among them, so that the user hears of it.
pub fn find(source: &Path, stopped: Stopped) -> impl Iterator<Item = PathBuf> {
    WalkDir::new(source).into_iter().take_while(move |_| !stopped()).filter_map(move |found| match found {
        Ok(found) => may_be_a_session(&found).then(|| found.into_path()),
        // Pi makes its folder only with the first session.
        Err(error) => source.exists().then(|| error.path().unwrap_or(source).to_owned()),
    })
}

/// The folder is walked again for each `batch` of files, so that memory does not grow with their number.
pub fn oldest_first(source: &Path, batch: usize, stopped: Stopped) -> impl Iterator<Item = PathBuf> {
    let after = move |last: Option<&(u64, PathBuf)>| {
        let mut oldest = BinaryHeap::new();
        for file in find(source, stopped).map(|path| (began(&path), path)).filter(|file| Some(file) > last) {
            oldest.push(file);
            if oldest.len() > batch {
                oldest.pop();
            }
        }
        oldest.into_sorted_vec()
    };
    let batches =
        std::iter::successors(Some(after(None)), move |done| (done.len() == batch).then(|| after(done.last())));
    batches.flatten().map(|(_, path)| path)
}

/// What a file holds, or why it is skipped.
pub fn read(path: &Path) -> Result<Recording, String> {
    let (most, too_large) = (LARGEST_FILE_MB << 20, || Err(format!("larger than {LARGEST_FILE_MB} MB")));
    if path.metadata().is_ok_and(|file| file.len() > most) {
        return too_large();
    }
    let bytes = start_of(path, most + 1).map_err(|error| format!("cannot be read ({})", error.kind()))?;
    if bytes.len() as u64 > most { too_large() } else { screen(&decode(&bytes)) }
}

fn may_be_a_session(found: &DirEntry) -> bool {
    let name = found.file_name().to_string_lossy().to_lowercase();
    // Reading a pipe or a device could wait for ever.
    (found.depth() == 0 || name.ends_with(".jsonl") || name.ends_with(".jsonl.gz")) && found.path().is_file()
}

fn began(path: &Path) -> u64 {
    start_of(path, START_BYTES).map_or(0, |start| Recording::began(&decode(&start)) as u64)
}

/// At most this many bytes of it, unpacked.
fn start_of(path: &Path, most: u64) -> io::Result<Vec<u8>> {
    let (file, mut bytes) = (File::open(path)?, Vec::new());
    let is_packed = path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("gz"));
    let reader: Box<dyn Read> = if is_packed { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) };
    reader.take(most).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_file_comes_once_and_in_order_of_time_however_many_batches_it_takes() {
        let folder = tempfile::tempdir().unwrap();
        for (name, day) in [("a", 5), ("b", 2), ("c", 2), ("d", 2), ("e", 1), ("f", 4)] {
            let header = format!(r#"{{"type":"session","timestamp":"2026-01-0{day}T00:00:00.000Z"}}"#);
            std::fs::write(folder.path().join(format!("{name}.jsonl")), header).unwrap();
        }
        for batch in [1, 2, 4, BATCH] {
            let files = oldest_first(folder.path(), batch, &|| false);
            let names: String = files.map(|path| path.file_stem().unwrap().to_string_lossy().into_owned()).collect();
            assert_eq!(names, "ebcdfa");
        }
    }
}
