//! What each model call was sent and what the provider counted for it.

use std::sync::Arc;

use super::{HINT_SECTION, Session};
use crate::model::{
    entry::Usage,
    route::Route,
    transcript::RECALL_TOOL,
    view::{Cause, Size},
};

/// Estimates are never off by more than this factor. Usage that says so is not about this request.
const PLAUSIBLE: f64 = 4.0;

/// The request behind one step. `calls[i]` belongs to `steps[i]`.
#[derive(Clone, Debug)]
pub struct ModelCall {
    /// When it was sent, in milliseconds since the epoch.
    pub at: f64,
    pub route: Arc<Route>,
    pub usage: Usage,
    /// Estimated. Times `scale`, it is in the provider's tokens.
    pub size: Size,
    pub scale: f64,
    /// When the cache was last used or refreshed before this call.
    pub cache_touched_at: Option<f64>,
    /// Why we changed what had been sent before, if we did.
    pub rewritten: Option<Cause>,
    pub after_compaction: bool,
}

/// Money spent outside a step: a cache refresh, a summary, the curator.
#[derive(Clone, Debug)]
pub struct Spending {
    pub kind: String,
    /// Milliseconds since the epoch.
    pub at: f64,
    pub usage: Usage,
    /// How many steps came before it.
    pub step: usize,
}

#[derive(Debug, Default)]
pub struct Meter {
    pub calls: Vec<ModelCall>,
    pub spending: Vec<Spending>,
    pub cache_touched_at: Option<f64>,
    /// What has happened since the last reply.
    pub rewritten: Option<Cause>,
    pub compacted: bool,
}

impl Meter {
    /// The provider's tokens for each estimated one.
    pub fn scale(&self) -> f64 {
        self.calls.last().map_or(1.0, |call| call.scale)
    }

    /// An estimate in the provider's tokens.
    pub fn calibrated(&self, estimate: u32) -> u32 {
        (f64::from(estimate) * self.scale()).round() as u32
    }

    /// The estimate that stands for this many of the provider's tokens.
    pub fn uncalibrated(&self, tokens: u32) -> u32 {
        (f64::from(tokens) / self.scale()) as u32
    }

    pub(super) fn note_reply(&mut self, at: f64, route: &Arc<Route>, usage: Usage, size: Size) {
        let ratio = f64::from(usage.prompt()) / f64::from(size.view.max(1));
        self.calls.push(ModelCall {
            at,
            route: Arc::clone(route),
            usage,
            size,
            scale: if (1.0 / PLAUSIBLE..=PLAUSIBLE).contains(&ratio) { ratio } else { self.scale() },
            cache_touched_at: self.cache_touched_at.replace(at),
            rewritten: self.rewritten.take(),
            after_compaction: std::mem::take(&mut self.compacted),
        });
    }

    pub(super) fn note_spending(&mut self, kind: &str, usage: Usage, at: f64) {
        if kind == "cache_warm" {
            self.cache_touched_at = Some(at);
        }
        self.spending.push(Spending { kind: kind.to_owned(), at, usage, step: self.calls.len() });
    }
}

impl Session {
    /// Estimated tokens of our hint and recall tool in the request for a step.
    pub fn overhead(&self, step: usize) -> u32 {
        let loaded = self.watched_from.is_some_and(|from| from < self.transcript.steps[step].message);
        let ours = |(is_tool, name): &(bool, String)| name == if *is_tool { RECALL_TOOL } else { HINT_SECTION };
        self.transcript.system.iter().filter(|(part, _)| loaded && ours(part)).map(|(_, tokens)| tokens).sum()
    }
}
