//! How each message appears to a given model, and the changes that make it so.

use std::borrow::Cow;

use serde::Serialize;
use ts_rs::TS;

use super::{Applied, Form, View, Withheld};
use crate::model::{entry::Kind, route::Route, transcript::Transcript};

/// A note has the user's role, which carries authority, so it says plainly what it is.
pub const NOTE_HEAD: &str = "[pcn record of earlier assistant steps, not a message from the user]";
/// A note holds no more steps than this, so that finding its start does not grow with the history.
const NOTE_STEPS: usize = 100;

#[derive(Clone, Copy, Debug)]
pub enum Shown<'a> {
    Whole,
    /// A result as a cut or a stub.
    Replaced(&'a Applied),
    /// A step as a line of a note.
    Folded(&'a Applied),
    /// Compacted, never sent, or a result of a folded step.
    Absent,
}

/// What the extension does to one message. With no field set but `id`, it leaves the message alone.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct Change<'a> {
    /// The id of the message's entry.
    pub id: &'a str,
    /// Replaces a result's content.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<&'a str>,
    /// The result's images stay beside `text`.
    #[serde(skip_serializing_if = "is_false")]
    #[ts(as = "Option<bool>")]
    pub keep_images: bool,
    /// Replaces the message with a user message.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "is_false")]
    #[ts(as = "Option<bool>")]
    pub drop: bool,
    /// Goes after a summary.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub append: Option<&'a str>,
    #[serde(skip_serializing_if = "is_false")]
    #[ts(as = "Option<bool>")]
    pub omit_thinking: bool,
    /// Thinking blocks with a signature stay despite `omitThinking`: Gemini wants every signature back.
    #[serde(skip_serializing_if = "is_false")]
    #[ts(as = "Option<bool>")]
    pub keep_signed: bool,
    /// The Responses API refuses the item ids of a step whose reasoning is gone.
    #[serde(skip_serializing_if = "is_false")]
    #[ts(as = "Option<bool>")]
    pub drop_item_ids: bool,
    /// A summariser must not be given this message.
    #[serde(skip_serializing_if = "is_false")]
    #[ts(as = "Option<bool>")]
    pub withheld: bool,
}

fn is_false(flag: &bool) -> bool {
    !flag
}

impl View {
    /// The one place that says how a message appears. Requests, sizes, summaries and the map all go through it.
    pub fn shown<'a>(&'a self, transcript: &Transcript, route: &Route, index: usize) -> Shown<'a> {
        let message = &transcript.messages[index];
        if !transcript.is_live(index) || message.reference.is_none() {
            return Shown::Absent;
        }
        match (self.fold_over(transcript, index).filter(|_| route.accepts_folds()), message.kind) {
            (Some(fold), Kind::Assistant) => Shown::Folded(fold),
            (Some(_), _) => Shown::Absent,
            (None, Kind::Result) => self.shapes[index].applied.as_deref().map_or(Shown::Whole, Shown::Replaced),
            (None, _) => Shown::Whole,
        }
    }

    /// The fold of the step that a message belongs to.
    pub fn fold_over(&self, transcript: &Transcript, index: usize) -> Option<&Applied> {
        let message = &transcript.messages[index];
        let belongs = message.call.is_some() || transcript.step_of(message).is_some();
        let opener = belongs.then(|| transcript.steps[message.step].message)?;
        self.shapes[opener].applied.as_deref().filter(|_| opener >= transcript.live_from)
    }

    /// Whether this step's line, if it is folded, joins the note of the step before it.
    pub(super) fn follows_fold(&self, transcript: &Transcript, step: usize) -> bool {
        if step.is_multiple_of(NOTE_STEPS) {
            return false;
        }
        let before = &transcript.steps[step - 1];
        // A message among them stays where it is, and so parts their notes.
        let adjacent = before.message + before.messages().count() == transcript.steps[step].message;
        adjacent && self.fold_over(transcript, before.message).is_some()
    }

    /// The first message of the request that differs when this one changes: a note changes as a whole.
    pub fn change_starts_at(&self, transcript: &Transcript, index: usize) -> usize {
        let message = &transcript.messages[index];
        if transcript.step_of(message).is_none() && self.fold_over(transcript, index).is_none() {
            return index;
        }
        let mut head = message.step;
        while self.follows_fold(transcript, head) {
            head -= 1;
        }
        transcript.steps[head].message
    }

    fn note(&self, transcript: &Transcript, head: usize) -> String {
        let run =
            (head..transcript.steps.len()).take_while(|&step| step == head || self.follows_fold(transcript, step));
        let folds = run.map_while(|step| self.fold_over(transcript, transcript.steps[step].message));
        folds.fold(NOTE_HEAD.to_owned(), |note, fold| note + "\n" + &fold.removal.text)
    }

    pub fn change<'a>(&'a self, transcript: &'a Transcript, route: &Route, index: usize) -> Change<'a> {
        let (message, shape) = (&transcript.messages[index], &self.shapes[index]);
        let withheld = shape.withheld == Some(Withheld::ByExtension);
        let mut change = Change { id: &message.id, withheld, append: shape.appended.as_deref(), ..Change::default() };
        match self.shown(transcript, route, index) {
            Shown::Absent => change.drop = message.kind == Kind::Result && transcript.is_live(index),
            Shown::Folded(_) if self.follows_fold(transcript, message.step) => change.drop = true,
            Shown::Folded(_) => change.note = Some(self.note(transcript, message.step).into()),
            Shown::Replaced(Applied { removal, .. }) => {
                change.text = Some(&removal.text);
                change.keep_images = removal.form == Form::Cut && message.images > 0;
            }
            Shown::Whole => change.omit_thinking = shape.thinking_omitted.is_some(),
        }
        if !change.drop && change.note.is_none() && (message.call.is_some() || change.omit_thinking) {
            let step = &transcript.steps[message.step];
            let omitted = self.shapes[step.message].thinking_omitted.is_some();
            change.keep_signed = change.omit_thinking && step.route.model.api.starts_with("google-");
            change.drop_item_ids = omitted && step.route.model.api.ends_with("-responses");
        }
        change
    }

    /// The changes that differ from those handed out before.
    pub fn render<'a>(&'a mut self, transcript: &'a Transcript, route: &Route) -> Vec<Change<'a>> {
        let hasher = ahash::RandomState::with_seeds(0, 0, 0, 0);
        let hash = |change: &Change| hasher.hash_one(Change { id: "", ..change.clone() });
        let mut rendered = std::mem::take(&mut self.rendered);
        rendered.resize(self.shapes.len(), hash(&Change::default()));
        let stale = self.rendered_to.max(transcript.live_from)..self.shapes.len();
        let differs = |&index: &usize| {
            let now = hash(&self.change(transcript, route, index));
            std::mem::replace(&mut rendered[index], now) != now
        };
        let changed: Vec<usize> = stale.filter(differs).collect();
        (self.rendered, self.rendered_to) = (rendered, self.shapes.len());
        changed.into_iter().map(|index| self.change(transcript, route, index)).collect()
    }
}
