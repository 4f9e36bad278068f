//! The dashboard: one server for each process, with a live page for each of its sessions.

mod board;
mod http;
pub mod hub;
pub mod page;
mod server;
mod snapshot;

pub use board::Shared;
use pcn_core::policy::Pruning;
pub use snapshot::Snapshot;

use super::{check::Check, engine::Engine, error::Result};

/// Why this session must not be served, if it must not.
pub fn why_off(engine: &Engine) -> Option<String> {
    let is_served = || board::sessions().iter().any(|served| served.id == engine.place().session_id);
    let why = match engine.settings().pruning {
        Pruning::Off => "off for this project (/pcn enable)",
        _ if engine.config_files().dashboard_disabled => "off for this project (/pcn enable dashboard)",
        _ if !engine.settings().config.dashboard.enabled => "off (dashboard.enabled is false)",
        Pruning::Paused if !is_served() => "not started until the config is fixed",
        _ => return None,
    };
    Some(why.into())
}

/// For `/pcn status`. It leaves out the token, since the status gets exported.
pub fn state(engine: &Engine) -> String {
    let running = || hub::address().map(|address| format!("on, at {address} (/context-map gives the link)"));
    why_off(engine).or_else(running).unwrap_or_else(|| "on, not running (/context-map starts it)".into())
}

/// Starts the server if need be, turns it to this session, and gives the link.
pub fn serve(shared: &Shared, engine: &Engine) -> Result<String> {
    let link = hub::start(&engine.settings().config.dashboard)?;
    board::publish(shared, engine.place(), true);
    Ok(link)
}

/// Keeps one session's tabs up to date.
#[derive(Default)]
pub struct Publisher {
    /// Whether this session has tried to start the server unasked.
    has_tried: std::cell::Cell<bool>,
}

impl Publisher {
    /// An `interactive` session starts the server. Returns whether the session is being served.
    pub fn publish(&self, shared: &Shared, interactive: bool) -> bool {
        let mut engine = shared.lock();
        if why_off(&engine).is_some() {
            self.has_tried.set(false);
            hub::withdraw(&engine.place().session_id);
            return false;
        }
        let is_first = interactive && !self.has_tried.replace(true);
        if is_first && let Err(error) = hub::start_unasked(&engine.settings().config.dashboard) {
            engine.warn(format!("{error}."));
        }
        hub::is_running().then(|| board::publish(shared, engine.place(), is_first)).is_some()
    }
}

/// A session has ended. The server stays for the next one.
pub fn leave(engine: &Engine) {
    board::remove(&engine.place().session_id);
}

pub fn check(engine: &Engine) -> Check {
    let problem = hub::problem().filter(|_| why_off(engine).is_none());
    Check { name: "Dashboard", finding: problem.map_or_else(|| Ok(state(engine)), Err) }
}
