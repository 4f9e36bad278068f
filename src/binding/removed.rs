//! `/removed`.

use napi::{Env, Error, Result, Unknown};
use napi_derive::napi;
use pcn_core::report::{
    Reply,
    removed::{self, Reader},
};

use super::{ContextEngine, FetchEntry, fetching};
use crate::app::commands;

#[napi]
impl ContextEngine {
    #[napi(catch_unwind, ts_args_type = "args: string, fetch: Fetch, now: number", ts_return_type = "wire.Reply")]
    pub fn removed<'e>(&self, env: &'e Env, args: String, fetch: FetchEntry, now: f64) -> Result<Unknown<'e>> {
        env.to_js_value(&Reply::from(commands::removed::run(&self.engine.lock(), &args, &fetching(&fetch), now)))
    }

    #[napi(
        catch_unwind,
        ts_args_type = "selection: wire.Selection, fetch: Fetch, now: number",
        ts_return_type = "wire.Listing"
    )]
    pub fn removed_listing<'e>(
        &self,
        env: &'e Env,
        selection: Unknown,
        fetch: FetchEntry,
        now: f64,
    ) -> Result<Unknown<'e>> {
        env.to_js_value(&removed::listing(
            &self.engine.lock().recall(&fetching(&fetch)),
            &env.from_js_value(selection)?,
            now,
        ))
    }

    #[napi(catch_unwind, ts_args_type = "ref: string, fetch: Fetch", ts_return_type = "wire.Contents")]
    pub fn removed_contents<'e>(&self, env: &'e Env, reference: String, fetch: FetchEntry) -> Result<Unknown<'e>> {
        let engine = self.engine.lock();
        let contents =
            removed::contents(&engine.recall(&fetching(&fetch)), engine.inventory(), &reference, Reader::Terminal);
        env.to_js_value(&contents.map_err(|error| Error::from_reason(error.to_string()))?)
    }
}
