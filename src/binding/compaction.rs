//! Compaction, ours and Pi's.

use napi::{Env, Result, Unknown};
use napi_derive::napi;

use super::ContextEngine;

#[napi]
impl ContextEngine {
    #[napi(catch_unwind, ts_return_type = "wire.CompactionPlan | null")]
    pub fn compaction_due<'e>(&self, env: &'e Env, now: f64, prompt: String) -> Result<Unknown<'e>> {
        env.to_js_value(&self.engine.lock().compaction_due(now, &prompt))
    }

    /// The entries that another extension keeps from the model, compacted ones included.
    #[napi(catch_unwind)]
    pub fn withheld(&self) -> Vec<String> {
        self.engine.lock().session.withheld().map(str::to_owned).collect()
    }

    #[napi(catch_unwind, ts_args_type = "outcome: wire.Outcome, now: number")]
    pub fn compaction_ended(&self, env: &Env, outcome: Unknown, now: f64) -> Result<()> {
        self.engine.lock().compaction_ended(env.from_js_value(outcome)?, now);
        Ok(())
    }

    #[napi(
        catch_unwind,
        ts_args_type = "reason: wire.CompactionReason, firstKept: string",
        ts_return_type = "wire.CompactionAdvice"
    )]
    pub fn advise_compaction<'e>(&self, env: &'e Env, reason: Unknown, first_kept: String) -> Result<Unknown<'e>> {
        env.to_js_value(&self.engine.lock().advise_compaction(env.from_js_value(reason)?, &first_kept))
    }
}
