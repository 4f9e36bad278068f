//! The sessions that the server shows, and the signal that one of them has changed.

use std::{
    sync::{Arc, Weak},
    time::Duration,
};

use parking_lot::{Condvar, Mutex};
use serde::Serialize;
use ts_rs::TS;

use crate::app::{engine::Engine, settings::Place};

/// An engine as the server's threads hold it. They never wait for an engine while they hold the board.
pub type Shared = Arc<Mutex<Engine>>;

#[derive(Clone, Serialize, TS)]
pub struct Served {
    pub id: String,
    project: String,
    #[serde(skip)]
    pub engine: Weak<Mutex<Engine>>,
}

struct Board {
    /// The first is the one that a tab shows unless it asks for another.
    sessions: Vec<Served>,
    /// Counts changes of any kind.
    version: u64,
}

static BOARD: Mutex<Board> = Mutex::new(Board { sessions: Vec::new(), version: 0 });
static CHANGED: Condvar = Condvar::new();

fn change(edit: impl FnOnce(&mut Vec<Served>)) {
    let mut board = BOARD.lock();
    edit(&mut board.sessions);
    board.version += 1;
    CHANGED.notify_all();
}

/// Adds a session if it is new, and tells the tabs that it has changed.
pub fn publish(shared: &Shared, place: &Place, to_front: bool) {
    change(|sessions| {
        let known = sessions.iter().position(|served| served.id == place.session_id);
        let at = if to_front { 0 } else { known.unwrap_or(sessions.len()) };
        known.map(|known| sessions.remove(known));
        let (id, project) = (place.session_id.clone(), place.cwd.clone());
        sessions.insert(at, Served { id, project, engine: Arc::downgrade(shared) });
    });
}

/// Takes a session off, and with it any whose engine has been freed.
pub fn remove(id: &str) {
    let stays = |served: &Served| served.id != id && served.engine.strong_count() > 0;
    if !sessions().iter().all(stays) {
        change(|sessions| sessions.retain(stays));
    }
}

pub fn clear() {
    change(Vec::clear);
}

/// Wakes the event streams, so that they see whether their server still runs.
pub fn wake() {
    change(|_| {});
}

pub fn sessions() -> Vec<Served> {
    BOARD.lock().sessions.clone()
}

/// Waits a while for a version other than `seen`, and gives the current one.
pub fn wait(seen: u64, timeout: Duration) -> u64 {
    let mut board = BOARD.lock();
    CHANGED.wait_while_for(&mut board, |board| board.version == seen, timeout);
    board.version
}
