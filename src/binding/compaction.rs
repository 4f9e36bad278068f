//! Compaction, ours and Pi's.

use napi::{Env, Result, Unknown, bindgen_prelude::Function};
use napi_derive::napi;
use pcn_core::policy::compaction::CompactionOutcome;

use super::ContextEngine;

#[napi]
impl ContextEngine {
    /// The compaction to start now, if any. `piHasCut` says whether Pi's own `/compact` would find anything to do,
    /// and `tick` is the time on a clock that never goes back.
    #[napi(
        catch_unwind,
        ts_args_type = "occasion: wire.Occasion, piHasCut: () => boolean, now: number, tick: number",
        ts_return_type = "wire.CompactionPlan | null"
    )]
    pub fn compaction_due<'e>(
        &self,
        env: &'e Env,
        occasion: Unknown,
        pi_has_cut: Function<(), bool>,
        now: f64,
        tick: f64,
    ) -> Result<Unknown<'e>> {
        let (occasion, pi_has_cut) = (env.from_js_value(occasion)?, || pi_has_cut.call(()).unwrap_or(false));
        env.to_js_value(&self.engine.lock().pruner_mut().compaction_due(&occasion, &pi_has_cut, now, tick))
    }

    /// Returns whether the summary is to be stored.
    #[napi(catch_unwind, ts_args_type = "outcome: wire.CompactionOutcome, tick: number")]
    pub fn compaction_ended(&self, env: &Env, outcome: Unknown, tick: f64) -> Result<bool> {
        Ok(self.engine.lock().pruner_mut().compaction_ended(&env.from_js_value(outcome)?, tick))
    }

    #[napi(
        catch_unwind,
        ts_args_type = "reason: wire.CompactionReason, firstKept: string",
        ts_return_type = "wire.CompactionAdvice"
    )]
    pub fn advise_compaction<'e>(&self, env: &'e Env, reason: Unknown, first_kept: String) -> Result<Unknown<'e>> {
        env.to_js_value(&self.engine.lock().pruner_mut().advise_compaction(env.from_js_value(reason)?, &first_kept))
    }

    /// Why a model's summary cannot be used, if it cannot.
    #[napi(catch_unwind)]
    pub fn summary_problem(&self, summary: String) -> Option<String> {
        CompactionOutcome::Written { summary }.check().err().flatten()
    }

    /// The entries that another extension keeps from the model, compacted ones included.
    #[napi(catch_unwind)]
    pub fn withheld(&self) -> Vec<String> {
        self.engine.lock().session().withheld().map(str::to_owned).collect()
    }
}
