//! The state of one Pi session, and the order in which things are decided for it.

use serde::Serialize;
use ts_rs::TS;

use super::{
    Host, Notices, Settings,
    ceiling::{self, Ceiling},
    compaction::{self, CompactionAdvice, CompactionOutcome, CompactionPlan, CompactionReason, Occasion, Pacing},
    limit, planner,
    rules::{self, Reach, Scope},
    shelf::{self, ShelfFrame},
    thinking,
};
use crate::{
    model::{
        catalogue::Catalogue,
        entry::Entry,
        session::{HINT_SECTION, Session},
        transcript::RECALL_TOOL,
        view::{Cause, Change, Decision, Record, omit_bound},
    },
    policy::cycle::Cycle,
    text::{abbreviate, failures, plural, secrets},
};

/// The most records before one request. Arrivals, each reach of a forced sweep and paging make one each.
const MOST_RECORDS: usize = 12;
/// A request may pass the limit by this factor before a stopgap summary is made for it.
const TOLERANCE: f64 = 1.03;

/// What the model must know about the view. It is paid for on every call.
const HINT: &str = "Old tool output and steps may be replaced by stubs and logs that start with \"[pcn\" and give refs such as \
    r12. When you need what one stands for, call context_recall with its ref; never guess it, and never copy a stub into a file.";

/// What the extension needs in order to send the view.
#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Frame<'a> {
    /// Only those that differ from the last frame's.
    pub changes: Vec<Change<'a>>,
    /// The last reply's usage describes a larger request than the next one.
    pub stale_usage: bool,
    /// A compaction of ours may become due at the end of a step.
    pub may_compact: bool,
    /// The time to a reply's first token would tell whether the server has a cache.
    pub wants_timing: bool,
    pub shelf: Option<ShelfFrame>,
    pub notices: Vec<String>,
}

/// Follows one branch of a session and decides what its requests hold.
///
/// It changes the view only by handing out a [`Record`]. The caller stores that in Pi's session and hands the new
/// entry back, so a live session, a resumed one and a replay are built by the same code.
pub struct Pruner {
    session: Session,
    settings: Settings,
    pacing: Pacing,
    notices: Notices,
}

impl Pruner {
    pub fn new(session: Session, settings: Settings) -> Self {
        failures::prepare();
        secrets::prepare();
        let mut pruner = Self { session, settings, pacing: Pacing::default(), notices: Notices::default() };
        pruner.set_host(pruner.settings.host.clone());
        pruner
    }

    pub fn session(&self) -> &Session {
        &self.session
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn notices(&mut self) -> &mut Notices {
        &mut self.notices
    }

    /// Puts another branch in the place of this one.
    pub fn replace_session(&mut self, session: Session) {
        self.session = session;
    }

    /// Takes the entries that were added to the branch.
    pub fn ingest(&mut self, entries: impl IntoIterator<Item = Entry>, catalogue: Catalogue) {
        self.session.ingest(entries, catalogue);
        self.configure(|_| {});
    }

    /// Changes the user's settings. Pi's own go through `set_host`.
    pub fn configure(&mut self, change: impl FnOnce(&mut Settings)) {
        change(&mut self.settings);
        self.settings.limit.follow_window(self.session.route.model.context_window);
    }

    pub fn set_host(&mut self, host: Host) {
        self.session.select(host.model.clone());
        self.configure(|settings| settings.host = host);
        if let Some(warning) = ceiling::limit_above_window(&self.session, &self.settings) {
            self.notices.warn(warning);
        }
    }

    /// The first token of the next reply came this long after its request.
    pub fn note_first_token(&mut self, milliseconds: f64) {
        self.session.note_first_token(milliseconds);
    }

    /// Our section of the system prompt. One that is already cached stays while we are off: stubs may still stand.
    pub fn hint(&self, tools: &[String]) -> Option<String> {
        let (config, is_cached) =
            (&self.settings.config.system_hint, self.session.transcript.has_section(HINT_SECTION));
        let ours = (is_cached || tools.iter().any(|tool| tool == RECALL_TOOL)).then_some(HINT);
        let text = format!("{}\n{}", ours.unwrap_or_default(), config.text.trim());
        (config.enabled && (self.settings.is_active() || is_cached))
            .then(|| text.trim().to_owned())
            .filter(|text| !text.is_empty())
    }

    /// Decides all that there is to decide before a request.
    ///
    /// `altered` are the entries that another extension changed or dropped in it. `store` appends a record to Pi's
    /// session and returns the new entries. Each record is read back before the next is made.
    pub fn prepare<E>(
        &mut self,
        now: f64,
        altered: &[String],
        mut store: impl FnMut(Record) -> Result<Vec<Entry>, E>,
    ) -> Result<(), E> {
        self.session.note_request();
        for _ in 0..MOST_RECORDS {
            let record = self
                .withhold(altered)
                .or_else(|| self.upgrade())
                .or_else(|| self.arrive())
                .or_else(|| thinking::omit(&self.session, self.settings.kept_thinking?))
                .or_else(|| self.make_room())
                .or_else(|| self.sweep(now));
            let Some(record) = record else { break };
            self.session.ingest(store(record)?, &|_| None);
        }
        self.settle();
        Ok(())
    }

    /// The record that withholds those of `altered` that are not withheld yet.
    pub fn withhold(&self, altered: &[String]) -> Option<Record> {
        let session = &self.session;
        let is_new = |id: &&String| {
            session.transcript.index_of(id).is_some_and(|index| session.view.shapes[index].withheld.is_none())
        };
        let decisions = altered.iter().filter(is_new).map(|id| Decision::Withhold { target: id.clone() });
        session.record(Cause::Neighbour, decisions.collect())
    }

    /// The record that answers the loss of the logs on these results to an extension after ours. The first log to be
    /// lost moves. An extension that takes a second would take the next too, at a cache rewrite each, so logs then end.
    pub fn rescue_logs(&self, carriers: &[String]) -> Option<Record> {
        let is_first = !self.session.view.shapes.iter().any(|shape| shape.lost_log);
        let decision = match carriers {
            [] => return None,
            [carrier] if is_first => Decision::MoveLog { target: carrier.clone() },
            _ => Decision::EndLogs,
        };
        self.session.record(Cause::Neighbour, vec![decision])
    }

    /// Folds that an earlier release stored now render as logs, so this sweep is made even while pruning is off.
    fn upgrade(&self) -> Option<Record> {
        let scope = Scope::new(&self.session, &self.settings.config);
        self.session.record(Cause::Upgrade, rules::rewrite_old_folds(&scope))
    }

    /// Changes to messages that have not been sent yet, which cost no cache.
    fn arrive(&self) -> Option<Record> {
        let (session, transcript) = (&self.session, &self.session.transcript);
        let mut decisions = Vec::new();
        let is_newly_damaged = session.unreadable != session.acknowledged;
        decisions.extend(is_newly_damaged.then_some(Decision::Acknowledge { unreadable: session.unreadable }));
        // Installing or updating this package changes the system prompt and the tools, which thinking is bound to too.
        if is_newly_damaged || session.redeclared_at.is_some_and(|index| index > transcript.sent()) {
            decisions.extend(omit_bound(transcript, &session.view, transcript.live_from));
        }
        if let Some(scope) = Scope::of(session, &self.settings, Reach::Idle) {
            let unsent = |&index: &usize| !transcript.was_sent(index) && session.view.shapes[index].appended.is_none();
            if let Some(index) = transcript.compaction.filter(unsent).filter(|_| scope.can_recall) {
                let ceiling = Ceiling::of(session, &self.settings).map(|ceiling| ceiling.soft);
                let text =
                    compaction::recall_notice(session, transcript.live_from) + &compaction::lost_names(&scope, ceiling);
                decisions.push(Decision::Append { target: transcript.messages[index].id.clone(), text });
            }
            let fresh = transcript.steps.last().into_iter().flat_map(|step| step.results());
            decisions.extend(fresh.filter_map(|index| rules::cut_on_arrival(&scope, index)));
        }
        session.record(Cause::Arrival, decisions)
    }

    /// The gentlest remedy that is left for a view over the ceiling: a sweep, a stopgap summary, then paging.
    fn make_room(&self) -> Option<Record> {
        let (session, settings, size) = (&self.session, &self.settings, self.session.size().view);
        let ceiling = Ceiling::of(session, settings).filter(|ceiling| size > ceiling.soft)?;
        let (scope, is_limited) =
            (Scope::of(session, settings, Reach::Idle), ceiling::working_limit(session, settings).is_some());
        let can_recall = settings.can_recall(session);
        let may_hide_anything = is_limited || (scope.is_some() && can_recall);
        let sweep =
            || session.record(Cause::Limit, limit::relieve(&scope?, &Cycle::new(session, settings, ceiling), ceiling));
        let stopgap = || {
            let least = limit::size_after_paging(session, ceiling);
            let is_needed = may_hide_anything && f64::from(least) > TOLERANCE * f64::from(ceiling.hard);
            session
                .record(Cause::Limit, vec![is_needed.then(|| compaction::stopgap(session, settings, ceiling, least))??])
        };
        let pages = || {
            let may_page = size > ceiling.hard && may_hide_anything;
            session.record(Cause::Limit, may_page.then(|| limit::page_fresh(session, ceiling, can_recall))?)
        };
        sweep().or_else(stopgap).or_else(pages)
    }

    /// A sweep that pays.
    fn sweep(&self, now: f64) -> Option<Record> {
        // What the user was told of a sweep or a restore must hold for the next request.
        let Session { transcript, view, sweeps, .. } = &self.session;
        let was_asked =
            sweeps.last().is_some_and(|last| last.cause == Cause::Command && last.step == transcript.steps.len());
        let is_awaited = was_asked || view.restores.await_request(transcript);
        let scope = Scope::of(&self.session, &self.settings, Reach::Idle).filter(|_| !is_awaited)?;
        planner::sweep(&scope, Cycle::if_outgrown(&self.session, &self.settings).as_ref(), now)
    }

    /// Housekeeping once the request is final.
    fn settle(&mut self) {
        let (session, settings) = (&self.session, &self.settings);

        if let Some(warning) = ceiling::limit_too_small(session, settings) {
            self.notices.warn(warning);
        }
        let broken = ceiling::working_limit(session, settings).filter(|&limit| session.view_tokens() > limit);
        if let Some(limit) = broken.filter(|&limit| f64::from(session.view_tokens()) > 1.1 * f64::from(limit)) {
            let (size, limit) = (abbreviate(session.view_tokens()), abbreviate(limit));
            self.notices.tell(format!(
                "This request takes about {size} tokens, over the limit of {limit}. Your own prompt is never cut."
            ));
        }
        if self.pacing.observe(broken.is_some() || session.view.stopgap.is_some()) {
            self.notices.tell(
                "Three compactions in a row left the context over the limit, so compaction is paused, and the limit is \
                 held by summaries made without a model. It starts again when the context is smaller or you set a new limit."
                    .into(),
            );
        }
    }

    /// Work for a moment when nobody waits. It changes no decision, and spares a later request the time.
    pub fn read_ahead(&self) {
        if self.settings.is_active() {
            self.session.transcript.read_ahead();
        }
    }

    pub fn render(&mut self) -> Frame<'_> {
        if self.session.unreadable > 0 {
            self.notices.warn(format!(
                "{} of decisions in this session cannot be read: damaged, or written by a newer version. \
                 What they removed is sent in full, and nothing is lost.",
                plural(self.session.unreadable, "record")
            ));
        }
        let may_compact = compaction::may_become_due(&self.session, &self.settings);
        let wants_timing = self.session.cache_facts().wants_timing(&self.session.route);
        let Session { transcript, view, meter, .. } = &mut self.session;
        let stale_usage = view.changed_from.is_some() || meter.compacted;
        Frame {
            changes: view.render(transcript),
            stale_usage,
            may_compact,
            wants_timing,
            shelf: shelf::frame(transcript),
            notices: self.notices.take(),
        }
    }

    /// The compaction that we should start now, if any. `pi_has_cut` says whether Pi's own `/compact` would find
    /// anything to summarise, since only then can Pi be asked to compact before a prompt.
    ///
    /// `now` is the time of day, and `tick` that of a clock which never goes back, both in milliseconds.
    pub fn compaction_due(
        &mut self,
        occasion: &Occasion,
        pi_has_cut: &dyn Fn() -> bool,
        now: f64,
        tick: f64,
    ) -> Option<CompactionPlan> {
        if !self.pacing.allows(tick) {
            return None;
        }
        compaction::due(&self.session, &self.settings, occasion, pi_has_cut, now).unwrap_or_else(|refusal| {
            self.notices.warn(refusal.0);
            self.pacing.failed(tick);
            None
        })
    }

    /// Returns whether the summary is to be stored.
    pub fn compaction_ended(&mut self, outcome: &CompactionOutcome, tick: f64) -> bool {
        let Err(failure) = outcome.check() else {
            self.pacing.succeeded(tick);
            return true;
        };
        let seconds = self.pacing.failed(tick);
        if let Some(cause) = failure {
            self.notices.tell(format!("Compaction failed, and nothing was lost. Next try in {seconds} s. {cause}"));
        }
        false
    }

    /// Our answer to a compaction that Pi is about to make, keeping the entries from `first_kept` on.
    pub fn advise_compaction(&mut self, reason: CompactionReason, first_kept: &str) -> CompactionAdvice {
        compaction::advise(&self.session, &self.settings, reason, first_kept).unwrap_or_else(|refusal| {
            self.notices.warn(refusal.0);
            CompactionAdvice { cancel: true, ..CompactionAdvice::default() }
        })
    }

    pub fn is_compaction_paused(&self) -> bool {
        self.pacing.is_paused()
    }

    /// Gives compaction a new chance, as a new limit deserves.
    pub fn resume_compaction(&mut self) {
        self.pacing.resume();
    }
}
