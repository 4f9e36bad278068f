//! The dashboard: one server for each process, with a live page for each of its sessions.

mod board;
mod feed;
mod http;
pub mod hub;
pub mod page;
mod server;
mod snapshot;

use std::fmt;

pub use board::{Off, Shared};
use pcn_core::policy::Pruning;
pub use snapshot::Snapshot;

use super::{check::Check, engine::Engine, error::Result};

/// Why this session must not be served, if it must not.
pub fn why_off(engine: &Engine) -> Option<Off> {
    let (state, remedy) = match engine.settings().pruning {
        Pruning::Off => ("off for this project", "/pcn enable"),
        _ if engine.config_files().dashboard_disabled => ("off for this project", "/pcn enable dashboard"),
        _ if !engine.settings().config.dashboard.enabled => ("off in the config", "dashboard.enabled is false"),
        Pruning::Paused if board::find(&engine.place().session_id).is_none() => {
            ("not started until the config is fixed", "/pcn doctor")
        }
        _ => return None,
    };
    Some(Off { state, remedy })
}

impl fmt::Display for Off {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} ({})", self.state, self.remedy)
    }
}

/// For `/pcn status`. It leaves out the token, since the status gets exported.
pub fn state(engine: &Engine) -> String {
    let running = || hub::address().map(|address| format!("on, at {address} (/context-map gives the link)"));
    why_off(engine)
        .map(|off| off.to_string())
        .or_else(running)
        .unwrap_or_else(|| "on, not running (/context-map starts it)".into())
}

/// Starts the server if need be, turns it to this session, and gives the link.
pub fn serve(shared: &Shared, engine: &Engine) -> Result<String> {
    let link = hub::start(&engine.settings().config.dashboard)?;
    board::publish(shared, engine, true);
    Ok(link)
}

/// Keeps one session's tabs up to date.
#[derive(Default)]
pub struct Publisher {
    /// Whether this session has already tried to start the server by itself, which it does once.
    has_tried: std::cell::Cell<bool>,
}

impl Publisher {
    /// An `interactive` session starts the server. Returns whether the session is being served.
    pub fn publish(&self, shared: &Shared, interactive: bool) -> bool {
        let mut engine = shared.lock();
        if let Some(off) = why_off(&engine) {
            self.has_tried.set(false);
            hub::withdraw(&engine.place().session_id, off);
            return false;
        }
        let is_first = interactive && !self.has_tried.replace(true);
        if is_first && let Err(error) = hub::start_unasked(&engine.settings().config.dashboard) {
            engine.warn(format!("{error}."));
        }
        hub::is_running().then(|| board::publish(shared, &engine, is_first)).is_some()
    }
}

/// A session has ended. The server stays for the next one.
pub fn leave(engine: &Engine) {
    board::remove(&engine.place().session_id, None);
}

pub fn check(engine: &Engine) -> Check {
    let problem = hub::problem().filter(|_| why_off(engine).is_none());
    Check { name: "Dashboard", finding: problem.map_or_else(|| Ok(state(engine)), Err) }
}
