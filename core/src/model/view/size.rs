//! How big the view is, in estimated tokens, kept as running totals so that asking is free.

use super::{Form, Shown, View};
use crate::{
    model::{entry::Kind, route::Route, transcript::Transcript},
    text::tokens,
};

/// Pi gives its summariser 2,000 characters of each result.
const SUMMARISED_RESULT_BYTES: u64 = 2000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Size {
    pub view: u32,
    /// What would be sent without this package.
    pub raw: u32,
    /// What Pi's summariser would be sent without this package.
    pub raw_summary: u32,
}

impl std::ops::Add for Size {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            view: self.view.saturating_add(other.view),
            raw: self.raw.saturating_add(other.raw),
            raw_summary: self.raw_summary.saturating_add(other.raw_summary),
        }
    }
}

impl View {
    /// Tokens of a message's thinking that reach this model.
    pub fn thinking_tokens(&self, transcript: &Transcript, route: &Route, index: usize) -> u32 {
        let sent =
            self.shapes[index].thinking_omitted.is_none() && matches!(self.shown(transcript, index), Shown::Whole);
        if sent { replayed_thinking(transcript, route, index) } else { 0 }
    }

    pub fn size_of(&self, transcript: &Transcript, route: &Route, index: usize) -> Size {
        let message = &transcript.messages[index];
        if !transcript.is_live(index) {
            return Size::default();
        }
        let view = match self.shown(transcript, index) {
            Shown::Absent => 0,
            Shown::Folded(fold) => self.fold_tokens(transcript, message.step, fold.tokens),
            Shown::Replaced(applied) => {
                let images = if applied.removal.form == Form::Cut { message.images } else { 0 };
                applied.tokens + tokens::FRAME + images * tokens::IMAGE
            }
            Shown::Whole => {
                let appended = self.shapes[index].appended.as_deref().map_or(0, tokens::estimate);
                message.tokens + appended + self.thinking_tokens(transcript, route, index)
            }
        };
        let text_tokens = message.tokens.saturating_sub(message.images * tokens::IMAGE);
        let bytes = (message.text.len() as u64).max(SUMMARISED_RESULT_BYTES);
        let raw_summary = match message.kind {
            Kind::Result => (u64::from(text_tokens) * SUMMARISED_RESULT_BYTES / bytes) as u32,
            _ => text_tokens,
        };
        Size { view, raw: message.tokens + replayed_thinking(transcript, route, index), raw_summary }
    }

    /// Brings the running totals up to date.
    pub fn measure(&mut self, transcript: &Transcript, route: &Route) {
        if std::mem::take(&mut self.needs_layout) {
            self.lay_out(transcript, route);
        }
        if self.sums.len() < transcript.live_from {
            self.sums.resize(transcript.live_from, Size::default());
        }
        for index in self.sums.len()..self.shapes.len() {
            self.sums.push(self.size_before(index) + self.size_of(transcript, route, index));
        }
    }

    /// The messages before `index` together, as last measured.
    pub fn size_before(&self, index: usize) -> Size {
        index.checked_sub(1).map_or_else(Size::default, |last| self.sums[last])
    }

    /// The whole request, as last measured.
    pub fn size(&self, transcript: &Transcript) -> Size {
        let system = transcript.system_tokens();
        self.size_before(self.sums.len()) + Size { view: system, raw: system, ..Size::default() }
    }
}

/// Pi sends thinking back only to the model that wrote it.
fn replayed_thinking(transcript: &Transcript, route: &Route, index: usize) -> u32 {
    let message = &transcript.messages[index];
    let own = message.thinking_tokens > 0 && transcript.steps[message.step].route.is_same_model(route);
    if own { message.thinking_tokens } else { 0 }
}
