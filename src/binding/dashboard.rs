//! The dashboard, analytics and `/context-map`.

use napi::{Env, Result, Unknown};
use napi_derive::napi;

use super::ContextEngine;
use crate::app::{commands::context_map, dashboard};

#[napi]
impl ContextEngine {
    /// What can wait until a request is on its way: records what is new, and updates open tabs.
    /// Returns whether this session is being served.
    #[napi(catch_unwind)]
    pub fn observe(&self, interactive: bool, now: f64) -> bool {
        self.engine.lock().pruner().read_ahead();
        self.engine.lock().record(now, false);
        self.publisher.publish(&self.engine, interactive)
    }

    #[napi(catch_unwind, ts_args_type = "about: wire.About")]
    pub fn introduce(&self, env: &Env, about: Unknown) -> Result<()> {
        self.engine.lock().introduce(env.from_js_value(about)?);
        Ok(())
    }

    /// Writes the last rows of a session that is ending, and gives the last notices.
    #[napi(catch_unwind)]
    pub fn leave(&self, now: f64) -> Vec<String> {
        let mut engine = self.engine.lock();
        dashboard::leave(&engine);
        engine.record(now, true);
        engine.pruner_mut().notices().take()
    }

    #[napi(catch_unwind, ts_return_type = "wire.Reply")]
    pub fn context_map<'e>(&self, env: &'e Env, args: String, serves: bool, now: f64) -> Result<Unknown<'e>> {
        env.to_js_value(&context_map::run(&self.engine, &args, serves, now))
    }

    /// A file that redirects a browser to the live page. It is given only once in a process.
    #[napi(catch_unwind)]
    pub fn doorway(&self) -> Option<String> {
        context_map::doorway(&self.engine.lock())
    }
}
