//! When we compact, and what we say when Pi wants to.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{cut, summary};
use crate::{
    error::{Refusal, Result},
    model::{
        session::Session,
        view::{Cause, Decision, Record},
    },
    policy::{
        Settings,
        ceiling::Ceiling,
        cycle::{Cycle, kept_tokens},
        planner::Cache,
        rules::{self, Reach, Scope},
    },
    text::{one_line, tokens},
};

/// The most that a summary without a model takes.
const NATIVE_BYTES: usize = 16 * 1024;
const STOPGAP_HEAD: &str = "[pcn record of the earlier conversation, not a message from the user]";
/// The share of the window that bare Pi's summary request may reach. The rest is for the summary itself.
const SUMMARY_SHARE: f64 = 0.8;

/// From this share on, the compaction that this calls for is made at the first moment when the cache is cold.
const EARLY_SUMMARY_SHARE: f64 = 0.65;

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
    /// The model to ask before the session's own, as `provider/id`.
    pub model: Option<String>,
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
    /// The model to ask for Pi's summary, as `provider/id`. If it fails, Pi asks the session's own.
    pub model: Option<String>,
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
    pub fn check(&self) -> std::result::Result<(), Option<String>> {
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
    let (size, window) = (session.size(), session.route.model.context_window);
    let hides_history = host.compaction.enabled && window > 0 && size.raw > size.view;
    if hides_history { f64::from(session.meter.calibrated(size.raw_summary)) / f64::from(window) } else { 0.0 }
}

/// Whether it is worth asking for `due` after each step.
pub fn may_become_due(session: &Session, settings: &Settings) -> bool {
    let outgrew_window =
        || Ceiling::of_window(session, settings).is_some_and(|window| session.size().raw > window.soft);
    settings.limit.tokens.is_some()
        || session.view.stopgap.is_some()
        || raw_summary_share(session, settings) > EARLY_SUMMARY_SHARE / 2.0
        || (settings.host.compaction.enabled && settings.is_active() && outgrew_window())
}

/// Where to cut, if a compaction is the best deal under `ceiling`, or is needed for another reason: a stopgap summary
/// waits for a real one, or the raw history is about to outgrow bare Pi's summariser.
fn needed_cut(session: &Session, settings: &Settings, ceiling: Ceiling, is_cold: bool) -> Option<usize> {
    let outgrows = raw_summary_share(session, settings) > if is_cold { EARLY_SUMMARY_SHARE } else { SUMMARY_SHARE };
    let (size, is_owed) = (session.size(), outgrows || session.view.stopgap.is_some());
    if !is_owed && size.view.max(size.raw) <= ceiling.soft {
        return None;
    }
    let cut = cut::cut_point(session, kept_tokens(session, settings, ceiling))?;
    let (sweeps, cycle) = (Scope::of(session, settings, Reach::Bare), Cycle::new(session, settings, ceiling));
    (is_owed || cut::wins(session, sweeps.as_ref(), &cycle, ceiling, cut)).then_some(cut)
}

/// A summary made at once and without a model, for a request that would break the limit because no compaction could
/// be made in time. `unpaged` is what paging could bring the view down to.
pub fn stopgap(session: &Session, settings: &Settings, ceiling: Ceiling, unpaged: u32) -> Option<Decision> {
    let (transcript, bytes) = (&session.transcript, summary_bytes(Some(ceiling)));
    let cut = cut::cut_point(session, kept_tokens(session, settings, ceiling));
    // If the last step alone is too large, it goes too. The user's own prompt never does.
    let suffices =
        |&cut: &usize| unpaged.saturating_sub(session.view.size_before(cut).view) + bytes as u32 / 4 <= ceiling.hard;
    let after_last_step = transcript.steps.last().and_then(|step| step.messages().max()).map(|last| last + 1);
    let cut = cut.filter(suffices).or(cut.max(after_last_step.filter(|&after| after > transcript.last_prompt)))?;
    let text = summary::native_summary(session, cut, bytes).unwrap_or_default() + &summary::recall_notice(session, cut);
    let is_progress =
        cut > session.view.first_shown(transcript) && session.view.size_before(cut).view > tokens::estimate(&text);
    is_progress.then(|| Decision::Stopgap {
        through: transcript.messages[cut - 1].id.clone(),
        text: format!("{STOPGAP_HEAD}\n{text}"),
    })
}

/// At about four bytes a token, a summary without a model fills at most an eighth of the room.
fn summary_bytes(ceiling: Option<Ceiling>) -> usize {
    ceiling.map_or(NATIVE_BYTES, |ceiling| NATIVE_BYTES.min(ceiling.soft as usize / 2))
}

fn summariser(settings: &Settings) -> Option<String> {
    Some(settings.config.compaction.model.trim().to_owned()).filter(|model| !model.is_empty() && settings.is_active())
}

/// The compaction to start on this occasion, if any.
pub fn due(
    session: &Session,
    settings: &Settings,
    occasion: &Occasion,
    pi_has_cut: &dyn Fn() -> bool,
    now: f64,
) -> Result<Option<CompactionPlan>> {
    let cut_for = |prompt: &str| {
        let ceiling = Ceiling::of(session, settings).filter(|_| may_become_due(session, settings))?;
        needed_cut(session, settings, ceiling.less(tokens::estimate(prompt)), Cache::new(session, now).is_cold())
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
    let bytes = summary_bytes(Ceiling::of(session, settings));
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
        model: summariser(settings),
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
        // A view that fits the last model's window is not why Pi asks: a router has picked a smaller model.
        let is_explained = !session.is_routed() || size.view > window.soft;
        is_explained
            && needed_cut(session, settings, window, false).is_none()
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
    let crowded = reason == CompactionReason::Overflow
        || (session.is_routed() && reason == CompactionReason::Threshold)
        || window.is_some_and(|window| size.view > window.soft);
    let sweep = scope.filter(|_| crowded).map(|scope| rules::write(&scope, &scope.propose()));
    Ok(CompactionAdvice {
        model: summariser(settings),
        record: session.record(Cause::Limit, sweep.unwrap_or_default()),
        ..CompactionAdvice::default()
    })
}
