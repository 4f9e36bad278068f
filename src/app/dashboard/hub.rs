//! The process's one server. It outlives `/reload`, so open tabs do too.

use std::sync::Arc;

use once_cell::sync::Lazy;
use parking_lot::Mutex;
use pcn_core::policy::config::Dashboard;

use super::{
    board::{self, Off},
    server::{Access, Server},
};
use crate::app::error::Result;

#[derive(Default)]
struct Hub {
    server: Option<Server>,
    /// The address and token of the last server. The next one tries for the same, so that open tabs find it.
    last: Option<Arc<Access>>,
    /// Why the last start failed.
    problem: Option<String>,
    stopped_by_user: bool,
    has_opened_browser: bool,
}

static HUB: Lazy<Mutex<Hub>> = Lazy::new(Mutex::default);

impl Hub {
    fn start(&mut self, config: &Dashboard) -> Result<String> {
        let server = match self.server.take().filter(|server| server.access.config == *config) {
            Some(server) => Ok(server),
            None => Server::start(config, self.last.as_deref(), stop_for_user),
        };
        self.problem = server.as_ref().err().map(ToString::to_string);
        let access = Arc::clone(&self.server.insert(server?).access);
        Ok(self.last.insert(access).link())
    }

    fn stop(&mut self) -> bool {
        let was_running = self.server.take().is_some();
        board::clear();
        was_running
    }
}

/// Starts the server at the user's request, and gives its link, with the token.
pub fn start(config: &Dashboard) -> Result<String> {
    let mut hub = HUB.lock();
    hub.stopped_by_user = false;
    hub.start(config)
}

/// Starts the server with a session, unless the user has stopped it.
pub fn start_unasked(config: &Dashboard) -> Result<()> {
    let mut hub = HUB.lock();
    if hub.stopped_by_user { Ok(()) } else { hub.start(config).map(drop) }
}

/// Returns whether the server was running. It stays stopped until the user starts it.
pub fn stop_for_user() -> bool {
    let mut hub = HUB.lock();
    hub.stopped_by_user = true;
    hub.stop()
}

/// A session is no longer to be served. If it was the last, the server stops.
pub fn withdraw(id: &str, off: Off) {
    board::remove(id, Some(off));
    if board::sessions().is_empty() {
        HUB.lock().stop();
    }
}

pub fn is_running() -> bool {
    HUB.lock().server.is_some()
}

pub fn address() -> Option<String> {
    HUB.lock().server.as_ref().map(|server| server.access.address())
}

pub fn problem() -> Option<String> {
    HUB.lock().problem.clone()
}

/// The link for opening a browser. It is given only once in a process, so that tabs do not pile up.
pub fn link_to_open() -> Option<String> {
    let mut hub = HUB.lock();
    let link = hub.server.as_ref()?.access.link();
    (!std::mem::replace(&mut hub.has_opened_browser, true)).then_some(link)
}
