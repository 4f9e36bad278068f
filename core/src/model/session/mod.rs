//! Everything that follows from the entries of one branch. Live and resumed sessions are built the same way.

mod caching;
mod calibration;
mod meter;
mod miss;
mod sweep;

use std::{ops::Range, sync::Arc};

pub use caching::{CacheFacts, Caching, SMALLEST_MISS};
pub use calibration::Calibration;
use meter::Edits;
pub use meter::{Meter, ModelCall, Spending};
pub use miss::{Miss, MissCause};
use serde::Deserialize;
pub use sweep::Sweep;

use crate::{
    model::{
        catalogue::{Catalogue, Model, ModelName},
        entry::{Entry, Kind},
        route::{Prices, Route},
        transcript::{LOAD_TOOL, Message, RECALL_TOOL, Transcript},
        view::{Cause, Content, Decision, FORMAT, Record, Shape, Shown, Size, View, Withheld, omit_bound},
    },
    text::tokens,
};

/// The name of our section of the system prompt.
pub const HINT_SECTION: &str = "pcn";

/// Whether this package added the tool or the section of this name.
fn is_ours(is_tool: bool, name: &str) -> bool {
    if is_tool { name == RECALL_TOOL || name == LOAD_TOOL } else { name == HINT_SECTION }
}

#[derive(Debug, Default)]
pub struct Session {
    pub transcript: Transcript,
    pub view: View,
    pub meter: Meter,
    /// Oldest first.
    pub sweeps: Vec<Sweep>,
    /// The model that the view is for: the one that is expected to answer next.
    pub route: Arc<Route>,
    /// The messages that records of version 1 removed, until an upgrade has written their folds again.
    pub removed_in_version_1: Vec<usize>,
    /// The last system message that added or changed our hint or one of our tools.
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
    /// The model that is selected in Pi.
    selected: Option<Model>,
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
                Kind::Usage => self.meter.note_spending(&entry.label, entry.usage, entry.at, entry.label == "curator"),
                Kind::Edit => self.ingest_edit(&entry),
                _ => self.ingest_message(entry, catalogue),
            }
        }
        self.aim();
    }

    fn ingest_edit(&mut self, edit: &Entry) {
        let Some(index) = self.transcript.index_of(&edit.target) else { return };
        let arguments = edit.calls.iter().map(|call| tokens::estimate(&call.arguments.to_string()) + tokens::FRAME);
        let text = tokens::estimate(&edit.text) + tokens::FRAME + arguments.sum::<u32>();
        self.view.note_edit(&self.transcript, index, Content { images: edit.images, ..Content::text(text) });
        self.meter.disturbed |= index < self.transcript.sent();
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
            match &decision {
                Decision::Acknowledge { unreadable } => self.acknowledged = *unreadable,
                Decision::Shelve { tools } => self.transcript.shelve(tools.clone(), entry.at),
                Decision::Load { tools } => {
                    if tools.iter().any(|name| self.transcript.shelf.hides(name)) {
                        self.meter.disturbed = true;
                        self.meter.rewritten.get_or_insert(Cause::Shelf);
                    }
                    self.transcript.load(tools, entry.at);
                }
                _ => {}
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
        let index = self.transcript.messages.len();
        match entry.kind {
            Kind::Assistant => {
                self.note_author(&entry, catalogue);
                // A request was made, even if its reply failed.
                self.checked = index;
                if !entry.failed {
                    self.note_reply(&entry);
                }
            }
            Kind::Compaction => self.note_compaction(&entry),
            Kind::System => {
                self.meter.disturbed = true;
                if entry.parts.iter().any(|part| is_ours(part.is_tool, &part.name)) {
                    self.watched_from.get_or_insert(index);
                    self.redeclared_at = Some(index);
                }
            }
            Kind::User if self.route.ignores_old_thinking() => {
                self.view.invalidate(self.transcript.last_prompt);
                self.meter.disturbed = true;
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

    fn note_author(&mut self, reply: &Entry, catalogue: Catalogue) {
        let is_known = self.author.model.is_named(&reply.author);
        if !is_known || (!reply.answered_as.is_empty() && reply.answered_as != self.author.answered_as) {
            let ModelName { api, provider, id } = reply.author.clone();
            let model = if is_known { Some(self.author.model.clone()) } else { catalogue(&reply.author) };
            self.author =
                Arc::new(Route::new(Model { api, provider, id, ..model.unwrap_or_default() }, &reply.answered_as));
        }
        if let Some(priced) = self.author.priced_by(&reply.usage) {
            self.author = Arc::new(priced);
        }
    }

    fn note_reply(&mut self, reply: &Entry) {
        self.set_route(Arc::clone(&self.author));
        let Self { transcript, view, meter, route, .. } = self;
        let is_rewritten = |shape: &Shape| shape.withheld == Some(Withheld::ByExtension);
        let edits = if view.shapes[transcript.sent()..].iter().any(is_rewritten) {
            Edits::InNewPart
        } else if view.has_redactor || transcript.system.is_empty() {
            Edits::InOldPart
        } else {
            Edits::None
        };
        let (content, lifetime) = (view.content(transcript), meter.cache_facts(route).lifetime_ms(route));
        meter.learn(reply.at, route, reply.usage, content, edits);
        if reply.is_signed {
            meter.calibration.expect_replayed_reasoning();
        }
        view.weights = meter.calibration.weights();
        let ours = transcript.system.iter().filter(|((is_tool, name), _)| is_ours(*is_tool, name));
        let pause_ms = meter.cache_touched_at.replace(reply.at).map_or(0.0, |touched| reply.at - touched);
        let lifetime = lifetime.into_iter().chain(meter.cache_facts(route).lifetime_ms(route)).reduce(f64::min);
        let call = ModelCall {
            at: reply.at,
            route: Arc::clone(route),
            usage: reply.usage,
            content,
            size: view.size(transcript),
            scale: meter.scale(),
            weights: view.weights,
            overhead: ours.map(|(_, tokens)| tokens).sum(),
            shelved: transcript.shelf.tokens(),
            tools: Arc::clone(&transcript.shelf.offered),
            live_from: transcript.live_from,
            compaction: transcript.compaction,
            pause_ms,
            had_expired: lifetime.is_some_and(|lifetime| pause_ms >= lifetime),
            rewritten: meter.rewritten.take(),
            after_compaction: std::mem::take(&mut meter.compacted),
        };
        meter.calls.push(call);
        view.changed_from = None;
    }

    fn note_compaction(&mut self, compaction: &Entry) {
        self.view.measure(&self.transcript, &self.route);
        // Bare Pi would have filled the window at another time. It would have followed the user's `/compact` too.
        let was_full = f64::from(self.view_tokens()) > 0.75 * f64::from(self.route.model.context_window.max(1));
        let is_ours = compaction.is_ours || (was_full && !self.sweeps.is_empty());
        self.meter.note_spending("compaction", compaction.usage, compaction.at, is_ours);
        self.meter.compacted = true;
        self.meter.calibration.forget_history();
        (self.view.weights, self.view.stopgap) = (self.meter.calibration.weights(), None);
        self.view.invalidate(0);
    }

    /// Takes the model that is selected in Pi.
    pub fn select(&mut self, model: Model) {
        self.selected = Some(model);
        self.aim();
    }

    /// Whether the selected model hands each request to another, so that the next may go to one not seen before.
    pub fn is_routed(&self) -> bool {
        self.selected.as_ref().is_some_and(Model::is_router)
    }

    /// Whether a tool can be added to the next request without changing what was sent before.
    pub fn adds_tools_in_place(&self) -> bool {
        self.route.model.adds_tools_in_place && !self.is_routed()
    }

    /// Turns the view to the model that is expected to answer next. Behind a router that is the last one that did.
    fn aim(&mut self) {
        let route = match &self.selected {
            None => Arc::clone(&self.author),
            Some(selected) if selected.is_router() && !self.author.model.id.is_empty() => Arc::clone(&self.author),
            Some(selected) if *selected == self.route.model && !self.route.is_same_model(&self.author) => {
                Arc::clone(&self.route)
            }
            Some(selected) if *selected == self.author.model => Arc::clone(&self.author),
            Some(selected) => {
                let answered_as =
                    if self.author.model.is_named(&selected.name()) { &*self.author.answered_as } else { "" };
                Arc::new(Route::new(selected.clone(), answered_as))
            }
        };
        self.set_route(route);
    }

    /// A request is about to be sent, and other extensions have had their say on all that is in it.
    pub fn note_request(&mut self) {
        self.checked = self.transcript.messages.len();
    }

    /// The first token of the next reply came this long after its request.
    pub fn note_first_token(&mut self, milliseconds: f64) {
        self.meter.first_token_ms = Some(milliseconds);
    }

    fn set_route(&mut self, route: Arc<Route>) {
        if !route.is_same_model(&self.route) {
            self.meter.calibration = Calibration::new(&route, self.meter.scale());
            self.view.weights = self.meter.calibration.weights();
        }
        if !route.is_same_model(&self.route) || route.family != self.route.family {
            self.view.invalidate(0);
        }
        self.route = route;
        self.view.measure(&self.transcript, &self.route);
    }

    pub fn cache_facts(&self) -> &CacheFacts {
        self.meter.cache_facts(&self.route)
    }

    /// The prices to plan with, for each estimated token of the next request.
    pub fn prices(&self) -> Prices {
        let (Prices { read, write, input, output }, scale) =
            (self.cache_facts().prices(&self.route, self.view_tokens()), self.meter.scale());
        Prices { read: read * scale, write: write * scale, input: input * scale, output }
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

    /// The same with nothing removed and nothing shelved.
    pub fn raw_tokens(&self) -> u32 {
        self.meter.calibrated(self.size().raw.saturating_add(self.transcript.shelf.tokens()))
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
        // The model wrote its own replies, and the user chose to show it a prompt or a `!` command.
        let message = &self.transcript.messages[index];
        let is_given = (message.kind == Kind::User || message.command.is_some()) && !self.view.has_redactor;
        let unchecked =
            message.kind != Kind::Assistant && !is_given && self.unchecked.iter().any(|range| range.contains(&index));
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
