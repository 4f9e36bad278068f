//! Rules look at the transcript and propose removals. The planner says when they are committed.
//!
//! This is how they work together, for each step that is old enough:
//!
//! 1. Each result is put to `RULES` in order. The first rule whose time has come decides its stub or its cut.
//! 2. `fold` then looks at the step as a whole. If its lines in a log would save as much as those stubs, the fold is
//!    proposed in their place.
//! 3. `protection` overrules both, and `hold` tells every rule from when content counts as out of use.
//!
//! A later sweep may go further: a cut may become a stub, a step with stubs a fold, and a fold of long ago terse. A
//! `Reach` beyond `Idle` ends the holds when there is no room, but never lifts a protection other than that of the
//! latest steps.

mod arrival;
mod bare_names;
mod code_filter;
mod curator;
mod deduplication;
mod error_purge;
mod excerpt;
mod fold;
mod gist;
mod hold;
mod log_lines;
mod protection;
mod range_pruning;
mod short_circuit;
mod stub;
mod truncation;
mod upgrade;
mod visible;
mod writing;

use crate::{
    model::{
        route::Prices,
        session::Session,
        transcript::{Call, Message, Step},
        view::{Rule, Stand},
    },
    policy::{Settings, config::Config},
};

pub(crate) use arrival::{cut_on_arrival, page};
pub(crate) use bare_names::{BareName, bare_names};
use hold::Motive;
pub(crate) use protection::RECENT_STEPS;
pub(crate) use upgrade::rewrite_old_folds;
pub(crate) use visible::Visible;
pub(crate) use writing::write;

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

/// How far a sweep goes. Only a limit, or a history that has outgrown the window, takes it past `Idle`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// What is out of use.
    Idle,
    /// What is still held too. A sweep for saving leaves the working set.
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
    motive: Motive,
    prices: Prices,
    /// Estimated tokens of the next request.
    size: u32,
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
    LogLines,
    /// What was said, and how each call starts, but no output.
    TerseLines,
}

/// A rule's case for removing something.
#[derive(Clone, Copy, Debug)]
pub struct Finding {
    pub rule: Rule,
    pub reason: &'static str,
    /// The reason is a plain fact that helps the model, so a stub with no lines gives it.
    pub tells_reason: bool,
    pub remains: Remains,
    /// The step from which it is removable. Rent is counted from there.
    pub since: usize,
}

impl Finding {
    fn new(rule: Rule, reason: &'static str, remains: Remains, since: usize) -> Self {
        Self { rule, reason, tells_reason: false, remains, since }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Proposal {
    pub message: usize,
    pub finding: Finding,
    /// Estimated tokens that it would free.
    pub saving: u32,
}

/// Estimated tokens that these proposals would free together.
pub(crate) fn freed(proposals: &[Proposal]) -> u32 {
    proposals.iter().map(|proposal| proposal.saving).sum()
}

impl<'a> Scope<'a> {
    /// None while nothing may be removed.
    pub fn of(session: &'a Session, settings: &'a Settings, reach: Reach) -> Option<Self> {
        let can_recall = settings.can_recall(session);
        settings.is_active().then(|| Self { reach, can_recall, ..Self::new(session, &settings.config) })
    }

    pub(super) fn new(session: &'a Session, config: &'a Config) -> Self {
        let (prices, size) = (session.prices(), session.size().view);
        Self { session, config, reach: Reach::Idle, can_recall: true, motive: Motive::Wanted, prices, size }
    }

    pub fn reaching(&self, reach: Reach) -> Self {
        Self { reach, ..*self }
    }

    /// For a sweep whose only aim is a lower bill.
    pub(super) fn for_saving(&self) -> Self {
        Self { motive: Motive::Saving, ..*self }
    }

    /// The number of the step that the next request asks for.
    pub fn now(&self) -> usize {
        self.session.transcript.steps.len()
    }

    /// The steps that a rule may still take something from. A folded step has nothing left.
    pub fn open_steps(&self) -> impl Iterator<Item = usize> {
        self.session
            .view
            .shown_steps(&self.session.transcript)
            .filter(|&step| self.session.view.stand(step) == Stand::Shown)
    }

    /// All that can be removed now, in the order of the messages.
    pub(crate) fn propose(&self) -> Vec<Proposal> {
        let Session { transcript, view, .. } = self.session;
        let recent = match self.reach {
            Reach::Idle => self.first_recent_step(),
            Reach::Old | Reach::Bare => self.now().saturating_sub(RECENT_STEPS),
            Reach::Recent => self.now().saturating_sub(1),
        };
        let mut proposals = Vec::new();
        // How many steps have been folded since the last one that stays, within the stretch.
        let mut logged: Option<usize> = None;
        for number in view.shown_steps(transcript).start..recent {
            if let Stand::Logged { carrier } = view.stand(number) {
                proposals.extend(fold::propose_terse(self, number));
                logged = logged.filter(|_| carrier < number).map(|steps| steps + 1);
                continue;
            }
            let (step, first) = (&transcript.steps[number], proposals.len());
            logged = logged.filter(|_| view.continues_stretch(transcript, number));
            if view.stand(number) == Stand::Shown {
                proposals.extend(step.results().filter_map(|index| self.propose_result(index)));
                proposals[first..].sort_by_key(|proposal| proposal.message);
                logged = match fold::propose(self, step, &proposals[first..], logged) {
                    Some(fold) => {
                        proposals.splice(first.., [fold]);
                        logged.map(|steps| steps + 1)
                    }
                    None => Some(0),
                };
            }
        }
        let commands =
            &transcript.commands[transcript.commands.partition_point(|&index| index < view.first_shown(transcript))..];
        proposals.extend(commands.iter().filter_map(|&index| self.propose_command(index)));
        proposals.sort_by_key(|proposal| proposal.message);
        proposals
    }

    /// The output of the user's `!` command goes like that of the model's own. The command itself stays.
    fn propose_command(&self, index: usize) -> Option<Proposal> {
        let message = &self.session.transcript.messages[index];
        let (config, held) = (&self.config.background_indexing, self.removable_from(index) - 1);
        let since = if self.reach == Reach::Idle {
            held.max(message.step.saturating_add(2 * config.min_range_turns))
        } else {
            held
        };
        let applies = config.enabled
            && self.can_recall
            && since <= self.now()
            && self.is_worth_a_stub(index)
            && !self.protects(index);
        let finding = Finding::new(
            Rule::RangePruning,
            "the output of your own command, not used for a while",
            Remains::KeyLines,
            since,
        );
        applies.then(|| self.priced(index, finding))?
    }

    fn propose_result(&self, index: usize) -> Option<Proposal> {
        let message = &self.session.transcript.messages[index];
        if !self.is_worth_a_stub(index) || self.removable_from(index) > self.now() {
            return None;
        }
        let candidate = Candidate { message, call: self.session.transcript.call_of(message)? };
        let applies =
            |finding: &Finding| finding.since <= self.now() && (self.can_recall || finding.rule == Rule::Deduplication);
        let mut finding =
            RULES.iter().find_map(|rule| rule(self, &candidate).filter(applies)).filter(|_| !self.protects(index))?;
        finding.since = finding.since.max(self.removable_from(index));
        self.priced(index, finding)
    }

    fn priced(&self, index: usize, mut finding: Finding) -> Option<Proposal> {
        if self.reach >= Reach::Bare && finding.remains != Remains::HeadAndTail {
            finding.remains = Remains::Label;
        }
        let saving = self.session.tokens_of(index).saturating_sub(stub::expected_tokens(self, index, finding.remains));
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
