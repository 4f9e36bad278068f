//! The shelf of unused tools.

use napi::{Env, Result, Unknown};
use napi_derive::napi;
use pcn_core::{policy::shelf, report::Reply};

use super::ContextEngine;

#[napi]
impl ContextEngine {
    /// Takes the system prompt and the active tools, for the shelf and the map.
    #[napi(catch_unwind, ts_args_type = "inventory: wire.Inventory")]
    pub fn note_inventory(&self, env: &Env, inventory: Unknown) -> Result<()> {
        self.engine.lock().note_inventory(env.from_js_value(inventory)?);
        Ok(())
    }

    /// The record that changes the shelf before a prompt, if it is to change.
    #[napi(catch_unwind, ts_args_type = "opening: wire.Opening", ts_return_type = "wire.DecisionRecord | null")]
    pub fn review_shelf<'e>(&self, env: &'e Env, opening: Unknown) -> Result<Unknown<'e>> {
        let (mut engine, opening) = (self.engine.lock(), env.from_js_value(opening)?);
        engine.reload_config();
        let state = (engine.session(), engine.settings());
        env.to_js_value(&shelf::review(state, engine.inventory(), &opening, || engine.habits()))
    }

    /// Answers the model's request for shelved tools.
    #[napi(catch_unwind, ts_return_type = "wire.Reply")]
    pub fn load_tools<'e>(&self, env: &'e Env, names: Vec<String>, active: Vec<String>) -> Result<Unknown<'e>> {
        let (text, record) = shelf::answer(self.engine.lock().session(), &names, &active);
        env.to_js_value(&Reply::info(text).storing(record))
    }

    /// The record that omits the thinking which a newly loaded tool makes invalid.
    #[napi(catch_unwind, ts_args_type = "system: wire.SystemMessages", ts_return_type = "wire.DecisionRecord | null")]
    pub fn omit_voided<'e>(&self, env: &'e Env, system: Unknown) -> Result<Unknown<'e>> {
        env.to_js_value(&shelf::omit_voided(self.engine.lock().session(), env.from_js_value(system)?))
    }
}
