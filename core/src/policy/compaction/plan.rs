//! When we compact, and what we say when Pi wants to.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{cut, summary};
use crate::{
    error::{Refusal, Result},
    model::{
        session::Session,
        view::{Cause, Record},
    },
    policy::{
        Settings,
        ceiling::Ceiling,
        limit,
        rules::{self, Reach, Scope},
    },
    text::{one_line, tokens},
};

/// The most that a summary without a model takes.
const NATIVE_BYTES: usize = 16 * 1024;
/// The share of the window that bare Pi's summary request may reach. The rest is for the summary itself.
const SUMMARY_SHARE: f64 = 0.7;

/// A moment at which a compaction could be made.
#[derive(Debug, Deserialize, TS)]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Occasion {
    /// The user's prompt is about to be added.
    Prompt { text: String },
    /// A step and its tools have ended.
    StepEnd {
        /// The step neither failed nor was aborted.
        completed: bool,
        /// Another extension has drafted a compaction for this moment.
        is_taken: bool,
        /// The model will be called again with the step's results.
        continues: bool,
        /// The user has queued a message.
        has_queue: bool,
    },
}

/// A compaction for the extension to carry out.
#[derive(Debug, Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct CompactionPlan {
    /// The id of the first entry that stays.
    pub first_kept: String,
    pub tokens_before: u32,
    /// With this, no model is asked.
    pub summary: Option<String>,
    pub read_files: Vec<String>,
    pub modified_files: Vec<String>,
    /// Goes at the end of the summary, whoever writes it.
    pub postscript: String,
    /// A message to the model that follows the compaction.
    pub follow_up: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum CompactionReason {
    Manual,
    /// `/compact` with instructions, which only a model can follow.
    Instructed,
    Threshold,
    Overflow,
}

/// Our answer to a compaction that Pi is about to make.
#[derive(Debug, Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct CompactionAdvice {
    pub cancel: bool,
    /// A compaction with a summary of ours, to use in place of asking a model.
    pub plan: Option<CompactionPlan>,
    /// A sweep to store first, so that the summary request fits.
    pub record: Option<Record>,
}

/// How an attempt at a planned compaction ended.
#[derive(Debug, Deserialize, TS)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub enum CompactionOutcome {
    Written { summary: String },
    Cancelled,
    Failed { cause: String },
}

impl CompactionOutcome {
    /// An error if nothing may be stored, with the cause if the user must hear of it.
    pub(crate) fn check(&self) -> std::result::Result<(), Option<String>> {
        // Pi adds its lists of files even to an empty summary, and would store that in place of the history.
        let is_empty =
            |text: &str| text.is_empty() || text.starts_with("<read-files>") || text.starts_with("<modified-files>");
        match self {
            Self::Written { summary } if is_empty(summary.trim()) => Err(Some("The model's summary was empty.".into())),
            Self::Written { .. } => Ok(()),
            Self::Cancelled => Err(None),
            Self::Failed { cause } => Err(Some(one_line(cause, 300))),
        }
    }
}

/// How full the window would be if this package were removed and Pi had to summarise the raw history.
fn raw_summary_share(session: &Session, Settings { host, .. }: &Settings) -> f64 {
    let (size, window) = (session.size(), host.model.context_window);
    let hides_history = host.compaction.enabled && window > 0 && size.raw > size.view;
    if hides_history { f64::from(session.meter.calibrated(size.raw_summary)) / f64::from(window) } else { 0.0 }
}

/// Whether it is worth asking for `due` after each step.
pub fn may_become_due(session: &Session, settings: &Settings) -> bool {
    settings.limit.tokens.is_some() || raw_summary_share(session, settings) > SUMMARY_SHARE / 2.0
}

/// Where to cut, if the view is over `ceiling` for good or the raw history is about to outgrow a summary.
fn needed_cut(session: &Session, settings: &Settings, ceiling: Ceiling) -> Option<usize> {
    let outgrows = raw_summary_share(session, settings) > SUMMARY_SHARE;
    if !outgrows && session.size().view <= ceiling.soft {
        return None;
    }
    let keep = cut::kept_tokens(ceiling, session.meter.uncalibrated(settings.host.compaction.keep_recent_tokens));
    let cut = cut::cut_point(session, keep)?;
    let sweeps = Scope::of(session, settings, Reach::Bare);
    (outgrows || cut::is_needed(session, sweeps.as_ref(), ceiling, cut)).then_some(cut)
}

/// The compaction to start on this occasion, if any.
pub fn due(
    session: &Session,
    settings: &Settings,
    occasion: &Occasion,
    pi_has_cut: &dyn Fn() -> bool,
) -> Result<Option<CompactionPlan>> {
    let cut_for = |prompt: &str| {
        let ceiling = Ceiling::of(session, settings).filter(|_| may_become_due(session, settings))?;
        needed_cut(session, settings, ceiling.less(tokens::estimate(prompt)))
    };
    let cut = match *occasion {
        Occasion::Prompt { ref text } => cut_for(text).filter(|_| pi_has_cut()),
        Occasion::StepEnd { completed: false, .. } | Occasion::StepEnd { is_taken: true, .. } => None,
        // Finished work waits for the next prompt where it can, so that nobody waits for a summary that is never used.
        Occasion::StepEnd { continues, has_queue, .. } => {
            cut_for("").filter(|_| continues || has_queue || !pi_has_cut())
        }
    };
    let Some(cut) = cut else { return Ok(None) };
    let mut plan = plan(session, settings, cut)?;
    if let Occasion::StepEnd { continues: true, .. } = occasion {
        let prompt = settings.limit.continue_prompt();
        if session.route.accepts_notes() {
            plan.follow_up = Some(prompt.to_owned());
        } else {
            plan.postscript = format!("\n\n{prompt}");
        }
    }
    Ok(Some(plan))
}

fn writes_summaries(session: &Session, settings: &Settings) -> bool {
    let config = &settings.config.native_compaction_integration;
    settings.is_active() && config.enabled && session.view_tokens() >= config.max_context_size
}

/// Refused if we were to write the summary, could not, and may not leave it to a model.
fn plan(session: &Session, settings: &Settings, cut: usize) -> Result<CompactionPlan> {
    // At about four bytes a token, a summary fills at most an eighth of the room.
    let bytes =
        Ceiling::of(session, settings).map_or(NATIVE_BYTES, |ceiling| NATIVE_BYTES.min(ceiling.soft as usize / 2));
    let summary = writes_summaries(session, settings).then(|| summary::native_summary(session, cut, bytes));
    if summary == Some(None) && !settings.config.native_compaction_integration.fallback_on_failure {
        return Err(Refusal(
            "Compaction is cancelled: there is no prompt to build a summary on, and fallbackOnFailure is off.".into(),
        ));
    }
    let (read_files, modified_files) = summary::touched_files(session, cut, bytes / 4);
    Ok(CompactionPlan {
        first_kept: session.transcript.messages[cut].id.clone(),
        tokens_before: session.view_tokens(),
        summary: summary.flatten(),
        read_files,
        modified_files,
        ..CompactionPlan::default()
    })
}

/// Pi's own check may rest on an estimate of the raw history, so it is made again on the view.
pub fn advise(
    session: &Session,
    settings: &Settings,
    reason: CompactionReason,
    first_kept: &str,
) -> Result<CompactionAdvice> {
    let (size, window) = (session.size(), Ceiling::of_window(session, settings));
    let scope = Scope::of(session, settings, Reach::Old);
    let can_sweep = scope.is_some_and(|scope| scope.can_recall);
    let needless = |window: Ceiling| {
        needed_cut(session, settings, window).is_none()
            && (can_sweep || (size.raw > size.view && size.view <= window.soft))
    };
    if reason == CompactionReason::Threshold && window.is_some_and(needless) {
        return Ok(CompactionAdvice { cancel: true, ..CompactionAdvice::default() });
    }
    let ours = reason != CompactionReason::Instructed && writes_summaries(session, settings);
    if let Some(cut) = session.transcript.message_from(first_kept).filter(|_| ours) {
        let plan = plan(session, settings, cut)?;
        if plan.summary.is_some() {
            return Ok(CompactionAdvice { plan: Some(plan), ..CompactionAdvice::default() });
        }
    }
    let crowded = reason == CompactionReason::Overflow || window.is_some_and(|window| size.view > window.soft);
    let sweep = scope.filter(|_| crowded).map(|scope| rules::write(&scope, &limit::proposals_at(&scope, Reach::Old)));
    Ok(CompactionAdvice {
        record: session.record(Cause::Limit, sweep.unwrap_or_default()),
        ..CompactionAdvice::default()
    })
}
