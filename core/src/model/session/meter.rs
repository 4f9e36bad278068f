//! What each model call was sent and what the provider counted for it.

use std::sync::Arc;

use super::{CacheFacts, Calibration, caching::Repeat};
use crate::model::{
    entry::Usage,
    route::Route,
    view::{Cause, Content, Size, Weights},
};

/// The request behind one step. `calls[i]` belongs to `steps[i]`.
#[derive(Clone, Debug)]
pub struct ModelCall {
    /// When it was sent, in milliseconds since the epoch.
    pub at: f64,
    pub route: Arc<Route>,
    pub usage: Usage,
    pub content: Content,
    /// Estimated. Times `scale`, it is in the provider's tokens.
    pub size: Size,
    pub scale: f64,
    pub weights: Weights,
    /// Estimated tokens of our hint and our tools.
    pub overhead: u32,
    /// Estimated tokens that the shelf kept out.
    pub shelved: u32,
    /// The tools that were on offer, shelved ones too.
    pub tools: Arc<[String]>,
    /// The first message that the last compaction had kept, and that compaction's own message.
    pub live_from: usize,
    pub compaction: Option<usize>,
    /// How long the cache had gone unused and unrefreshed.
    pub pause_ms: f64,
    /// That was longer than the cache is known to live.
    pub had_expired: bool,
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
    /// Bare Pi would not have spent it, or not at this point.
    pub is_ours: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Meter {
    pub calls: Vec<ModelCall>,
    pub spending: Vec<Spending>,
    /// When the cache was last used or refreshed.
    pub cache_touched_at: Option<f64>,
    /// Why we have changed what was sent, if we have since the last reply.
    pub rewritten: Option<Cause>,
    /// There has been a compaction since the last reply.
    pub compacted: bool,
    /// Since the last reply something else has changed what was sent, such as the system prompt or a context edit.
    pub(super) disturbed: bool,
    /// Milliseconds from the request to the first token of the reply that is about to be ingested.
    pub(super) first_token_ms: Option<f64>,
    /// For the model that the view is for.
    pub calibration: Calibration,
    /// For each model that has answered.
    caches: Vec<(Arc<Route>, CacheFacts)>,
}

impl Meter {
    /// The provider's tokens for each estimated one.
    pub fn scale(&self) -> f64 {
        self.calibration.scale()
    }

    /// An estimate in the provider's tokens.
    pub fn calibrated(&self, estimate: u32) -> u32 {
        (f64::from(estimate) * self.scale()).round() as u32
    }

    /// The estimate that stands for this many of the provider's tokens.
    pub fn uncalibrated(&self, tokens: u32) -> u32 {
        (f64::from(tokens) / self.scale()) as u32
    }

    pub fn cache_facts(&self, route: &Route) -> &CacheFacts {
        static NONE_YET: once_cell::sync::Lazy<CacheFacts> = once_cell::sync::Lazy::new(CacheFacts::default);
        self.caches.iter().find(|(known, _)| known.is_same_model(route)).map_or(&NONE_YET, |(_, facts)| facts)
    }

    /// Learns from the usage of a request that held `content`.
    pub(super) fn learn(&mut self, at: f64, route: &Arc<Route>, usage: Usage, content: Content, edits: Edits) {
        let (prompt, timing) = (usage.prompt(), self.first_token_ms.take());
        let is_disturbed = std::mem::take(&mut self.disturbed) || self.rewritten.is_some() || self.compacted;
        if prompt == 0 {
            return;
        }
        let last = self.calls.last().filter(|last| last.route.is_same_model(route) && last.usage.prompt() > 0);
        let extended = last.filter(|_| !is_disturbed);
        match extended {
            Some(last) if edits != Edits::InNewPart => {
                self.calibration.note_growth(last.content, content, f64::from(prompt) - f64::from(last.usage.prompt()));
            }
            None if last.is_none() && edits == Edits::None => self.calibration.note_start(content, prompt.into()),
            _ => {}
        }
        self.calibration.anchor(content, prompt.into(), edits != Edits::None);

        if self.caches.iter().all(|(known, _)| !known.is_same_model(route)) {
            self.caches.push((Arc::clone(route), CacheFacts::default()));
        }
        let Some((_, facts)) = self.caches.iter_mut().find(|(known, _)| known.is_same_model(route)) else { return };
        facts.note_read(usage.cache_read);
        if let Some(repeated) = extended.map(|last| last.usage.prompt().min(prompt)) {
            let pause_ms = self.cache_touched_at.map_or(0.0, |touched| at - touched);
            facts.note_repeat(route, Repeat { repeated, cache_read: usage.cache_read, pause_ms });
            timing.inspect(|&milliseconds| facts.note_timing(prompt, prompt - repeated, milliseconds));
        }
    }

    pub(super) fn note_spending(&mut self, kind: &str, usage: Usage, at: f64, is_ours: bool) {
        if kind == "cache_warm" {
            self.cache_touched_at = Some(at);
        }
        self.spending.push(Spending { kind: kind.to_owned(), at, usage, step: self.calls.len(), is_ours });
    }
}

/// Where a request holds content whose size we do not know.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Edits {
    None,
    /// In what earlier requests held too, such as a message that another extension shortens.
    InOldPart,
    InNewPart,
}
