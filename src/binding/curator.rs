//! The curator.

use napi::{Env, Result, Unknown};
use napi_derive::napi;

use super::ContextEngine;

#[napi]
impl ContextEngine {
    /// The decision model to look up in Pi, if there is any work for the curator.
    #[napi(catch_unwind)]
    pub fn judge_wanted(&self, now: f64) -> Option<String> {
        self.engine.lock().judge_wanted(now).map(str::to_owned)
    }

    #[napi(catch_unwind, ts_args_type = "judge: wire.Judge | null", ts_return_type = "wire.Reply | null")]
    pub fn judge_found<'e>(&self, env: &'e Env, judge: Unknown) -> Result<Unknown<'e>> {
        env.to_js_value(&self.engine.lock().judge_found(env.from_js_value(judge)?))
    }

    #[napi(catch_unwind, ts_return_type = "wire.JudgeRequest | null")]
    pub fn judge_request<'e>(&self, env: &'e Env, now: f64) -> Result<Unknown<'e>> {
        env.to_js_value(&self.engine.lock().judge_request(now))
    }

    #[napi(
        catch_unwind,
        ts_args_type = "outcome: wire.JudgeOutcome, now: number",
        ts_return_type = "wire.DecisionRecord | null"
    )]
    pub fn judge_answered<'e>(&self, env: &'e Env, outcome: Unknown, now: f64) -> Result<Unknown<'e>> {
        env.to_js_value(&self.engine.lock().judge_answered(&env.from_js_value(outcome)?, now))
    }

    /// The units that the curator has had removed at or after this time.
    #[napi(catch_unwind, ts_return_type = "wire.CuratorNotice[]")]
    pub fn curated_since<'e>(&self, env: &'e Env, since: f64) -> Result<Unknown<'e>> {
        env.to_js_value(&pcn_core::report::curated::removed_since(self.engine.lock().session(), since))
    }
}
