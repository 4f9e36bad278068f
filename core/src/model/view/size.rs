//! How big the view is, kept as running totals so that asking is free.
//!
//! Sizes are in estimated tokens of text. What is not text is counted apart and converted by `Weights`, so that
//! learning what an image or hidden reasoning costs does not mean measuring every message again.

use super::{Form, Shown, View};
use crate::{
    model::{
        route::Route,
        transcript::{Message, Transcript},
    },
    text::tokens,
};

/// What a part of a request is made of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Content {
    /// Estimated tokens.
    pub text: u32,
    /// The provider's tokens of reasoning that has no visible text.
    pub hidden_reasoning: u32,
    pub images: u32,
    pub steps: u32,
}

impl Content {
    pub fn text(text: u32) -> Self {
        Self { text, ..Self::default() }
    }

    pub fn amounts(self) -> [f64; 4] {
        [self.text, self.hidden_reasoning, self.images, self.steps].map(f64::from)
    }

    /// A message as it was, without its thinking.
    fn of(message: &Message) -> Self {
        Self {
            text: message.tokens.saturating_sub(message.images * tokens::IMAGE),
            images: message.images,
            ..Self::default()
        }
    }
}

impl std::ops::Add for Content {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            text: self.text.saturating_add(other.text),
            hidden_reasoning: self.hidden_reasoning.saturating_add(other.hidden_reasoning),
            images: self.images.saturating_add(other.images),
            steps: self.steps.saturating_add(other.steps),
        }
    }
}

/// What the rest of a request amounts to, in estimated tokens of text.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Weights {
    /// For one token of it.
    pub hidden_reasoning: f64,
    pub image: u32,
    /// The provider's own framing of a step.
    pub step: u32,
    /// What the provider counts that we do not see, or the other way round: its own preamble, another extension's edits.
    pub offset: i32,
}

impl Default for Weights {
    fn default() -> Self {
        Self { hidden_reasoning: 0.0, image: tokens::IMAGE, step: 0, offset: 0 }
    }
}

impl Weights {
    pub fn weigh(&self, content: Content) -> u32 {
        let rest = u64::from(content.images) * u64::from(self.image) + u64::from(content.steps) * u64::from(self.step);
        content
            .text
            .saturating_add((f64::from(content.hidden_reasoning) * self.hidden_reasoning) as u32)
            .saturating_add(rest.min(1 << 31) as u32)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Size {
    pub view: u32,
    /// What would be sent without this package.
    pub raw: u32,
    /// What Pi's summariser would be sent without this package.
    pub raw_summary: u32,
}

/// A `Size` before it is weighed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sum {
    pub view: Content,
    pub raw: Content,
    pub raw_summary: u32,
}

impl std::ops::Add for Sum {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            view: self.view + other.view,
            raw: self.raw + other.raw,
            raw_summary: self.raw_summary.saturating_add(other.raw_summary),
        }
    }
}

impl View {
    /// Tokens of a message's thinking that reach this model.
    pub fn thinking_tokens(&self, transcript: &Transcript, route: &Route, index: usize) -> u32 {
        let sent =
            self.shapes[index].thinking_omitted.is_none() && matches!(self.shown(transcript, index), Shown::Whole);
        if sent { self.weights.weigh(replayed_thinking(transcript, route, index)) } else { 0 }
    }

    /// A message as bare Pi would send it, whether or not it has been compacted.
    pub fn raw_content(&self, transcript: &Transcript, route: &Route, index: usize) -> Content {
        self.unshaped(transcript, index) + replayed_thinking(transcript, route, index)
    }

    fn unshaped(&self, transcript: &Transcript, index: usize) -> Content {
        let message = &transcript.messages[index];
        let steps = u32::from(transcript.step_of(message).is_some());
        Content { steps, ..self.shapes[index].edited.unwrap_or_else(|| Content::of(message)) }
    }

    pub fn sum_of(&self, transcript: &Transcript, route: &Route, index: usize) -> Sum {
        let (message, shape) = (&transcript.messages[index], &self.shapes[index]);
        if !transcript.is_live(index) {
            return Sum::default();
        }
        let (raw, appended) = (
            self.raw_content(transcript, route, index),
            Content::text(shape.appended.as_deref().map_or(0, tokens::estimate)),
        );
        let view = match self.shown(transcript, index) {
            Shown::Absent => Content::text(self.stopgap_at(transcript, index).map_or(0, tokens::estimate)),
            Shown::Folded(fold) => Content::text(self.fold_tokens(transcript, message.step, fold.tokens)),
            Shown::Replaced(applied) => {
                let images = if applied.removal.form == Form::Cut {
                    applied.removal.images.unwrap_or(message.images)
                } else {
                    0
                };
                Content { images, ..Content::text(applied.tokens + tokens::FRAME) }
            }
            Shown::Whole if shape.thinking_omitted.is_some() => self.unshaped(transcript, index) + appended,
            Shown::Whole => raw + appended,
        };
        Sum {
            view,
            raw,
            raw_summary: shape.edited.map_or(message.summary_tokens, |edited| edited.text.min(message.summary_tokens)),
        }
    }

    /// Brings the layout and the running totals up to date.
    pub fn measure(&mut self, transcript: &Transcript, route: &Route) {
        if std::mem::take(&mut self.needs_layout) {
            self.lay_out(transcript, route);
        }
        if self.sums.len() < transcript.live_from {
            self.sums.resize(transcript.live_from, Sum::default());
        }
        for index in self.sums.len()..self.shapes.len() {
            self.sums.push(self.sum_before(index) + self.sum_of(transcript, route, index));
        }
    }

    /// The messages before `index` together, as last measured.
    pub fn sum_before(&self, index: usize) -> Sum {
        index.checked_sub(1).map_or_else(Sum::default, |last| self.sums[last])
    }

    pub fn size_before(&self, index: usize) -> Size {
        let Sum { view, raw, raw_summary } = self.sum_before(index);
        Size { view: self.weights.weigh(view), raw: self.weights.weigh(raw), raw_summary }
    }

    /// All that the request holds.
    pub fn content(&self, transcript: &Transcript) -> Content {
        self.sum_before(self.sums.len()).view + Content::text(transcript.system_tokens())
    }

    /// The whole request, as last measured.
    pub fn size(&self, transcript: &Transcript) -> Size {
        let Size { view, raw, raw_summary } = self.size_before(self.sums.len());
        let whole = |messages: u32| {
            messages.saturating_add(transcript.system_tokens()).saturating_add_signed(self.weights.offset)
        };
        Size { view: whole(view), raw: whole(raw), raw_summary }
    }
}

/// Pi sends thinking back only to the model that wrote it, and some providers drop it at the next prompt.
fn replayed_thinking(transcript: &Transcript, route: &Route, index: usize) -> Content {
    let message = &transcript.messages[index];
    let counts = (message.thinking_tokens > 0 || message.hidden_reasoning > 0)
        && transcript.steps[message.step].route.is_same_model(route)
        && (index > transcript.last_prompt || !route.ignores_old_thinking());
    if counts {
        Content { hidden_reasoning: message.hidden_reasoning, ..Content::text(message.thinking_tokens) }
    } else {
        Content::default()
    }
}
