//! The `ContextEngine` class: the only code that knows napi. It converts and delegates.
//!
//! Values cross as plain objects, whose types `wire.rs` writes to `extension/wire.d.ts`. Every export catches
//! panics, because an uncaught one would end Pi.

pub mod commands;
mod compaction;
pub mod ctx;
mod curator;
mod dashboard;
pub mod estimate;
mod js;
mod removed;
mod shelf;
#[cfg(test)]
mod wire;

use std::sync::{Arc, Once};

use js::Js;
use napi::{
    Env, Result, Unknown,
    bindgen_prelude::{FnArgs, Function},
};
use napi_derive::napi;
use parking_lot::Mutex;
use pcn_core::{
    model::{
        catalogue::{Model, ModelName},
        entry::Entry,
        json::Json,
        route::Route,
        transcript::RECALL_TOOL,
    },
    policy::{
        Host,
        pi_version::{self, Support},
    },
};

use crate::app::{
    dashboard::{Publisher, Shared},
    disk::project_file,
    engine::Engine,
};

/// Gets an entry from Pi's session by its id.
type FetchEntry<'a> = Function<'a, String, Unknown<'a>>;

fn fetching<'a>(fetch: &'a FetchEntry) -> impl Fn(&str) -> Option<Entry> {
    |id| Some(Entry::read(&Js(fetch.call(id.to_owned()).ok()?).present()?))
}

/// The version that this binary was built from.
#[napi(catch_unwind)]
pub fn version() -> &'static str {
    env!("CARGO_PKG_VERSION")
}

/// Why the package must stand aside in this version of Pi, if it must.
#[napi(catch_unwind)]
pub fn refuses_pi(version: String) -> Option<String> {
    if let Support::TooOld(why) = pi_version::support(&version) { Some(why) } else { None }
}

/// The rules that are assumed for one of Pi's models, on one line.
#[napi(catch_unwind, ts_args_type = "model: unknown")]
pub fn describe_route(model: Unknown) -> String {
    Route::new(Model::read(&Js(model), false), "").describe()
}

/// All state and logic of one Pi session.
#[napi]
pub struct ContextEngine {
    engine: Shared,
    publisher: Publisher,
}

#[napi]
impl ContextEngine {
    #[napi(constructor, catch_unwind, ts_args_type = "place: wire.Place")]
    pub fn new(env: &Env, place: Unknown) -> Result<Self> {
        // The default hook would print into Pi's screen. The message still reaches JavaScript as an error.
        static QUIET: Once = Once::new();
        QUIET.call_once(|| std::panic::set_hook(Box::new(|_| {})));
        Ok(Self {
            engine: Arc::new(Mutex::new(Engine::new(env.from_js_value(place)?))),
            publisher: Publisher::default(),
        })
    }

    /// Forgets the branch and frees its memory.
    #[napi(catch_unwind)]
    pub fn reset(&self) {
        self.engine.lock().reset();
    }

    /// Takes the entries that were added to the branch, as Pi stores them. `findModel` asks Pi's catalogue.
    #[napi(
        catch_unwind,
        ts_args_type = "entries: pi.SessionEntry[], findModel: (provider: string, id: string) => unknown"
    )]
    pub fn ingest(&self, entries: Unknown, find_model: Function<FnArgs<(String, String)>, Unknown>) {
        let mut engine = self.engine.lock();
        let long_retention = engine.place().long_cache_retention;
        let catalogue = |name: &ModelName| {
            let found = find_model.call((name.provider.clone(), name.id.clone()).into()).ok()?;
            Some(Model::read(&Js(found).present()?, long_retention))
        };
        engine.pruner_mut().ingest(Js(entries).entries(), &catalogue);
    }

    /// Takes the selected model, Pi's settings for compaction, and the names of the active tools.
    #[napi(catch_unwind, ts_args_type = "model: unknown, compaction: wire.PiCompaction, tools: string[]")]
    pub fn set_host(&self, env: &Env, model: Unknown, compaction: Unknown, tools: Option<Vec<String>>) -> Result<()> {
        let mut engine = self.engine.lock();
        let model = Model::read(&Js(model), engine.place().long_cache_retention);
        let offers_recall = tools.is_some_and(|tools| tools.iter().any(|tool| tool == RECALL_TOOL));
        engine.pruner_mut().set_host(Host { model, compaction: env.from_js_value(compaction)?, offers_recall });
        Ok(())
    }

    /// The first token of the next reply came this long after its request.
    #[napi(catch_unwind)]
    pub fn note_first_token(&self, milliseconds: f64) {
        self.engine.lock().pruner_mut().note_first_token(milliseconds);
    }

    /// Reads the settings again, and gives our section of the system prompt.
    #[napi(catch_unwind)]
    pub fn start_prompt(&self, tools: Vec<String>) -> Option<String> {
        let mut engine = self.engine.lock();
        engine.reload_config();
        engine.pruner().hint(&tools)
    }

    /// Makes the decisions for the next request. `altered` are the entries that another extension changed or dropped
    /// in it. `store` appends a record to Pi's session and returns the new entries; it must not call the engine.
    #[napi(
        catch_unwind,
        ts_args_type = "now: number, altered: string[], store: (record: wire.DecisionRecord) => pi.SessionEntry[]"
    )]
    pub fn prepare(&self, env: &Env, now: f64, altered: Vec<String>, store: Function<Unknown, Unknown>) -> Result<()> {
        let store = |record| Ok(Js(store.call(env.to_js_value(&record)?)?).entries());
        self.engine.lock().pruner_mut().prepare(now, &altered, store)
    }

    /// The record that withholds those of `altered` that are not withheld yet.
    #[napi(catch_unwind, ts_return_type = "wire.DecisionRecord | null")]
    pub fn withhold<'e>(&self, env: &'e Env, altered: Vec<String>) -> Result<Unknown<'e>> {
        env.to_js_value(&self.engine.lock().pruner().withhold(&altered))
    }

    /// The record that puts the logs of these results elsewhere, since they did not reach the model.
    #[napi(catch_unwind, ts_return_type = "wire.DecisionRecord | null")]
    pub fn rescue_logs<'e>(&self, env: &'e Env, carriers: Vec<String>) -> Result<Unknown<'e>> {
        env.to_js_value(&self.engine.lock().pruner().rescue_logs(&carriers))
    }

    #[napi(catch_unwind, ts_return_type = "wire.Frame")]
    pub fn render<'e>(&self, env: &'e Env) -> Result<Unknown<'e>> {
        env.to_js_value(&self.engine.lock().pruner_mut().render())
    }

    #[napi(catch_unwind)]
    pub fn footer(&self) -> String {
        self.engine.lock().footer()
    }

    #[napi(catch_unwind, ts_args_type = "query: wire.Query, fetch: Fetch", ts_return_type = "wire.Recalled")]
    pub fn recall<'e>(&self, env: &'e Env, query: Unknown, fetch: FetchEntry) -> Result<Unknown<'e>> {
        env.to_js_value(&self.engine.lock().recall(&fetching(&fetch)).answer(&env.from_js_value(query)?, &project_file))
    }

    /// Why a tool call must be blocked, if it must.
    #[napi(catch_unwind, ts_args_type = "tool: string, input: unknown, fetch: Fetch")]
    pub fn guard(&self, tool: String, input: Unknown, fetch: FetchEntry) -> Option<String> {
        self.engine.lock().recall(&fetching(&fetch)).copied_marker(&tool, &Js(input).value())
    }
}
