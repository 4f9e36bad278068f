//! What is decided before a request, in order: arrivals, the limit, a sweep that pays.

use super::Engine;
use crate::{
    compaction,
    limit::{self, Ceiling},
    planner,
    rules::{self, Reach, Scope},
    transcript::RECALL_TOOL,
    view::{Cause, Decision, Record, omit_bound},
};

/// Estimates can be a little low, and the reply needs room.
const WINDOW_SHARE: f64 = 0.96;

impl Engine {
    /// What rules may look at, unless we are not to remove anything.
    pub fn scope(&self, reach: Reach) -> Option<Scope<'_>> {
        let can_recall = self.session.transcript.has_tool(RECALL_TOOL);
        self.settings.is_active().then_some(Scope {
            session: &self.session,
            config: &self.settings.config,
            reach,
            can_recall,
        })
    }

    pub(super) fn window_ceiling(&self) -> Option<Ceiling> {
        let (window, meter) = (self.host.model.context_window, &self.session.meter);
        let soft = window.saturating_sub(self.host.reserve_tokens).max(window / 2);
        let hard = ((f64::from(window) * WINDOW_SHARE) as u32).max(soft);
        (window > 0).then(|| Ceiling { soft: meter.uncalibrated(soft), hard: meter.uncalibrated(hard) })
    }

    /// Why the limit leaves no room to work in. A file may hold any limit, and the tools can grow.
    pub fn limit_too_small(&self) -> Option<String> {
        limit::too_small(self.limit.tokens?, self.session.transcript.system_tokens())
    }

    fn working_limit(&self) -> Option<u32> {
        self.limit.tokens.filter(|_| self.limit_too_small().is_none())
    }

    /// The limit or the window, whichever is lower.
    pub fn ceiling(&self) -> Option<Ceiling> {
        let limit = self.working_limit().map(|tokens| self.session.meter.uncalibrated(tokens));
        let ceilings = [limit.map(|limit| Ceiling { soft: limit, hard: limit }), self.window_ceiling()];
        ceilings.into_iter().flatten().reduce(|a, b| Ceiling { soft: a.soft.min(b.soft), hard: a.hard.min(b.hard) })
    }

    /// The next record to store before a request. The extension stores it, ingests it and asks again until
    /// there is none, so a decision takes effect only once it is in the session.
    ///
    /// `altered` are the messages that another extension changed or dropped.
    pub fn plan(&mut self, now: f64, altered: &[String]) -> Option<Record> {
        self.session.note_request();
        let record = self
            .withhold(altered)
            .or_else(|| self.arrive())
            .or_else(|| self.ctx.omit_thinking(&self.session))
            .or_else(|| self.sweep(now));
        if record.is_none() {
            self.settle();
        }
        record
    }

    pub fn withhold(&self, altered: &[String]) -> Option<Record> {
        let session = &self.session;
        let is_new = |id: &&String| {
            session.transcript.index_of(id).is_some_and(|index| session.view.shapes[index].withheld.is_none())
        };
        let decisions = altered.iter().filter(is_new).map(|id| Decision::Withhold { target: id.clone() });
        session.record(Cause::Neighbour, decisions.collect())
    }

    fn arrive(&self) -> Option<Record> {
        let (session, transcript) = (&self.session, &self.session.transcript);
        let mut decisions = Vec::new();
        let is_newly_damaged = session.unreadable != session.acknowledged;
        decisions.extend(is_newly_damaged.then_some(Decision::Acknowledge { unreadable: session.unreadable }));
        if is_newly_damaged {
            decisions.extend(omit_bound(transcript, &session.view, transcript.live_from));
        }
        if let Some(scope) = self.scope(Reach::Idle) {
            let unsent = |&index: &usize| !transcript.was_sent(index) && session.view.shapes[index].appended.is_none();
            if let Some(index) = transcript.compaction.filter(unsent).filter(|_| scope.can_recall) {
                let text = compaction::recall_notice(session, transcript.live_from);
                decisions.push(Decision::Append { target: transcript.messages[index].id.clone(), text });
            }
            let fresh = transcript.steps.last().into_iter().flat_map(|step| step.results());
            decisions.extend(fresh.filter_map(|index| rules::cut_on_arrival(&scope, index)));
        }
        session.record(Cause::Arrival, decisions)
    }

    fn sweep(&self, now: f64) -> Option<Record> {
        let scope = self.scope(Reach::Idle)?;
        let forced = self.ceiling().map(|ceiling| limit::relieve(&scope, ceiling));
        self.session.record(Cause::Limit, forced.unwrap_or_default()).or_else(|| planner::sweep(&scope, now))
    }

    /// Housekeeping once the request is final.
    fn settle(&mut self) {
        let session = &self.session;
        let scope = Scope { session, config: &self.settings.config, reach: Reach::Idle, can_recall: true };
        let open = session.open_steps.iter().copied().filter(|&step| !scope.is_settled(step)).collect();
        // A little on each call, so that a sweep does not have to scan everything at once.
        for message in &session.transcript.messages[session.transcript.sent()..] {
            message.names();
        }
        self.session.open_steps = open;
        if let Some(problem) = self.limit_too_small() {
            self.notices.warn(format!("{problem} It is not applied."));
        }
        let over_limit = self.working_limit().is_some_and(|limit| self.session.view_tokens() > limit);
        if self.pacing.observe(over_limit) {
            self.notices.tell(
                "Three compactions in a row left the context over the limit, so compaction is paused. \
                 It starts again when the context is smaller or you set a new limit."
                    .into(),
            );
        }
    }
}
