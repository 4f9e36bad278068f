//! Everything that follows from the entries of one branch. Live and resumed sessions are built the same way.

mod meter;
mod miss;
mod sweep;

use std::{ops::Range, sync::Arc};

pub use meter::{Meter, ModelCall, Spending};
pub use miss::{Miss, MissCause};
use serde::Deserialize;
pub use sweep::Sweep;

use crate::model::{
    entry::{Entry, Kind},
    route::{Catalogue, Model, ModelName, Route},
    transcript::{Message, RECALL_TOOL, Transcript},
    view::{Cause, Decision, FORMAT, Record, Shown, Size, View, Withheld, omit_bound},
};

/// The name of our section of the system prompt.
pub const HINT_SECTION: &str = "pcn";

#[derive(Debug, Default)]
pub struct Session {
    pub transcript: Transcript,
    pub view: View,
    pub meter: Meter,
    /// Oldest first.
    pub sweeps: Vec<Sweep>,
    /// The model that the view is for.
    pub route: Arc<Route>,
    /// The messages that records of version 1 removed, until an upgrade has written their folds again.
    pub removed_in_version_1: Vec<usize>,
    /// The last system message that added or changed our hint or our tool.
    pub redeclared_at: Option<usize>,
    /// How many of our records could not be read, and are therefore not applied.
    pub unreadable: usize,
    /// The value of `unreadable` when the last request was made. If the two differ, the history has changed under
    /// the thinking that is bound to it.
    pub acknowledged: usize,
    /// The messages before this one have been in a request, so we have seen what other extensions do to them.
    pub checked: usize,
    /// Messages that were compacted before any request held them. An extension that redacts has never seen these.
    unchecked: Vec<Range<usize>>,
    /// The first message that came while this package was loaded.
    watched_from: Option<usize>,
    /// The model that wrote the last reply. Behind a router it is not the one that was asked.
    author: Arc<Route>,
    /// The next reply answers a request that this process made, so `route` is the model that was asked.
    asked: bool,
}

impl Session {
    /// `cwd` and `home` resolve the paths in tool calls.
    pub fn new(cwd: &str, home: &str) -> Self {
        Self { transcript: Transcript::new(cwd, home), ..Self::default() }
    }

    /// Takes the entries that were added to the branch.
    pub fn ingest(&mut self, entries: impl IntoIterator<Item = Entry>, catalogue: Catalogue) {
        for entry in entries {
            self.transcript.place(&entry);
            match entry.kind {
                Kind::Unrelated => {}
                Kind::Record => self.ingest_record(&entry),
                Kind::Usage => self.meter.note_spending(&entry.label, entry.usage, entry.at),
                Kind::Edit => {
                    if let Some(index) = self.transcript.index_of(&entry.target) {
                        self.view.note_edit(&self.transcript, index);
                    }
                }
                _ => self.ingest_message(entry, catalogue),
            }
        }
        self.view.measure(&self.transcript, &self.route);
    }

    fn ingest_record(&mut self, entry: &Entry) {
        let Some(record) = Record::deserialize(&entry.data).ok().filter(|record| (1..=FORMAT).contains(&record.v))
        else {
            self.unreadable += 1;
            return;
        };
        self.view.measure(&self.transcript, &self.route);
        let (before, tokens_before) = (self.view.changed_from, self.view_tokens());
        let removed = |decision: &Decision| match decision {
            Decision::Remove(removal) if record.cause != Cause::Arrival => self.transcript.index_of(&removal.target),
            _ => None,
        };
        let items: Vec<usize> = record.decisions.iter().filter_map(removed).collect();
        match (record.v, record.cause) {
            (1, _) => self.removed_in_version_1.extend(&items),
            (_, Cause::Upgrade) => self.removed_in_version_1.clear(),
            _ => {}
        }
        self.view.note_restores(&self.transcript, &record.decisions);
        for decision in record.decisions {
            if let Decision::Acknowledge { unreadable } = decision {
                self.acknowledged = unreadable;
            }
            self.view.apply(&self.transcript, decision, entry.at);
        }
        if self.view.changed_from != before && record.cause != Cause::Arrival {
            self.meter.rewritten.get_or_insert(record.cause);
        }
        if !items.is_empty() && record.cause != Cause::Upgrade {
            self.view.measure(&self.transcript, &self.route);
            let (step, freed) = (self.transcript.steps.len(), tokens_before.saturating_sub(self.view_tokens()));
            self.note_sweep(Sweep { id: entry.id.clone(), at: entry.at, cause: record.cause, step, items, freed });
        }
    }

    /// A forced sweep may take several records to go deep enough. They count as one.
    fn note_sweep(&mut self, mut sweep: Sweep) {
        let continues =
            |last: &mut Sweep| last.step == sweep.step && last.cause != Cause::Command && sweep.cause != Cause::Command;
        if let Some(earlier) = self.sweeps.pop_if(continues) {
            sweep =
                Sweep { items: [earlier.items, sweep.items].concat(), freed: earlier.freed + sweep.freed, ..earlier };
        }
        sweep.items.sort_unstable();
        sweep.items.dedup();
        sweep.items.retain(|&index| self.shown(index).has_stand_in());
        self.sweeps.push(sweep);
    }

    fn ingest_message(&mut self, entry: Entry, catalogue: Catalogue) {
        if entry.kind == Kind::Assistant && entry.author != self.author.model.name() {
            let ModelName { api, provider, id } = entry.author.clone();
            let model = Model { api, provider, id, ..catalogue(&entry.author).unwrap_or_default() };
            self.author = Arc::new(Route::new(model));
        }
        match entry.kind {
            Kind::Assistant if !entry.failed => self.note_reply(&entry),
            Kind::Compaction => {
                self.meter.note_spending("compaction", entry.usage, entry.at);
                self.meter.compacted = true;
                self.view.invalidate(0);
            }
            Kind::System if entry.parts.iter().any(|part| part.name == HINT_SECTION || part.name == RECALL_TOOL) => {
                self.watched_from.get_or_insert(self.transcript.messages.len());
                self.redeclared_at = Some(self.transcript.messages.len());
            }
            _ => {}
        }
        let compacts = entry.kind == Kind::Compaction;
        self.transcript.push(entry, &self.author);
        if compacts && self.checked < self.transcript.live_from {
            self.unchecked.push(self.checked..self.transcript.live_from);
        }
        self.view.grow(&self.transcript);
    }

    fn note_reply(&mut self, entry: &Entry) {
        if !std::mem::take(&mut self.asked) {
            self.set_route(Arc::clone(&self.author));
        }
        self.view.measure(&self.transcript, &self.route);
        self.meter.note_reply(entry.at, &self.route, entry.usage, self.view.size(&self.transcript));
        self.view.changed_from = None;
        self.checked = self.transcript.messages.len();
    }

    /// Makes this the model that the view is for.
    pub fn aim_at(&mut self, model: Model) {
        if model != self.route.model {
            self.set_route(Arc::new(Route::new(model)));
            self.view.measure(&self.transcript, &self.route);
        }
    }

    /// A request is about to be sent, with everything in it checked.
    pub fn note_request(&mut self) {
        self.asked = true;
        self.checked = self.transcript.messages.len();
    }

    fn set_route(&mut self, route: Arc<Route>) {
        if !route.is_same_model(&self.route) {
            self.view.invalidate(0);
        }
        self.route = route;
    }

    /// The entry that commits `decisions`, together with the omissions that they make necessary.
    pub fn record(&self, cause: Cause, mut decisions: Vec<Decision>) -> Option<Record> {
        // The oldest thinking may go without harm to the rest.
        let rewrites = decisions.iter().filter(|decision| !matches!(decision, Decision::OmitThinking { .. }));
        let first = rewrites.filter_map(|decision| self.view.first_changed(&self.transcript, decision)).min();
        decisions.extend(first.and_then(|first| omit_bound(&self.transcript, &self.view, first)));
        (!decisions.is_empty()).then_some(Record { v: FORMAT, cause, decisions })
    }

    /// Estimated tokens of the next request.
    pub fn size(&self) -> Size {
        self.view.size(&self.transcript)
    }

    /// The next request in the provider's tokens.
    pub fn view_tokens(&self) -> u32 {
        self.meter.calibrated(self.size().view)
    }

    pub fn raw_tokens(&self) -> u32 {
        self.meter.calibrated(self.size().raw)
    }

    pub fn shown(&self, index: usize) -> Shown<'_> {
        self.view.shown(&self.transcript, index)
    }

    /// Estimated tokens that a message takes up in the view.
    pub fn tokens_of(&self, index: usize) -> u32 {
        self.view.size_before(index + 1).view - self.view.size_before(index).view
    }

    /// Whether a message's text may go to a model, by recall, the curator or a summary.
    pub fn may_reveal(&self, index: usize) -> bool {
        // What was compacted before we were loaded never showed us what a redacting extension does to it.
        let unwatched = !self.transcript.is_live(index) && self.watched_from.is_none_or(|from| index < from);
        let unchecked = self.unchecked.iter().any(|range| range.contains(&index))
            && self.transcript.messages[index].kind != Kind::Assistant;
        let in_doubt = index >= self.checked || unchecked || (unwatched && self.view.has_redactor);
        !in_doubt && self.view.shapes[index].withheld.is_none()
    }

    /// The ids of the messages that another extension keeps, or may keep, from the model.
    pub fn withheld(&self) -> impl Iterator<Item = &str> {
        let hidden =
            |&index: &usize| !self.may_reveal(index) && self.view.shapes[index].withheld != Some(Withheld::ByEdit);
        (0..self.checked).filter(hidden).map(|index| self.transcript.messages[index].id.as_str())
    }

    /// What a message is, in words for a model. A result is named by its call, unless that is withheld.
    pub fn describe(&self, message: &Message) -> String {
        match self.transcript.call_of(message) {
            Some(call) if !self.may_reveal(self.transcript.steps[message.step].message) => call.tool.clone(),
            _ => self.transcript.describe(message),
        }
    }
}
