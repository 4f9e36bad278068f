//! What `/ctx` does: saving requests, stripping thinking, and explaining cache misses.

mod folder;
mod git;
pub mod misses;
pub mod thinking;

use std::{path::Path, sync::Arc};

use ahash::AHashMap;
pub use folder::{Folder, MOST_BYTES};
use once_cell::sync::Lazy;
use parking_lot::Mutex;
use serde::Serialize;

use crate::{error::Result, session::Session, view::Record};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Toggles {
    pub save: bool,
    pub think: bool,
    /// How many finished replies keep their thinking.
    pub keep: usize,
}

impl Default for Toggles {
    fn default() -> Self {
        Self { save: false, think: false, keep: 1 }
    }
}

/// Pi builds everything anew when one session replaces another, so the toggles wait here in between.
static LEFT: Lazy<Mutex<AHashMap<String, Toggles>>> = Lazy::new(Mutex::default);

#[derive(Default)]
pub struct Ctx {
    pub toggles: Toggles,
    /// Shared with the thread that writes. It outlasts `save`, so that no other Pi clears what the user is reading.
    pub folder: Option<Arc<Mutex<Folder>>>,
    /// How the request behind a miss differed from the one before, by the id of its reply.
    comparisons: AHashMap<String, Option<misses::Difference>>,
}

impl Ctx {
    pub fn omit_thinking(&self, session: &Session) -> Option<Record> {
        self.toggles.think.then(|| thinking::omit(session, self.toggles.keep))?
    }

    /// Turns saving on, unless the folder cannot be used.
    pub fn start_saving(&mut self, cwd: &str) -> Result<Arc<Mutex<Folder>>> {
        (self.toggles.save, self.folder) = (false, None);
        let folder = Arc::new(Mutex::new(Folder::open(Path::new(cwd).join("ctx"), MOST_BYTES)?));
        (self.toggles.save, self.folder) = (true, Some(Arc::clone(&folder)));
        Ok(folder)
    }

    /// Ends the session. The one that replaces it, if any, finds the toggles under `key`.
    pub fn leave(&mut self, key: Option<String>) {
        let toggles = std::mem::take(self).toggles;
        if let Some(key) = key.filter(|_| toggles != Toggles::default()) {
            LEFT.lock().insert(key, toggles);
        }
    }

    /// Takes the toggles that were left under `key`, and says whether there were any.
    pub fn inherit(&mut self, key: &str) -> bool {
        LEFT.lock().remove(key).map(|toggles| self.toggles = toggles).is_some()
    }
}
