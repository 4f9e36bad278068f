//! What the process's sessions and its server share. It outlives `/reload`, so open tabs do too.

use std::{
    sync::{Arc, Weak},
    time::Duration,
};

use once_cell::sync::Lazy;
use parking_lot::{Condvar, Mutex};
use serde::Serialize;

use super::{
    Shared,
    server::{Access, Server},
};
use crate::{
    config::{Dashboard, Place},
    engine::Engine,
    error::Result,
};

#[derive(Default)]
struct Hub {
    server: Option<Server>,
    /// How the last server was reached. The next tries for the same, so that open tabs find it.
    last: Option<Arc<Access>>,
    /// Why the last start failed.
    problem: Option<String>,
    stopped_by_user: bool,
    has_opened_browser: bool,
    /// The first is the one that a tab shows unless it asks for another.
    sessions: Vec<Served>,
    /// Counts changes of any kind.
    version: u64,
}

#[derive(Clone, Serialize)]
pub struct Served {
    pub id: String,
    project: String,
    #[serde(skip)]
    pub engine: Weak<Mutex<Engine>>,
}

static HUB: Lazy<Mutex<Hub>> = Lazy::new(Mutex::default);
static CHANGED: Condvar = Condvar::new();

impl Hub {
    fn start(&mut self, config: &Dashboard) -> Result<String> {
        let server = match self.server.take().filter(|server| server.access.config == *config) {
            Some(server) => Ok(server),
            None => Server::start(config, self.last.as_deref()),
        };
        self.problem = server.as_ref().err().map(ToString::to_string);
        self.changed();
        let access = Arc::clone(&self.server.insert(server?).access);
        Ok(self.last.insert(access).link())
    }

    fn stop(&mut self) -> bool {
        self.sessions.clear();
        self.changed();
        self.server.take().is_some()
    }

    fn changed(&mut self) {
        self.version += 1;
        CHANGED.notify_all();
    }

    fn remove(&mut self, id: &str) -> bool {
        let count = self.sessions.len();
        self.sessions.retain(|served| served.id != id && served.engine.strong_count() > 0);
        let removed = self.sessions.len() < count;
        if removed {
            self.changed();
        }
        removed
    }
}

/// Gives the link, with its token.
pub fn start(config: &Dashboard) -> Result<String> {
    let mut hub = HUB.lock();
    hub.stopped_by_user = false;
    hub.start(config)
}

pub fn start_unasked(config: &Dashboard) -> Result<()> {
    let mut hub = HUB.lock();
    if hub.stopped_by_user { Ok(()) } else { hub.start(config).map(drop) }
}

/// Returns whether it was running. It stays stopped until the user starts it.
pub fn stop_for_user() -> bool {
    let mut hub = HUB.lock();
    hub.stopped_by_user = true;
    hub.stop()
}

/// Tells the tabs that a session has changed. Returns whether there is a server.
pub fn publish(shared: &Shared, place: &Place, to_front: bool) -> bool {
    let mut hub = HUB.lock();
    if hub.server.is_none() {
        return false;
    }
    let known = hub.sessions.iter().position(|served| served.id == place.session_id);
    let at = if to_front { 0 } else { known.unwrap_or(hub.sessions.len()) };
    known.map(|known| hub.sessions.remove(known));
    let (id, project) = (place.session_id.clone(), place.cwd.clone());
    hub.sessions.insert(at, Served { id, project, engine: Arc::downgrade(shared) });
    hub.changed();
    true
}

/// A session has ended.
pub fn forget(id: &str) {
    HUB.lock().remove(id);
}

/// A session is no longer to be served. If it was the last, the server stops.
pub fn withdraw(id: &str) {
    let mut hub = HUB.lock();
    hub.remove(id);
    if hub.sessions.is_empty() {
        hub.stop();
    }
}

pub fn serves(id: &str) -> bool {
    HUB.lock().sessions.iter().any(|served| served.id == id)
}

pub fn address() -> Option<String> {
    HUB.lock().server.as_ref().map(|server| server.access.address())
}

pub fn problem() -> Option<String> {
    HUB.lock().problem.clone()
}

/// The link, the first time that there is one to open.
pub fn link_to_open() -> Option<String> {
    let mut hub = HUB.lock();
    let link = hub.server.as_ref()?.access.link();
    (!std::mem::replace(&mut hub.has_opened_browser, true)).then_some(link)
}

pub fn sessions() -> Vec<Served> {
    HUB.lock().sessions.clone()
}

/// Waits a while for a version other than `seen`, and gives the current one. None once that server has stopped.
pub fn wait(access: &Arc<Access>, seen: u64, timeout: Duration) -> Option<u64> {
    let mut hub = HUB.lock();
    CHANGED.wait_while_for(&mut hub, |hub| hub.version == seen, timeout);
    hub.server.as_ref().is_some_and(|server| Arc::ptr_eq(&server.access, access)).then_some(hub.version)
}
