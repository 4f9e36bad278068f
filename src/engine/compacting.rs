//! When we compact, and what we say when Pi wants to.

use serde::{Deserialize, Serialize};

use super::Engine;
use crate::{
    compaction::{self, SUMMARY_SHARE},
    limit::{self, Ceiling},
    rules::{self, Reach},
    text::{one_line, tokens},
    view::{Cause, Record},
};

/// The most that a summary without a model takes.
const NATIVE_BYTES: usize = 16 * 1024;

/// A compaction for the extension to carry out.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CompactionPlan {
    pub first_kept: String,
    pub tokens_before: u32,
    /// With this, no model is asked.
    pub summary: Option<String>,
    pub read_files: Vec<String>,
    pub modified_files: Vec<String>,
    pub continue_prompt: String,
    /// Whether the prompt may be a message of its own after a tool result.
    pub prompt_stands_alone: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum CompactionReason {
    Manual,
    /// `/compact` with instructions, which only a model can follow.
    Instructed,
    Threshold,
    Overflow,
}

/// Our answer to a compaction that Pi is about to make.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CompactionAdvice {
    pub cancel: bool,
    /// Use this instead of asking a model.
    pub plan: Option<CompactionPlan>,
    /// A sweep to store first, so that the summary request fits.
    pub record: Option<Record>,
}

#[derive(Debug, Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub enum Outcome {
    Done,
    Cancelled,
    Failed { cause: String },
}

impl Engine {
    /// How full the window would be if this package were removed and Pi had to summarise the raw history.
    fn raw_summary_share(&self) -> f64 {
        let (size, window) = (self.session.size(), self.host.model.context_window);
        let hides_history = self.host.compacts && window > 0 && size.raw > size.view;
        if hides_history { f64::from(self.session.meter.calibrated(size.raw_summary)) / f64::from(window) } else { 0.0 }
    }

    pub(super) fn may_compact(&self) -> bool {
        self.limit.tokens.is_some() || self.raw_summary_share() > SUMMARY_SHARE / 2.0
    }

    /// Where to cut, if the view is over `ceiling` for good or the raw history is about to outgrow a summary.
    fn needed_cut(&self, ceiling: Ceiling) -> Option<usize> {
        let outgrows = self.raw_summary_share() > SUMMARY_SHARE;
        if !outgrows && self.session.size().view <= ceiling.soft {
            return None;
        }
        let keep = compaction::kept_tokens(ceiling, self.session.meter.uncalibrated(self.host.keep_recent_tokens));
        let cut = compaction::cut_point(&self.session, keep)?;
        (outgrows || compaction::is_needed(&self.session, self.scope(Reach::Bare).as_ref(), ceiling, cut))
            .then_some(cut)
    }

    /// The compaction that we should start now, if any. `prompt` is about to be added.
    pub fn compaction_due(&mut self, now: f64, prompt: &str) -> Option<CompactionPlan> {
        if !self.may_compact() || !self.pacing.allows(now) {
            return None;
        }
        let plan = self.compaction_plan(self.needed_cut(self.ceiling()?.less(tokens::estimate(prompt)))?);
        if plan.is_none() {
            self.pacing.failed(now);
        }
        plan
    }

    fn writes_summaries(&self) -> bool {
        let config = &self.settings.config.native_compaction_integration;
        self.settings.is_active() && config.enabled && self.session.view_tokens() >= config.max_context_size
    }

    /// None if we were to write the summary, could not, and may not leave it to a model.
    fn compaction_plan(&mut self, cut: usize) -> Option<CompactionPlan> {
        let session = &self.session;
        // At about four bytes a token, a summary fills at most an eighth of the room.
        let bytes = self.ceiling().map_or(NATIVE_BYTES, |ceiling| NATIVE_BYTES.min(ceiling.soft as usize / 2));
        let summary = self.writes_summaries().then(|| compaction::native_summary(session, cut, bytes));
        if summary == Some(None) && !self.settings.config.native_compaction_integration.fallback_on_failure {
            self.notices.warn(
                "Compaction is cancelled: there is no prompt to build a summary on, and fallbackOnFailure is off."
                    .into(),
            );
            return None;
        }
        let (read_files, modified_files) = compaction::touched_files(session, cut, bytes / 4);
        Some(CompactionPlan {
            first_kept: session.transcript.messages[cut].id.clone(),
            tokens_before: session.view_tokens(),
            summary: summary.flatten(),
            read_files,
            modified_files,
            continue_prompt: self.limit.continue_prompt().to_owned(),
            prompt_stands_alone: session.route.accepts_folds(),
        })
    }

    pub fn compaction_ended(&mut self, outcome: Outcome, now: f64) {
        match outcome {
            Outcome::Done => self.pacing.succeeded(now),
            Outcome::Cancelled => drop(self.pacing.failed(now)),
            Outcome::Failed { cause } => {
                let seconds = self.pacing.failed(now);
                self.notices.tell(format!(
                    "Compaction failed, and nothing was lost. Next try in {seconds} s. {}",
                    one_line(&cause, 300)
                ));
            }
        }
    }

    /// Pi's own check may rest on a raw estimate, so it is asked again of the view.
    pub fn advise_compaction(&mut self, reason: CompactionReason, first_kept: &str) -> CompactionAdvice {
        let (size, window) = (self.session.size(), self.window_ceiling());
        let shapes = self.scope(Reach::Idle).is_some_and(|scope| scope.can_recall);
        let needless = |window: Ceiling| {
            self.needed_cut(window).is_none() && (shapes || (size.raw > size.view && size.view <= window.soft))
        };
        if reason == CompactionReason::Threshold && window.is_some_and(needless) {
            return CompactionAdvice { cancel: true, ..CompactionAdvice::default() };
        }
        let ours = reason != CompactionReason::Instructed && self.writes_summaries();
        if let Some(cut) = self.session.transcript.index_of(first_kept).filter(|_| ours) {
            match self.compaction_plan(cut) {
                Some(CompactionPlan { summary: None, .. }) => {}
                plan => return CompactionAdvice { cancel: plan.is_none(), plan, record: None },
            }
        }
        let crowded = reason == CompactionReason::Overflow || window.is_some_and(|window| size.view > window.soft);
        let sweep = self
            .scope(Reach::Old)
            .filter(|_| crowded)
            .map(|scope| rules::write(&scope, &limit::proposals_at(&scope, Reach::Old)));
        CompactionAdvice {
            record: self.session.record(Cause::Limit, sweep.unwrap_or_default()),
            ..CompactionAdvice::default()
        }
    }
}
