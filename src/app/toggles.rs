//! The switches of `/ctx`. They last as long as the process.

use ahash::AHashMap;
use once_cell::sync::Lazy;
use parking_lot::Mutex;
use serde::Serialize;
use ts_rs::TS;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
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

/// Pi makes a new engine when one session replaces another, as on `/new`. The old one leaves its toggles here for it.
static LEFT: Lazy<Mutex<AHashMap<String, Toggles>>> = Lazy::new(Mutex::default);

impl Toggles {
    /// Keeps these toggles for the session that calls `inherit` with the same key.
    pub fn leave(self, key: String) {
        if self != Self::default() {
            LEFT.lock().insert(key, self);
        }
    }

    pub fn inherit(key: &str) -> Option<Self> {
        LEFT.lock().remove(key)
    }
}
