//! What Pi does by itself, with no extension: when it compacts, what that costs, and when it keeps a cache warm.
//! The planner, the ledger and the replay all take bare Pi's side from here.

use std::ops::Range;

use serde::Deserialize;
use ts_rs::TS;

use super::{
    entry::{Kind, Usage},
    route::{MINUTE, Prices, Route},
    transcript::{Call, Transcript},
};
use crate::text::lists;

/// About what a model writes as a summary.
pub const SUMMARY_TOKENS: u32 = 1500;
/// Pi's instructions to the summariser.
const SUMMARY_PROMPT_TOKENS: f64 = 400.0;

/// Pi's settings for its own compaction, with the selected model's overrides applied.
#[derive(Clone, Copy, Debug, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct PiCompaction {
    pub enabled: bool,
    /// Pi compacts when less than this is left of the window.
    pub reserve_tokens: u32,
    pub keep_recent_tokens: u32,
}

impl PiCompaction {
    /// The size of request past which Pi compacts. None if it never does.
    pub fn threshold(&self, window: u32) -> Option<u32> {
        (self.enabled && window > 0).then(|| window.saturating_sub(self.reserve_tokens).max(window / 2))
    }

    /// The first of the messages `from..to` that Pi would keep. None if it would keep them all.
    pub fn cut(&self, transcript: &Transcript, from: usize, to: usize) -> Option<usize> {
        let mut kept = 0;
        let reached = (from..to).rev().find(|&index| {
            kept += transcript.messages[index].pi_tokens;
            kept >= self.keep_recent_tokens
        })?;
        let can_start =
            |&index: &usize| !matches!(transcript.messages[index].kind, Kind::Result | Kind::System | Kind::Compaction);
        (reached..to).find(can_start).or((from..reached).rev().find(can_start)).filter(|&cut| cut > from)
    }
}

/// What it costs to have `tokens` summarised. Pi sends that request past the cache.
pub fn summary_cost(prices: &Prices, tokens: f64) -> f64 {
    (tokens + SUMMARY_PROMPT_TOKENS) * prices.input + f64::from(SUMMARY_TOKENS) * prices.output
}

/// What is written for one compaction.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Summary {
    calls: u32,
    pub tokens: u32,
    /// What the summariser is sent of the summary before.
    pub previous: u32,
}

impl Summary {
    pub fn in_one(previous: u32) -> Self {
        Self { calls: 1, tokens: SUMMARY_TOKENS, previous }
    }

    /// Pi's summary of the `older` messages. If its cut splits a turn, that turn's start gets a call of its own.
    pub fn of(transcript: &Transcript, older: Range<usize>, previous: u32) -> Self {
        let kind = |index: usize| transcript.messages[index].kind;
        let starts_turn = |&index: &usize| matches!(kind(index), Kind::User | Kind::Aside | Kind::BranchSummary);
        match (older.start..=older.end).rev().find(starts_turn).filter(|&turn| turn < older.end) {
            None => Self::in_one(previous),
            Some(turn) if (older.start..turn).all(|index| matches!(kind(index), Kind::System | Kind::Compaction)) => {
                Self { calls: 1, tokens: previous + SUMMARY_TOKENS, previous: 0 }
            }
            Some(_) => Self { calls: 2, tokens: 2 * SUMMARY_TOKENS, previous },
        }
    }

    /// `tokens` are all that its calls are sent.
    pub fn cost(&self, prices: &Prices, tokens: f64) -> f64 {
        summary_cost(prices, tokens) + f64::from(self.calls - 1) * summary_cost(prices, 0.0)
    }
}

/// The paths that Pi lists at the end of its summary of the `older` messages.
pub fn listed_files(transcript: &Transcript, older: Range<usize>) -> impl Iterator<Item = &str> {
    let steps = transcript.messages[older].iter().filter_map(|message| transcript.step_of(message));
    let calls = steps.flat_map(|step| &step.calls).flat_map(Call::with_nested);
    calls.filter(|call| lists("read write edit", &call.tool)).filter_map(|call| call.arguments.get("path")?.as_str())
}

/// What Pi holds against its threshold: the last reply's `usage`, and in mid-run its own count of what came since.
pub fn context_tokens(transcript: &Transcript, usage: Usage, is_running: bool) -> u32 {
    let since = transcript.messages.iter().skip(transcript.sent() + 1).filter(|_| is_running);
    since.map(|message| message.pi_tokens).fold(usage.prompt().saturating_add(usage.output), u32::saturating_add)
}

/// What Pi does for the cache during a pause.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Warming {
    /// When each refresh is made, as a share of the cache's lifetime.
    pub every_ms: f64,
    pub refreshes: u32,
    /// The cache is still there when the pause ends.
    pub bridges: bool,
}

/// Pi refreshes a cache of `tokens` while that is expected to save five cents. It takes a user who is `away` to come
/// back with a chance of 15%, and gives up after half an hour, or after an hour while a tool runs.
pub fn warming(route: &Route, tokens: f64, pause_ms: f64, away: bool) -> Option<Warming> {
    let (lifetime, prices) = (route.model.cache_ttl_ms.filter(|ms| *ms > 10_000.0)?, route.prices(tokens as u32));
    let (chance, longest) = if away { (0.15, 30.0 * MINUTE) } else { (1.0, 60.0 * MINUTE) };
    let every_ms = (0.9 * lifetime).min(lifetime - 10_000.0);
    let pays = tokens * (chance * prices.rewrite() - prices.read) >= 0.05;
    let refreshes = if pays { (pause_ms.min(longest) / every_ms) as u32 } else { 0 };
    Some(Warming { every_ms, refreshes, bridges: pause_ms - f64::from(refreshes) * every_ms < lifetime })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::catalogue::{Cost, Model};

    #[test]
    fn pi_warms_only_a_large_cache_and_only_for_a_while() {
        let cost = Cost { input: 4.0, cache_read: 0.2, cache_write: 5.0, ..Cost::default() };
        let route = Route::new(Model { cost, cache_ttl_ms: Some(5.0 * MINUTE), ..Model::default() }, "");
        let after = |tokens, minutes: f64, away| {
            warming(&route, tokens, minutes * MINUTE, away).map(|done| (done.refreshes, done.bridges))
        };
        assert_eq!(after(150_000.0, 10.0, true), Some((2, true)));
        assert_eq!(after(150_000.0, 45.0, true), Some((6, false)));
        assert_eq!(after(60_000.0, 10.0, true), Some((0, false)));
        assert_eq!(after(60_000.0, 45.0, false), Some((10, true)));
    }
}
