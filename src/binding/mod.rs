//! The `ContextEngine` class: the only code that knows napi. It converts and delegates.
//!
//! Values cross as plain objects, typed in `extension/wire.ts`. Every export catches panics, because an
//! uncaught one would end Pi.

pub mod commands;
mod compaction;
pub mod ctx;
pub mod curator;
pub mod dashboard;
pub mod removed;

use std::sync::{Arc, Once};

use napi::{Env, Result, Unknown, bindgen_prelude::Function};
use napi_derive::napi;
use parking_lot::Mutex;

use crate::{engine::Engine, recall, transcript::Entry};

/// Gets a compacted entry from Pi's session.
type FetchEntry<'a> = Function<'a, String, Unknown<'a>>;

fn fetching<'a>(env: &'a Env, fetch: &'a FetchEntry) -> impl Fn(&str) -> Option<Entry> {
    |id| env.from_js_value(fetch.call(id.to_owned()).ok()?).ok()?
}

/// The version that this binary was built from.
#[napi(catch_unwind)]
pub fn version() -> &'static str {
    env!("CARGO_PKG_VERSION")
}

/// All state and logic of one Pi session.
#[napi]
pub struct ContextEngine {
    engine: Arc<Mutex<Engine>>,
}

#[napi]
impl ContextEngine {
    #[napi(constructor, catch_unwind, ts_args_type = "place: wire.Place")]
    pub fn new(env: &Env, place: Unknown) -> Result<Self> {
        // The default hook would print into Pi's screen. The message still reaches JavaScript as an error.
        static QUIET: Once = Once::new();
        QUIET.call_once(|| std::panic::set_hook(Box::new(|_| {})));
        Ok(Self { engine: Arc::new(Mutex::new(Engine::new(env.from_js_value(place)?))) })
    }

    /// Forgets the branch and frees its memory.
    #[napi(catch_unwind)]
    pub fn reset(&self) {
        self.engine.lock().reset();
    }

    /// Takes the entries that were added to the branch.
    #[napi(catch_unwind, ts_args_type = "entries: wire.Entry[]")]
    pub fn ingest(&self, env: &Env, entries: Unknown) -> Result<()> {
        let entries = env.from_js_value(entries)?;
        self.engine.lock().ingest(entries);
        Ok(())
    }

    #[napi(catch_unwind, ts_args_type = "host: wire.Host")]
    pub fn set_host(&self, env: &Env, host: Unknown) -> Result<()> {
        self.engine.lock().set_host(env.from_js_value(host)?);
        Ok(())
    }

    /// Reads the settings again, and gives our section of the system prompt.
    #[napi(catch_unwind)]
    pub fn start_prompt(&self, tools: Vec<String>) -> Option<String> {
        let mut engine = self.engine.lock();
        engine.reload_settings();
        engine.hint(&tools).map(str::to_owned)
    }

    /// The next record to store before a request.
    #[napi(catch_unwind, ts_return_type = "wire.DecisionRecord | null")]
    pub fn plan<'e>(&self, env: &'e Env, now: f64, altered: Vec<String>) -> Result<Unknown<'e>> {
        env.to_js_value(&self.engine.lock().plan(now, &altered))
    }

    /// The record that withholds those of `altered` that are not withheld yet.
    #[napi(catch_unwind, ts_return_type = "wire.DecisionRecord | null")]
    pub fn withhold<'e>(&self, env: &'e Env, altered: Vec<String>) -> Result<Unknown<'e>> {
        env.to_js_value(&self.engine.lock().withhold(&altered))
    }

    #[napi(catch_unwind, ts_return_type = "wire.Frame")]
    pub fn render<'e>(&self, env: &'e Env) -> Result<Unknown<'e>> {
        env.to_js_value(&self.engine.lock().render())
    }

    #[napi(catch_unwind)]
    pub fn footer(&self) -> String {
        self.engine.lock().footer()
    }

    #[napi(catch_unwind, ts_args_type = "query: wire.Query, fetch: wire.Fetch", ts_return_type = "wire.Recalled")]
    pub fn recall<'e>(&self, env: &'e Env, query: Unknown, fetch: FetchEntry) -> Result<Unknown<'e>> {
        env.to_js_value(&self.engine.lock().recall(&fetching(env, &fetch)).answer(&env.from_js_value(query)?))
    }

    /// Why a tool call must be blocked, if it must.
    #[napi(catch_unwind, ts_args_type = "tool: string, input: unknown")]
    pub fn guard(&self, env: &Env, tool: String, input: Unknown) -> Result<Option<String>> {
        Ok(recall::copied_marker(&self.engine.lock().session, &tool, &env.from_js_value(input)?))
    }
}
