//! `/pcn` and `/max-context`.

use napi::{Env, Result, Unknown};
use napi_derive::napi;
use pcn_core::report::Reply;

use super::ContextEngine;
use crate::app::commands;

#[napi(catch_unwind, ts_return_type = "wire.Completion[]")]
pub fn completions(env: &Env, command: String, typed: String) -> Result<Unknown<'_>> {
    env.to_js_value(&commands::completions(&command, &typed))
}

#[napi]
impl ContextEngine {
    #[napi(
        catch_unwind,
        ts_args_type = "args: string, around: wire.Surroundings, now: number",
        ts_return_type = "wire.Reply"
    )]
    pub fn pcn<'e>(&self, env: &'e Env, args: String, around: Unknown, now: f64) -> Result<Unknown<'e>> {
        env.to_js_value(&Reply::from(commands::pcn::run(
            &mut self.engine.lock(),
            &args,
            &env.from_js_value(around)?,
            now,
        )))
    }

    #[napi(catch_unwind, ts_return_type = "wire.Reply")]
    pub fn max_context<'e>(&self, env: &'e Env, args: String, system_prompt: String) -> Result<Unknown<'e>> {
        env.to_js_value(&Reply::from(commands::max_context::run(&mut self.engine.lock(), &args, &system_prompt)))
    }
}
