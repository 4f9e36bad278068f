//! The sessions that the server shows, and the signal that one of them has changed.

use std::{
    sync::{Arc, Weak},
    time::Duration,
};

use parking_lot::{Condvar, Mutex};
use pcn_core::report::Detail;
use serde::Serialize;
use ts_rs::TS;

use super::snapshot::Identity;
use crate::app::engine::Engine;

/// An engine as the server's threads hold it. To avoid a deadlock, they never lock one while they hold the board.
pub type Shared = Arc<Mutex<Engine>>;

/// Why a session is not served.
#[derive(Clone, Copy, Debug, Serialize, TS)]
pub struct Off {
    pub state: &'static str,
    /// The command that changes the state, or the setting that causes it.
    pub remedy: &'static str,
}

struct Served {
    identity: Identity,
    is_headless: bool,
    engine: Weak<Mutex<Engine>>,
}

struct Board {
    sessions: Vec<Served>,
    /// Why the user's own session was taken off the board, if a setting did that.
    off: Option<Off>,
    /// Counts changes of any kind.
    version: u64,
}

static BOARD: Mutex<Board> = Mutex::new(Board { sessions: Vec::new(), off: None, version: 0 });
static CHANGED: Condvar = Condvar::new();

fn change(edit: impl FnOnce(&mut Board)) {
    let mut board = BOARD.lock();
    edit(&mut board);
    board.version += 1;
    CHANGED.notify_all();
}

/// Adds a session if it is new, and tells the tabs that it has changed.
pub fn publish(shared: &Shared, engine: &Engine, to_front: bool) {
    let (identity, is_headless) = (Identity::of(engine, Detail::Private), engine.about().is_headless);
    change(|Board { sessions, off, .. }| {
        let known = sessions.iter().position(|served| served.identity.id == identity.id);
        let at = if to_front { 0 } else { known.unwrap_or(sessions.len()) };
        known.map(|known| sessions.remove(known));
        sessions.insert(at, Served { identity, is_headless, engine: Arc::downgrade(shared) });
        off.take_if(|_| !is_headless);
    });
}

/// Takes a session off, and with it any whose engine has been freed.
pub fn remove(id: &str, off: Option<Off>) {
    let stays = |served: &Served| served.identity.id != id && served.engine.strong_count() > 0;
    if !BOARD.lock().sessions.iter().all(stays) {
        change(|board| {
            board.sessions.retain(stays);
            board.off = off.or(board.off);
        });
    }
}

pub fn clear() {
    change(|board| board.sessions.clear());
}

/// Wakes the event streams, so that they see whether their server still runs.
pub fn wake() {
    change(|_| {});
}

pub fn sessions() -> Vec<Identity> {
    BOARD.lock().sessions.iter().map(|served| served.identity.clone()).collect()
}

pub fn off() -> Option<Off> {
    BOARD.lock().off
}

/// The session of this id. With no id it is the one that the user works in, which `/new` and `/resume` replace.
pub fn find(id: &str) -> Option<Shared> {
    let fits = |served: &&Served| if id.is_empty() { !served.is_headless } else { served.identity.id == id };
    BOARD.lock().sessions.iter().find(fits)?.engine.upgrade()
}

/// Waits up to `timeout` for a version other than `seen`, and gives the current one.
pub fn wait(seen: u64, timeout: Duration) -> u64 {
    let mut board = BOARD.lock();
    CHANGED.wait_while_for(&mut board, |board| board.version == seen, timeout);
    board.version
}
