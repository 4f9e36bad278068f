//! How each message appears to a given model, and the changes that make it so.

use serde::Serialize;
use ts_rs::TS;

use super::{Applied, Form, Stand, View, Withheld};
use crate::model::{entry::Kind, transcript::Transcript};

#[derive(Clone, Copy, Debug)]
pub enum Shown<'a> {
    Whole,
    /// A result as a cut or a stub.
    Replaced(&'a Applied),
    /// A step as lines of a log or a note.
    Folded(&'a Applied),
    /// Compacted, behind a stopgap summary, never sent, or a result of a folded step.
    Absent,
}

impl Shown<'_> {
    /// Whether a stub, a cut or lines of a log stand for the message. Each such message counts as one removed item.
    pub fn has_stand_in(self) -> bool {
        matches!(self, Self::Replaced(_) | Self::Folded(_))
    }
}

/// What the extension does to one message. With no field set but `id`, it leaves the message alone.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct Change<'a> {
    /// The id of the message's entry.
    pub id: &'a str,
    /// Replaces the content of a result or of another extension's message, or the output of a `!` command.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<&'a str>,
    /// This many of the result's images stay beside `text`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub keep_images: Option<u32>,
    /// A stopgap summary stands for the message, so a request leaves it out. A summariser still gets it.
    #[serde(skip_serializing_if = "is_false")]
    #[ts(as = "Option<bool>")]
    pub hidden: bool,
    /// That summary, which a request gets as a user message in this one's place.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stopgap: Option<&'a str>,
    /// Goes after a result's content.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub log: Option<String>,
    /// A folded step's own lines of its log, which are empty for its results. A summariser gets these even where the
    /// request holds the step whole.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lines: Option<&'a str>,
    /// Replaces the message with a user message.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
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
    pub fn shown<'a>(&'a self, transcript: &Transcript, index: usize) -> Shown<'a> {
        if self.is_hidden(transcript, index) { Shown::Absent } else { self.shaped(transcript, index) }
    }

    /// Whether a stopgap summary stands for the message. It stands for the summary of the last compaction too.
    pub fn is_hidden(&self, transcript: &Transcript, index: usize) -> bool {
        self.stopgap.as_ref().is_some_and(|(before, _)| index < *before || transcript.compaction == Some(index))
    }

    fn shaped<'a>(&'a self, transcript: &Transcript, index: usize) -> Shown<'a> {
        let message = &transcript.messages[index];
        if !transcript.is_live(index) || message.reference.is_none() {
            return Shown::Absent;
        }
        let is_out = |_: &&Applied| self.stand(message.step) != Stand::Shown || self.is_hidden(transcript, index);
        match (self.fold_over(transcript, index).filter(is_out), message.kind) {
            (Some(fold), Kind::Assistant) => Shown::Folded(fold),
            (Some(_), _) => Shown::Absent,
            (None, Kind::Result | Kind::Aside) => {
                self.shapes[index].applied.as_deref().map_or(Shown::Whole, Shown::Replaced)
            }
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

    /// The first message of the request that differs when this one is shown whole again, or is withheld.
    pub(super) fn clearing_starts_at(&self, transcript: &Transcript, index: usize) -> usize {
        // The stopgap summary may have stood in this message's place, and then moves to an earlier one.
        if self.is_hidden(transcript, index) {
            return transcript.live_from;
        }
        let step = transcript.messages[index].step;
        let carries_earlier =
            || !transcript.calls_behind(&transcript.messages[index]).is_empty() && !self.carried_by(step).0.is_empty();
        if self.fold_over(transcript, index).is_some() || carries_earlier() {
            self.refolding_starts_at(transcript, step)
        } else {
            index
        }
    }

    fn change<'a>(&'a self, transcript: &'a Transcript, index: usize) -> Change<'a> {
        let (message, shape) = (&transcript.messages[index], &self.shapes[index]);
        let withheld = shape.withheld == Some(Withheld::ByExtension);
        let mut change = Change { id: &message.id, withheld, append: shape.appended.as_deref(), ..Change::default() };
        (change.hidden, change.stopgap) = (self.is_hidden(transcript, index), self.stopgap_at(transcript, index));
        let own_lines = |fold: &'a Applied| if message.kind == Kind::Assistant { &fold.removal.text } else { "" };
        change.lines = self.fold_over(transcript, index).map(own_lines);
        match self.shaped(transcript, index) {
            Shown::Absent => change.drop = message.kind == Kind::Result && transcript.is_live(index),
            Shown::Folded(_) => {
                change.note = (self.stand(message.step) == Stand::Noted { head: message.step })
                    .then(|| self.note(transcript, message.step));
                change.drop = change.note.is_none();
            }
            Shown::Replaced(Applied { removal, .. }) => {
                change.text = Some(&removal.text);
                change.keep_images =
                    (removal.form == Form::Cut && message.images > 0).then(|| removal.images.unwrap_or(message.images));
            }
            Shown::Whole => change.omit_thinking = shape.thinking_omitted.is_some(),
        }
        if !change.drop && change.note.is_none() && (message.call.is_some() || change.omit_thinking) {
            let step = &transcript.steps[message.step];
            let omitted = self.shapes[step.message].thinking_omitted.is_some();
            change.log = (step.last_result() == Some(index)).then(|| self.log(transcript, message.step)).flatten();
            change.keep_signed = change.omit_thinking && step.route.model.api.starts_with("google-");
            change.drop_item_ids = omitted && step.route.model.api.ends_with("-responses");
        }
        change
    }

    /// The changes that differ from those handed out before.
    pub fn render<'a>(&'a mut self, transcript: &'a Transcript) -> Vec<Change<'a>> {
        let hasher = ahash::RandomState::with_seeds(0, 0, 0, 0);
        let hash = |change: &Change| hasher.hash_one(Change { id: "", ..change.clone() });
        let mut rendered = std::mem::take(&mut self.rendered);
        rendered.resize(self.shapes.len(), hash(&Change::default()));
        let stale = self.rendered_to.max(transcript.live_from)..self.shapes.len();
        let differs = |&index: &usize| {
            let now = hash(&self.change(transcript, index));
            std::mem::replace(&mut rendered[index], now) != now
        };
        let changed: Vec<usize> = stale.filter(differs).collect();
        (self.rendered, self.rendered_to) = (rendered, self.shapes.len());
        changed.into_iter().map(|index| self.change(transcript, index)).collect()
    }
}
