//! `/pcn`, `/max-context`, and the completions of every command.

use napi::{Env, Result, Unknown};
use napi_derive::napi;
use pcn_core::report::{Reply, sweep};

use super::{ContextEngine, FetchEntry, fetching};
use crate::app::commands;

#[napi]
impl ContextEngine {
    #[napi(catch_unwind, ts_return_type = "wire.Completion[]")]
    pub fn completions<'e>(&self, env: &'e Env, command: String, typed: String) -> Result<Unknown<'e>> {
        env.to_js_value(&commands::completions(self.engine.lock().session(), &command, &typed))
    }

    #[napi(
        catch_unwind,
        ts_args_type = "args: string, around: wire.Surroundings, now: number, fetch?: Fetch",
        ts_return_type = "wire.Reply"
    )]
    pub fn pcn<'e>(
        &self,
        env: &'e Env,
        args: String,
        around: Unknown,
        now: f64,
        fetch: Option<FetchEntry>,
    ) -> Result<Unknown<'e>> {
        let around = env.from_js_value(around)?;
        let fetch = |id: &str| fetching(fetch.as_ref()?)(id);
        let reply = commands::pcn::run(&mut self.engine.lock(), &args, &around, &fetch, now);
        env.to_js_value(&Reply::from(reply))
    }

    /// The transcript's lines for the sweeps that were made at or after this time.
    #[napi(catch_unwind, ts_return_type = "wire.SweepLine[]")]
    pub fn swept_since<'e>(&self, env: &'e Env, since: f64) -> Result<Unknown<'e>> {
        env.to_js_value(&sweep::lines_since(self.engine.lock().session(), since))
    }

    #[napi(catch_unwind, ts_return_type = "wire.Reply")]
    pub fn max_context<'e>(&self, env: &'e Env, args: String, system_prompt: String) -> Result<Unknown<'e>> {
        env.to_js_value(&Reply::from(commands::max_context::run(&mut self.engine.lock(), &args, &system_prompt)))
    }
}
