//! What a step costs in the long run, if the view is cut back to the same size again and again.
//!
//! Sweeping and compacting are compared by this one figure. Each pays once to get down to a floor, and then pays rent
//! on a view that grows until it is cut back again. A floor near the ceiling is dear on both counts.

use super::{Settings, ceiling::Ceiling, rules::Reach};
use crate::model::{
    bare_pi::{self, SUMMARY_TOKENS},
    route::Prices,
    session::Session,
};

/// The view's growth is averaged over this many steps.
const RECENT: usize = 20;

/// Sizes are in estimated tokens, and costs in dollars for a step.
pub struct Cycle {
    prices: Prices,
    size: f64,
    ceiling: f64,
    /// The system prompt and the tools, which stay cached.
    fixed: f64,
    growth: f64,
    /// The share of the history that Pi would send to its summariser.
    summarised: f64,
    /// What a compaction keeps as it is.
    kept: f64,
}

/// The share of what goes that is priced as if the model will fetch it again.
fn refetched(reach: Reach) -> f64 {
    match reach {
        Reach::Idle => 0.05,
        Reach::Old => 0.15,
        Reach::Bare => 0.25,
        Reach::Recent => 0.6,
    }
}

impl Cycle {
    pub fn new(session: &Session, settings: &Settings, ceiling: Ceiling) -> Self {
        let (Session { transcript, view, .. }, size) = (session, session.size());
        let steps = &transcript.steps[transcript.live_steps()];
        let recent = &steps[steps.len().saturating_sub(RECENT)..];
        let all = view.size_before(transcript.messages.len());
        let added = all.raw - recent.first().map_or(0, |step| view.size_before(step.message).raw);
        Self {
            prices: session.prices(),
            size: size.view.into(),
            ceiling: ceiling.soft.into(),
            fixed: size.view.saturating_sub(all.view).into(),
            growth: (f64::from(added) / recent.len().max(1) as f64).max(1.0),
            summarised: f64::from(all.raw_summary) / f64::from(all.raw.max(1)),
            kept: kept_tokens(session, settings, ceiling).into(),
        }
    }

    /// None until bare Pi would have compacted. From then on its bill stops growing, and that is the one to beat.
    pub fn if_outgrown(session: &Session, settings: &Settings) -> Option<Self> {
        let is_outgrown =
            |ceiling: &Ceiling| session.size().raw > ceiling.soft || session.transcript.compaction.is_some();
        Ceiling::of(session, settings).filter(is_outgrown).map(|ceiling| Self::new(session, settings, ceiling))
    }

    /// Paying `once` to get down to `floor`, at most every `steps`, and sooner if the ceiling is reached.
    fn cost(&self, floor: f64, once: f64, steps: f64) -> f64 {
        let steps = steps.min((self.ceiling - floor) / self.growth).max(1.0);
        self.prices.read * (floor + steps * self.growth / 2.0)
            + (once + (floor - self.fixed).max(0.0) * self.prices.rewrite()) / steps
    }

    /// Sweeping to this reach, which frees `freed` now, as often as is cheapest.
    pub fn sweeping(&self, reach: Reach, freed: u32) -> f64 {
        let floor = self.size - f64::from(freed);
        let best_interval =
            (2.0 * (floor - self.fixed).max(0.0) * self.prices.rewrite() / (self.prices.read * self.growth)).sqrt();
        self.cost(floor, 0.0, best_interval) + refetched(reach) * self.growth * self.prices.write
    }

    /// Compacting each time that the ceiling is reached, as bare Pi does. That loses more than any sweep.
    pub fn compacting(&self) -> f64 {
        let floor = self.fixed + f64::from(SUMMARY_TOKENS) + self.kept;
        let summary = bare_pi::summary_cost(&self.prices, (self.ceiling - floor).max(0.0) * self.summarised);
        self.cost(floor, summary, f64::INFINITY) + refetched(Reach::Bare) * self.growth * self.prices.write
    }

    /// The next step, with nothing done.
    pub fn waiting(&self) -> f64 {
        self.prices.read * self.size
    }
}

/// How much of the latest history a compaction of ours keeps as it is.
pub fn kept_tokens(session: &Session, settings: &Settings, ceiling: Ceiling) -> u32 {
    /// The share of the ceiling.
    const KEPT: f64 = 0.3;
    session.meter.uncalibrated(settings.host.compaction.keep_recent_tokens).min((f64::from(ceiling.soft) * KEPT) as u32)
}
