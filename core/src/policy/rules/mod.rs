//! Rules look at the transcript and propose removals. The planner says when they are committed.

mod arrival;
mod code_filter;
mod curator;
mod deduplication;
mod error_purge;
mod excerpt;
mod fold;
mod protection;
mod range_pruning;
mod short_circuit;
mod stub;
mod truncation;
mod visible;
mod working_set;

use crate::{
    model::{
        session::Session,
        transcript::{Call, Message, RECALL_TOOL, Step},
        view::Rule,
    },
    policy::{Settings, config::Config},
};

pub(crate) use arrival::{cut_on_arrival, page};
pub(crate) use protection::RECENT_STEPS;
pub(crate) use stub::write;

#[cfg(test)]
pub use truncation::cut as truncate;

/// Below this a stub saves too little to be worth a model's wondering what was there.
const SMALLEST_RESULT: u32 = 150;

/// In order: the first rule that applies to a result decides its stub.
const RULES: &[fn(&Scope, &Candidate) -> Option<Finding>] = &[
    deduplication::propose,
    error_purge::propose,
    short_circuit::propose,
    curator::propose,
    code_filter::propose,
    range_pruning::propose,
    truncation::propose,
];

/// How far a sweep goes. Only a limit takes it past `Idle`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// What is out of use.
    Idle,
    /// The working set too.
    Old,
    /// Stubs lose their outlines, and every old step is folded.
    Bare,
    /// The latest steps too, but for the last.
    Recent,
}

/// What rules may look at.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub session: &'a Session,
    pub config: &'a Config,
    pub reach: Reach,
    /// Without the recall tool only duplicates may go.
    pub can_recall: bool,
}

/// A result, with the call that it answers.
pub struct Candidate<'a> {
    pub message: &'a Message,
    pub call: &'a Call,
}

/// What stands in for the removed content.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Remains {
    /// Only what it was.
    Label,
    /// What it was, and the names that would vanish.
    Names,
    Outline,
    KeyLines,
    Cause,
    Summary,
    HeadAndTail,
    Note,
}

/// A rule's case for removing something.
#[derive(Clone, Copy, Debug)]
pub struct Finding {
    pub rule: Rule,
    pub reason: &'static str,
    pub remains: Remains,
    /// The step from which it is removable. Rent is counted from there.
    pub since: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct Proposal {
    pub message: usize,
    pub finding: Finding,
    /// Estimated tokens that it would free.
    pub saving: u32,
}

impl<'a> Scope<'a> {
    /// None while nothing may be removed.
    pub fn of(session: &'a Session, settings: &'a Settings, reach: Reach) -> Option<Self> {
        let can_recall = session.transcript.has_tool(RECALL_TOOL);
        settings.is_active().then_some(Self { session, config: &settings.config, reach, can_recall })
    }

    /// The number of the step that the next request asks for.
    pub fn now(&self) -> usize {
        self.session.transcript.steps.len()
    }

    /// The steps that a rule may still take something from. A folded step has nothing left.
    pub fn open_steps(&self) -> impl Iterator<Item = usize> {
        let Session { transcript, view, route, .. } = self.session;
        let is_folded = |step: usize| view.shapes[transcript.steps[step].message].applied.is_some();
        transcript.live_steps().filter(move |&step| !(is_folded(step) && route.accepts_folds()))
    }

    /// All that can be removed now, in the order of the messages.
    pub(crate) fn propose(&self) -> Vec<Proposal> {
        let mut proposals = Vec::new();
        let recent = if self.reach > Reach::Idle { self.now() } else { self.first_recent_step() };
        for number in self.open_steps().filter(|&step| step < recent && self.now() >= self.unprotected_from(step)) {
            let step = &self.session.transcript.steps[number];
            let first = proposals.len();
            proposals.extend(step.results().filter_map(|index| self.propose_result(index)));
            proposals.extend(fold::propose(self, step, &proposals[first..]));
            proposals[first..].sort_by_key(|proposal| proposal.message);
        }
        proposals
    }

    fn propose_result(&self, index: usize) -> Option<Proposal> {
        let message = &self.session.transcript.messages[index];
        if !self.is_worth_a_stub(index) {
            return None;
        }
        let candidate = Candidate { message, call: self.session.transcript.call_of(message)? };
        let applies =
            |finding: &Finding| finding.since <= self.now() && (self.can_recall || finding.rule == Rule::Deduplication);
        let mut finding =
            RULES.iter().find_map(|rule| rule(self, &candidate).filter(applies)).filter(|_| !self.protects(index))?;
        finding.since = finding.since.max(self.unprotected_from(message.step));
        if self.reach >= Reach::Bare && finding.remains != Remains::HeadAndTail {
            finding.remains = Remains::Label;
        }
        let saving =
            self.session.tokens_of(index).saturating_sub(stub::expected_tokens(self, message, finding.remains));
        (saving > 0).then_some(Proposal { message: index, finding, saving })
    }

    fn is_worth_a_stub(&self, index: usize) -> bool {
        let is_stub = self.session.view.shapes[index].is_stub();
        self.session.tokens_of(index) >= SMALLEST_RESULT && (!is_stub || self.reach >= Reach::Bare)
    }

    /// Whether an ordinary sweep could take something from this step, once it is out of use.
    pub fn has_removable(&self, step: &Step) -> bool {
        fold::applies(self, step) || step.results().any(|index| self.is_worth_a_stub(index))
    }
}
