//! `/ctx`.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
};

use napi::{
    Env, Error, Result, Task, Unknown,
    bindgen_prelude::{AsyncTask, Utf16String},
};
use napi_derive::napi;
use parking_lot::Mutex;

use super::{ContextEngine, FetchEntry, fetching};
use crate::app::{capture::Folder, commands};

/// One request on its way to the disk. It is converted from UTF-16 on the writer's thread, to spare Pi's.
pub struct Capture {
    folder: Option<Arc<Mutex<Folder>>>,
    json: Option<Utf16String>,
    at: f64,
}

impl Task for Capture {
    type Output = Option<String>;
    type JsValue = Option<String>;

    fn compute(&mut self) -> Result<Self::Output> {
        let save = || {
            let json = String::from_utf16_lossy(&self.json.take()?);
            self.folder.take()?.lock().save(json.as_bytes(), self.at as u64)
        };
        catch_unwind(AssertUnwindSafe(save)).map_err(|_| Error::from_reason("the writer failed"))
    }

    fn resolve(&mut self, _env: Env, warning: Self::Output) -> Result<Self::JsValue> {
        Ok(warning)
    }
}

#[napi]
impl ContextEngine {
    #[napi(catch_unwind, ts_args_type = "args: string, fetch: Fetch, now: number", ts_return_type = "wire.Reply")]
    pub fn ctx<'e>(&self, env: &'e Env, args: String, fetch: FetchEntry, now: f64) -> Result<Unknown<'e>> {
        env.to_js_value(&commands::ctx::run(&mut self.engine.lock(), &args, &fetching(&fetch), now))
    }

    #[napi(catch_unwind, ts_return_type = "wire.Toggles")]
    pub fn toggles<'e>(&self, env: &'e Env) -> Result<Unknown<'e>> {
        env.to_js_value(&self.engine.lock().toggles())
    }

    #[napi(catch_unwind)]
    pub fn limit_usage(&self) -> Option<String> {
        self.engine.lock().limit_usage()
    }

    /// Releases the folder, and leaves the toggles for the session that starts with the same key.
    #[napi(catch_unwind)]
    pub fn leave_toggles(&self, key: Option<String>) {
        let toggles = self.engine.lock().take_toggles();
        if let Some(key) = key {
            toggles.leave(key);
        }
    }

    #[napi(catch_unwind)]
    pub fn inherit_toggles(&self, key: String) {
        commands::ctx::inherit(&mut self.engine.lock(), &key);
    }

    /// Writes a request on another thread. Resolves to a warning, if the user must have one.
    #[napi(catch_unwind, ts_return_type = "Promise<string | null>")]
    pub fn capture(&self, json: Utf16String, at: f64) -> AsyncTask<Capture> {
        AsyncTask::new(Capture { folder: self.engine.lock().captures(), json: Some(json), at })
    }

    /// How many steps the branch has, which is the number of the next.
    #[napi(catch_unwind)]
    pub fn step_count(&self) -> u32 {
        self.engine.lock().session().transcript.steps.len() as u32
    }

    /// Whether the last step missed the cache in a way that only its request can explain.
    #[napi(catch_unwind)]
    pub fn wants_comparison(&self) -> bool {
        let engine = self.engine.lock();
        engine.comparisons().wants_one(engine.session())
    }

    #[napi(catch_unwind, ts_args_type = "difference: wire.Difference | null")]
    pub fn note_comparison(&self, env: &Env, difference: Unknown) -> Result<()> {
        self.engine.lock().note_comparison(env.from_js_value(difference)?);
        Ok(())
    }
}
