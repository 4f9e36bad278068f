//! Replaying a folder of session files, on threads of its own. The files are only read.

use std::{
    fs::File,
    io::{self, Read},
    panic::{AssertUnwindSafe, catch_unwind},
    path::{Path, PathBuf},
    sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    thread,
};

use flate2::read::MultiGzDecoder;
use parking_lot::Mutex;
use pcn_core::{
    model::catalogue::{Model, ModelName},
    policy::Settings,
    report::estimate::Estimate,
};
use walkdir::{DirEntry, WalkDir};

const LARGEST_FILE_MB: u64 = 256;
/// Each thread holds one session in memory.
const MOST_THREADS: usize = 4;

/// What a running estimate shares with Pi's thread.
#[derive(Default)]
pub struct Progress {
    found: AtomicUsize,
    done: AtomicUsize,
    stopped: AtomicBool,
}

impl Progress {
    pub fn stop(&self) {
        self.stopped.store(true, Relaxed);
    }

    fn is_stopped(&self) -> bool {
        self.stopped.load(Relaxed)
    }

    pub fn describe(&self) -> String {
        format!("Replaying sessions: {} of {}", self.done.load(Relaxed), self.found.load(Relaxed))
    }
}

pub struct Job {
    /// A folder, or one file.
    pub source: PathBuf,
    pub settings: Settings,
    pub catalogue: Vec<Model>,
}

impl Job {
    /// None if it was stopped.
    pub fn run(&self, progress: &Progress) -> Option<Estimate> {
        let files = || {
            let found = WalkDir::new(&self.source).into_iter().take_while(|_| !progress.is_stopped());
            found.filter(|found| found.as_ref().map_or(true, may_be_a_session))
        };
        progress.found.store(files().count(), Relaxed);
        let (queue, total) = (Mutex::new(files()), Mutex::new(Estimate::default()));
        let work = || {
            while let Some(found) = { queue.lock().next() } {
                let one = match found {
                    Ok(file) => self.replay(file.path(), progress),
                    Err(error) => Some(skipping(error.path().unwrap_or(&self.source), &error_kind(error.io_error()))),
                };
                total.lock().add(one.unwrap_or_default());
                progress.done.fetch_add(1, Relaxed);
            }
        };
        let threads = thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
        thread::scope(|scope| (0..threads).for_each(|_| drop(scope.spawn(work))));
        (!progress.is_stopped()).then(|| total.into_inner())
    }

    fn replay(&self, path: &Path, progress: &Progress) -> Option<Estimate> {
        let bytes = match read(path) {
            Ok(Some(bytes)) => bytes,
            Ok(None) => return Some(skipping(path, &format!("larger than {LARGEST_FILE_MB} MB"))),
            Err(error) => return Some(skipping(path, &error_kind(Some(&error)))),
        };
        let catalogue = |name: &ModelName| {
            self.catalogue.iter().find(|model| model.id == name.id && model.provider == name.provider).cloned()
        };
        let text = encoding_rs::UTF_8.decode(&bytes).0;
        let replay = || Estimate::of(&name_of(path), &text, &self.settings, &catalogue, &|| progress.is_stopped());
        // One strange file must not cost the answer for all the others.
        catch_unwind(AssertUnwindSafe(replay)).unwrap_or_else(|_| Some(skipping(path, "its replay failed")))
    }
}

fn may_be_a_session(found: &DirEntry) -> bool {
    let name = found.file_name().to_string_lossy().to_lowercase();
    // Reading a pipe or a device could wait for ever.
    (found.depth() == 0 || name.ends_with(".jsonl") || name.ends_with(".jsonl.gz")) && found.path().is_file()
}

/// None if the file is too large.
fn read(path: &Path) -> io::Result<Option<Vec<u8>>> {
    let (file, most, mut bytes) = (File::open(path)?, LARGEST_FILE_MB << 20, Vec::new());
    if file.metadata()?.len() > most {
        return Ok(None);
    }
    let is_packed = path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("gz"));
    let reader: Box<dyn Read> = if is_packed { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) };
    Ok((reader.take(most + 1).read_to_end(&mut bytes)? as u64 <= most).then_some(bytes))
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}

fn skipping(path: &Path, reason: &str) -> Estimate {
    Estimate::skipping(&name_of(path), reason)
}

fn error_kind(error: Option<&io::Error>) -> String {
    format!("cannot be read ({})", error.map_or(io::ErrorKind::Other, io::Error::kind))
}
