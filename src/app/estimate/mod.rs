//! Replaying a folder of session files, on threads of its own. The files are only read.

mod files;

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    path::{Path, PathBuf},
    sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    thread,
};

use parking_lot::Mutex;
use pcn_core::{
    model::{
        catalogue::{Model, ModelName},
        inventory::Habits,
    },
    policy::Settings,
    report::{
        estimate::Estimate,
        replay::{Past, Recording},
    },
};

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
        let stopped = || progress.is_stopped();
        progress.found.store(files::find(&self.source, &stopped).count(), Relaxed);
        let queue = Mutex::new((files::oldest_first(&self.source, files::BATCH, &stopped), Past::default()));
        // Each session's shelf depends on those before it, so files are read in turn. Their replays overlap.
        let next = || {
            let (files, past) = &mut *queue.lock();
            let path = files.next().filter(|_| !stopped())?;
            let session = guarded(|| self.read(&path, past)).flatten();
            Some((path, session))
        };
        let total = Mutex::new(Estimate::default());
        let work = || {
            while let Some((path, session)) = next() {
                let name = path.file_name().unwrap_or(path.as_os_str()).to_string_lossy();
                let catalogue = |name: &ModelName| self.model(name);
                let replay = |session| guarded(|| Estimate::of(&name, session, &self.settings, &catalogue, &stopped));
                let one = session.and_then(replay).unwrap_or_else(|reason| Some(Estimate::skipping(&name, &reason)));
                total.lock().add(one.unwrap_or_default());
                progress.done.fetch_add(1, Relaxed);
            }
        };
        let threads = thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
        thread::scope(|scope| (0..threads).for_each(|_| drop(scope.spawn(work))));
        (!stopped()).then(|| total.into_inner())
    }

    fn read(&self, path: &Path, past: &mut Past) -> Result<(Recording, Habits), String> {
        let recording = files::read(path)?;
        let habits = past.admit(&recording, &self.settings);
        Ok((recording, habits))
    }

    fn model(&self, name: &ModelName) -> Option<Model> {
        self.catalogue.iter().find(|model| model.id == name.id && model.provider == name.provider).cloned()
    }
}

/// One strange file must not cost the answer for all the others.
fn guarded<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|_| "its replay failed".into())
}
