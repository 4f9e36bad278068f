//! The view: what the model is sent. It is the transcript with the decisions applied, and nothing else goes into it.

mod decision;
mod layout;
mod log;
mod pins;
mod render;
mod restores;
mod size;
mod thinking;
mod verdicts;

use std::cell::OnceCell;

pub use decision::{Cause, Decision, FORMAT, Form, Pin, Record, Removal, Rule, Verdict};
pub use layout::Stand;
pub use log::{HEAD_TOKENS, LOG_OPENING, NOTE_HEAD};
pub use pins::{Pinned, Pins};
pub use render::{Change, Shown};
pub use restores::Restores;
pub use size::{Content, Size, Sum, Weights};
pub use thinking::omit_bound;
pub use verdicts::{Judged, TO_REMOVE, UNCLEAR, Verdicts};

use crate::{
    model::{entry::Kind, transcript::Transcript},
    text::{names, tokens},
};

/// A removal in force.
#[derive(Clone, Debug)]
pub struct Applied {
    pub removal: Removal,
    pub tokens: u32,
    /// When it was decided, in milliseconds since the epoch.
    pub at: f64,
    names: OnceCell<Vec<names::Name>>,
}

impl Applied {
    pub fn names(&self) -> &[names::Name] {
        self.names.get_or_init(|| names::scan(&self.removal.text))
    }
}

/// A time during which a stand-in of this many tokens stood for a message.
#[derive(Clone, Debug)]
pub struct Stint {
    pub rule: Rule,
    pub tokens: u32,
    pub time: std::ops::Range<f64>,
}

#[derive(Clone, Debug)]
pub struct Omission {
    pub reason: String,
    pub at: f64,
}

/// Who keeps a message from the model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Withheld {
    /// Pi applies a `context_edit` everywhere, its summariser included.
    ByEdit,
    ByExtension,
}

/// What has been decided about one message.
#[derive(Clone, Debug, Default)]
pub struct Shape {
    pub applied: Option<Box<Applied>>,
    /// Earlier removals, so that what they saved stays theirs.
    ended: Vec<Stint>,
    pub thinking_omitted: Option<Box<Omission>>,
    pub appended: Option<String>,
    /// A stub, a cut or a fold has stood for it at some time, so the model may have seen its marker.
    pub was_removed: bool,
    /// The user brought it back, so no rule may take it again.
    pub restored: bool,
    /// The user brought its thinking back, so `/ctx think` must leave it.
    pub thinking_restored: bool,
    pub withheld: Option<Withheld>,
    /// A log that rode on it did not reach the model.
    pub lost_log: bool,
    /// What a `context_edit` has put in its place.
    pub edited: Option<Content>,
}

impl Shape {
    /// Every removal that it has had. The one in force has no end.
    pub fn stints(&self) -> impl Iterator<Item = Stint> {
        self.ended.iter().cloned().chain(self.stint_until(f64::INFINITY))
    }

    fn stint_until(&self, end: f64) -> Option<Stint> {
        let applied = self.applied.as_ref()?;
        Some(Stint { rule: applied.removal.rule, tokens: applied.tokens, time: applied.at..end })
    }

    fn end_removal(&mut self, at: f64) {
        self.ended.extend(self.stint_until(at));
        self.applied = None;
    }

    pub fn is_stub(&self) -> bool {
        self.applied.as_ref().is_some_and(|applied| applied.removal.form == Form::Stub)
    }
}

#[derive(Clone, Debug, Default)]
pub struct View {
    /// One for each message of the transcript.
    pub shapes: Vec<Shape>,
    /// The first message that was changed after it had been sent, since the last reply.
    pub changed_from: Option<usize>,
    /// Whether another extension has been seen to change messages on this branch.
    pub has_redactor: bool,
    /// No step may carry a log, because another extension keeps taking them off.
    pub logs_have_ended: bool,
    pub pins: Pins,
    pub restores: Restores,
    pub verdicts: Verdicts,
    pub weights: Weights,
    /// A summary that stands for the messages before this index, until a real compaction is made.
    pub stopgap: Option<(usize, String)>,
    /// When the history last changed, if no reply has come since.
    changed_at: Option<f64>,
    /// For each step. Those past the end are shown.
    stands: Vec<Stand>,
    needs_layout: bool,
    /// Running totals, valid as far as they go: `sums[i]` covers the messages up to and including `i`.
    sums: Vec<Sum>,
    /// Hashes of the changes that the extension holds, of which the first `rendered_to` are current.
    rendered: Vec<u64>,
    rendered_to: usize,
}

impl View {
    pub fn grow(&mut self, transcript: &Transcript) {
        self.shapes.resize_with(transcript.messages.len(), Shape::default);
        let reply = transcript.messages.last().and_then(|message| Some((message, transcript.step_of(message)?)));
        let Some((message, step)) = reply else { return };
        // A reply that was already on its way is signed over the history as it was before.
        let overtaken = self.changed_at.take().filter(|&at| at > message.at);
        if let Some(at) = overtaken.filter(|_| step.is_bound) {
            let reason = "the model binds thinking to the history before it, which changed meanwhile".to_owned();
            self.shapes[step.message].thinking_omitted = Some(Box::new(Omission { reason, at }));
        }
    }

    /// The first message that the model is sent in any form of its own.
    pub fn first_shown(&self, transcript: &Transcript) -> usize {
        self.stopgap.as_ref().map_or(transcript.live_from, |(before, _)| *before)
    }

    /// The steps from that message on.
    pub fn shown_steps(&self, transcript: &Transcript) -> std::ops::Range<usize> {
        transcript.steps.partition_point(|step| step.message < self.first_shown(transcript))..transcript.steps.len()
    }

    /// The stopgap summary, if it takes the place of this message: the last of those that it stands for.
    fn stopgap_at(&self, transcript: &Transcript, index: usize) -> Option<&str> {
        let (before, text) = self.stopgap.as_ref().filter(|(before, _)| index < *before)?;
        let is_sent = |&at: &usize| {
            transcript.is_live(at) && transcript.messages[at].reference.is_some() && self.shapes[at].withheld.is_none()
        };
        ((index..*before).rev().find(is_sent) == Some(index)).then_some(text)
    }

    /// Forgets what was worked out for the messages from `index` on.
    pub fn invalidate(&mut self, index: usize) {
        self.needs_layout = true;
        self.sums.truncate(index);
        self.rendered_to = self.rendered_to.min(index);
    }

    pub fn apply(&mut self, transcript: &Transcript, decision: Decision, at: f64) {
        if let Some(first) = self.first_changed(transcript, &decision) {
            self.note_change(transcript, first);
            if !matches!(decision, Decision::OmitThinking { .. }) {
                self.changed_at = Some(at);
            }
        }
        let find = |id: &str| transcript.index_of(id);
        match decision {
            Decision::Remove(mut removal) => {
                let Some(index) = find(&removal.target).filter(|&index| fits(transcript, index, removal.form)) else {
                    return;
                };
                // A result that is shortened again keeps its first rule. A clean-up on arrival lost nothing, so it does not
                // count, and the curator's removals stay its own because each gets a line in the transcript.
                let first = self.shapes[index].applied.as_ref().map(|first| first.removal.rule);
                if let Some(first) = first.filter(|first| *first != Rule::Escapes && removal.rule != Rule::Curator) {
                    removal.rule = first;
                }
                let tokens = tokens::estimate(&removal.text);
                self.shapes[index].end_removal(at);
                self.shapes[index].was_removed = true;
                self.shapes[index].applied = Some(Box::new(Applied { removal, tokens, at, names: OnceCell::new() }));
            }
            Decision::OmitThinking { targets, reason } => {
                for index in targets.iter().filter_map(|id| find(id)) {
                    self.shapes[index].thinking_omitted = Some(Box::new(Omission { reason: reason.clone(), at }));
                }
            }
            Decision::Append { target, text } => {
                if let Some(index) = find(&target) {
                    self.shapes[index].appended = Some(text);
                }
            }
            Decision::Restore { target } => {
                if let Some(index) = find(&target) {
                    self.clear(transcript, index, at).restored = true;
                }
            }
            Decision::RestoreThinking { target } => {
                if let Some(index) = find(&target) {
                    let shape = &mut self.shapes[index];
                    (shape.thinking_omitted, shape.thinking_restored) = (None, true);
                }
            }
            Decision::Pin { pin } => {
                let pinned = Pinned::new(pin);
                for index in pinned.messages(transcript) {
                    self.clear(transcript, index, at);
                }
                self.pins.add(pinned);
            }
            Decision::MoveLog { target } => {
                if let Some(index) = find(&target) {
                    self.shapes[index].lost_log = true;
                }
            }
            Decision::EndLogs => self.logs_have_ended = true,
            Decision::UndoRestore => self.undo_restore(transcript),
            Decision::Acknowledge { .. } | Decision::Shelve { .. } | Decision::Load { .. } => {}
            Decision::Stopgap { through, text } => self.stopgap = find(&through).map(|last| (last + 1, text)),
            Decision::Unpin { pin } => self.pins.remove(&pin),
            Decision::Judge { verdicts } => self.verdicts.add(verdicts, transcript.steps.len()),
            Decision::RestoreAll => self.shapes.iter_mut().for_each(|shape| shape.end_removal(at)),
            Decision::Withhold { target } => {
                if let Some(index) = find(&target) {
                    self.has_redactor = true;
                    self.clear(transcript, index, at).withheld = Some(Withheld::ByExtension);
                }
            }
        }
    }

    /// Pi's `context_edit` has replaced or dropped the message.
    pub fn note_edit(&mut self, transcript: &Transcript, index: usize, replacement: Content) {
        self.note_change(transcript, self.clearing_starts_at(transcript, index));
        let shape = self.clear(transcript, index, transcript.messages.last().map_or(0.0, |last| last.at));
        (shape.withheld, shape.edited) = (Some(Withheld::ByEdit), Some(replacement));
    }

    fn note_change(&mut self, transcript: &Transcript, index: usize) {
        self.invalidate(index);
        if index < transcript.sent() {
            self.changed_from = Some(self.changed_from.map_or(index, |earlier| earlier.min(index)));
        }
    }

    /// Shows a message whole again. A result needs its call, so its step is unfolded.
    fn clear(&mut self, transcript: &Transcript, index: usize, at: f64) -> &mut Shape {
        let message = &transcript.messages[index];
        if message.call.is_some() {
            self.shapes[transcript.steps[message.step].message].end_removal(at);
        }
        self.shapes[index].end_removal(at);
        &mut self.shapes[index]
    }

    /// The first message of the request that `decision` would change.
    pub fn first_changed(&self, transcript: &Transcript, decision: &Decision) -> Option<usize> {
        let live = |id: &str| transcript.index_of(id).filter(|&index| transcript.is_live(index));
        let index = match decision {
            Decision::Remove(Removal { target, form: Form::Fold, .. }) => {
                let index = live(target).filter(|&index| fits(transcript, index, Form::Fold))?;
                return Some(self.refolding_starts_at(transcript, transcript.messages[index].step));
            }
            Decision::Remove(Removal { target, .. }) => return live(target),
            Decision::Withhold { target } | Decision::MoveLog { target } => live(target)?,
            Decision::EndLogs => {
                let step = self.shown_steps(transcript).find(|&step| self.stand(step) != Stand::Shown)?;
                return Some(self.refolding_starts_at(transcript, step));
            }
            Decision::OmitThinking { targets, .. } => return targets.iter().filter_map(|id| live(id)).min(),
            // A summary stands at the start of the request.
            Decision::Stopgap { through, .. } => return live(through).map(|_| transcript.live_from),
            Decision::Append { target, .. } => return live(target).map(|_| transcript.live_from),
            Decision::Restore { target } => live(target).filter(|&index| self.is_removed(transcript, index))?,
            Decision::RestoreThinking { target } => live(target)?,
            Decision::UndoRestore => {
                let step = transcript.messages[self.restores.latest(transcript).next()?].step;
                return Some(self.refolding_starts_at(transcript, step));
            }
            Decision::Pin { pin } => {
                let pinned = Pinned::new(pin.clone());
                let removed = pinned.messages(transcript).filter(|&index| self.is_removed(transcript, index));
                removed.min()?
            }
            Decision::Unpin { .. } | Decision::Judge { .. } | Decision::Acknowledge { .. } => return None,
            Decision::Shelve { .. } | Decision::Load { .. } => return None,
            Decision::RestoreAll => {
                (transcript.live_from..self.shapes.len()).find(|&index| self.is_removed(transcript, index))?
            }
        };
        Some(self.clearing_starts_at(transcript, index))
    }

    /// Whether the message is cut, a stub, or part of a folded step.
    pub fn is_removed(&self, transcript: &Transcript, index: usize) -> bool {
        self.shapes[index].applied.is_some() || self.fold_over(transcript, index).is_some()
    }
}

/// Stored entries can be damaged or edited, and a removal of the wrong kind would make a request invalid.
fn fits(transcript: &Transcript, index: usize, form: Form) -> bool {
    let message = &transcript.messages[index];
    match form {
        Form::Fold => transcript.step_of(message).is_some_and(|step| !step.calls.is_empty()),
        Form::Cut | Form::Stub => matches!(message.kind, Kind::Result | Kind::Aside),
    }
}
