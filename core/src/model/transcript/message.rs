//! One message of the branch, and what is known about its later use.

use std::{cell::OnceCell, ops::RangeInclusive};

use super::{Call, Ref, call::step_text};
use crate::{
    model::entry::{Entry, Kind},
    text::{failures, names, rows, tokens},
};

/// A message with more text than this is not looked into, and is sent as it is.
pub const LARGEST_TEXT: usize = 32 * 1024 * 1024;

/// Pi gives its summariser this much of each result.
const SUMMARISED_RESULT_BYTES: usize = 2000;

/// What a result is for, where that is a reason to keep it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Purpose {
    #[default]
    Ordinary,
    /// It delivers the user's words: an answer to a question, a form, an approval.
    UserWords,
    /// It is part of a to-do list or a plan that a tool keeps.
    TaskList,
    /// A tool has loaded a skill.
    Skill,
    /// It shows a document that the user named for the work in hand, such as a plan or a spec.
    Brief,
}

#[derive(Debug)]
pub struct Message {
    /// The id of Pi's session entry.
    pub id: String,
    pub kind: Kind,
    pub at: f64,
    /// None for what the model is never sent as a message: the system prompt, failed replies.
    pub reference: Option<Ref>,
    /// For a step, only its narration: `Transcript::text` adds its calls. Empty once `released`.
    pub text: String,
    pub thinking: Option<String>,
    /// Pi alone holds its text: a compaction took it out of the view, or it is an oversize result.
    pub released: bool,
    /// Its text is past `LARGEST_TEXT`.
    pub oversize: bool,
    pub label: String,
    pub failed: bool,
    pub images: u32,
    pub lines: usize,
    /// Without thinking.
    pub tokens: u32,
    /// The visible text of its thinking.
    pub thinking_tokens: u32,
    /// The provider's tokens of reasoning beyond that text.
    pub hidden_reasoning: u32,
    /// What Pi takes it for when it chooses what a compaction keeps: a token for four characters.
    pub pi_tokens: u32,
    /// What Pi's summariser would be sent of it.
    pub summary_tokens: u32,
    /// For the user's `!` command, that command as a call.
    pub command: Option<Box<Call>>,
    /// The step that it is, answers, or comes before.
    pub step: usize,
    /// For a result, which call of that step it answers.
    pub call: Option<usize>,
    /// Equal for equal calls with equal results.
    pub fingerprint: u64,
    /// For a read, the lines of the file that it shows.
    pub file_lines: Option<RangeInclusive<usize>>,
    /// The steps in which the same result came again, oldest first.
    pub copied_at: Vec<usize>,
    /// The step of the first later read or write that covers this read.
    pub covered_at: Option<usize>,
    /// How many steps had passed since this content was last fetched, if it was.
    pub refetched_after: Option<usize>,
    /// How often the same call gave this result before.
    pub earlier_copies: usize,
    /// For a result, what it is for.
    pub purpose: Purpose,
    pub(super) names: OnceCell<Vec<names::Name>>,
    success_noise: OnceCell<bool>,
}

/// The text that a ref to this entry stands for.
pub fn text_of(entry: Entry) -> String {
    let calls = entry.calls.iter().map(|call| (call.name.as_str(), &call.arguments));
    if entry.kind == Kind::Assistant { step_text(&entry.text, calls) } else { entry.text }
}

impl Message {
    pub fn new(entry: Entry, step: usize) -> Self {
        let oversize = entry.text.len() > LARGEST_TEXT;
        let text_tokens = if oversize { (entry.text.len() / 4) as u32 } else { tokens::estimate(&entry.text) };
        let tokens = text_tokens + tokens::FRAME + entry.images * tokens::IMAGE;
        let text = entry.text;
        let released = oversize && entry.kind == Kind::Result;
        let thinking_tokens = entry.thinking.as_deref().map_or(0, |text| tokens::estimate(text) + tokens::FRAME);
        let summarised = if entry.kind == Kind::Result { SUMMARISED_RESULT_BYTES.min(text.len()) } else { text.len() };
        let characters = text.chars().count() + entry.thinking.as_deref().map_or(0, |text| text.chars().count());
        Self {
            hidden_reasoning: 0,
            pi_tokens: (characters / 4) as u32 + entry.images * tokens::IMAGE,
            summary_tokens: tokens::FRAME
                + (u64::from(text_tokens) * summarised as u64 / text.len().max(1) as u64) as u32,
            command: None,
            id: entry.id,
            kind: entry.kind,
            at: entry.at,
            reference: None,
            lines: rows(&text).count(),
            text: if released { String::new() } else { text },
            thinking_tokens,
            thinking: entry.thinking,
            released,
            oversize,
            label: entry.label,
            failed: entry.failed,
            images: entry.images,
            tokens,
            step,
            call: None,
            fingerprint: 0,
            file_lines: None,
            copied_at: Vec::new(),
            covered_at: None,
            refetched_after: None,
            earlier_copies: 0,
            purpose: Purpose::Ordinary,
            names: OnceCell::new(),
            success_noise: OnceCell::new(),
        }
    }

    pub fn is_success_noise(&self) -> bool {
        *self.success_noise.get_or_init(|| !self.failed && failures::is_success_noise(&self.text))
    }

    /// The number of its first row: a read keeps the file's own line numbers.
    pub fn first_line(&self) -> usize {
        self.file_lines.as_ref().map_or(1, |lines| *lines.start())
    }

    pub(super) fn release(&mut self) {
        self.text = String::new();
        self.thinking = None;
        self.names.take();
        self.released = true;
    }
}
