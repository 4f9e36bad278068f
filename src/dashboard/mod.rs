//! The dashboard: one server for each process, with a live page for each of its sessions.

mod events;
mod http;
pub mod hub;
pub mod page;
mod server;
mod snapshot;

use std::sync::Arc;

use parking_lot::Mutex;
pub use snapshot::Snapshot;

use crate::{
    commands::Check,
    engine::Engine,
    error::Result,
    store::{self, History, Store},
};

/// An engine as the server's threads hold it. They never wait for one while they hold the hub.
pub type Shared = Arc<Mutex<Engine>>;

/// What one session keeps for the dashboard and analytics.
#[derive(Default)]
pub struct Observer {
    pub store: Store,
    /// The instruction files in the system prompt, with their estimated tokens.
    pub instructions: Vec<(String, u32)>,
    /// Whether it has tried to start the server unasked.
    has_tried: bool,
}

/// Why this session must not be served, if it must not.
pub fn why_off(engine: &Engine) -> Option<String> {
    let settings = &engine.settings;
    let why = if settings.disabled {
        "off for this project (/pcn enable)"
    } else if settings.dashboard_disabled {
        "off for this project (/pcn enable dashboard)"
    } else if !settings.config.dashboard.enabled {
        "off (dashboard.enabled is false)"
    } else if settings.problem.is_some() && !hub::serves(&engine.place.session_id) {
        "not started until the config is fixed"
    } else {
        return None;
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
    let link = hub::start(&engine.settings.config.dashboard)?;
    hub::publish(shared, &engine.place, true);
    Ok(link)
}

/// Records what is new in a session and updates its tabs. An `interactive` one starts the server.
/// Returns whether the session is being served.
pub fn observe(shared: &Shared, interactive: bool, now: f64) -> bool {
    let mut engine = shared.lock();
    record(&mut engine, now, false);
    if why_off(&engine).is_some() {
        engine.observer.has_tried = false;
        hub::withdraw(&engine.place.session_id);
        return false;
    }
    let is_first = interactive && !std::mem::replace(&mut engine.observer.has_tried, true);
    if is_first && let Err(error) = hub::start_unasked(&engine.settings.config.dashboard) {
        engine.notices.warn(format!("{error}."));
    }
    hub::publish(shared, &engine.place, is_first)
}

/// Ends a session, and gives what the user has still to be told. The server stays for the next one.
pub fn leave(engine: &mut Engine, now: f64) -> Vec<String> {
    hub::forget(&engine.place.session_id);
    record(engine, now, true);
    engine.notices.take()
}

fn record(engine: &mut Engine, now: f64, closing: bool) {
    store::record(engine, now, closing);
    if closing {
        engine.observer.store.flush();
    }
    if let Some(problem) = engine.observer.store.problem() {
        engine.notices.warn(format!("{problem}. It is left as it is, and pruning goes on."));
    }
}

pub fn checks(engine: &Engine) -> Vec<Check> {
    let analytics = store::path(engine).map_or(Ok("off".into()), |path| {
        let problem = engine.observer.store.problem().or_else(|| History::read(Some(&path), "").problem);
        problem.map_or_else(|| Ok(path.display().to_string()), Err)
    });
    let dashboard = hub::problem().filter(|_| why_off(engine).is_none()).map_or_else(|| Ok(state(engine)), Err);
    vec![Check { name: "Analytics", finding: analytics }, Check { name: "Dashboard", finding: dashboard }]
}
