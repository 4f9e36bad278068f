//! Recall: the model's way to get removed content back, exactly as it was.

mod guard;
mod search;

use std::borrow::Cow;

pub use guard::copied_marker;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{
    model::{
        entry::Entry,
        session::Session,
        transcript::{Ref, text_of},
    },
    policy::{Settings, ceiling::Ceiling},
    text::rows,
};

/// A page is as large as one of Pi's own reads.
const PAGE_BYTES: usize = 50 * 1024;
const PAGE_LINES: usize = 2000;

/// Gets a compacted entry from Pi's session by its id.
pub type Fetch<'a> = &'a dyn Fn(&str) -> Option<Entry>;

/// The arguments of the model's call.
#[derive(Debug, Default, Deserialize, TS)]
#[ts(optional_fields)]
pub struct Query {
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    pub pattern: Option<String>,
    pub offset: Option<f64>,
    pub limit: Option<f64>,
}

#[derive(Debug, Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Recalled {
    pub text: String,
    /// The entry whose images go with the text.
    pub images_of: Option<String>,
}

pub struct Recall<'a> {
    pub session: &'a Session,
    fetch: Fetch<'a>,
    page_bytes: usize,
}

impl<'a> Recall<'a> {
    pub fn new(session: &'a Session, settings: &Settings, fetch: Fetch<'a>) -> Self {
        // At about four bytes a token, a page fills at most a quarter of the room.
        let room = Ceiling::of(session, settings).map_or(PAGE_BYTES, |ceiling| ceiling.soft as usize);
        Self { session, fetch, page_bytes: PAGE_BYTES.min(room) }
    }

    pub fn answer(&self, query: &Query) -> Recalled {
        self.try_answer(query).unwrap_or_else(|text| Recalled { text, images_of: None })
    }

    fn try_answer(&self, query: &Query) -> Result<Recalled, String> {
        // Models send empty strings and zeros for the arguments that they mean to leave out.
        let count = |number: Option<f64>| number.filter(|number| *number >= 1.0).map(|number| number as usize);
        let (offset, limit) = (count(query.offset), count(query.limit));
        let reference = query
            .reference
            .as_deref()
            .filter(|text| !text.trim().is_empty())
            .map(|text| self.find(text))
            .transpose()?;
        match (reference, query.pattern.as_deref().filter(|pattern| !pattern.is_empty())) {
            (_, Some(pattern)) => {
                Ok(Recalled { text: self.search(pattern, reference, offset, limit)?, images_of: None })
            }
            (Some(reference), None) => self.page(reference, offset, limit),
            (None, None) => Err("Give a ref from a stub, such as r12, or a pattern to search for.".into()),
        }
    }

    /// A ref that exists on this branch and may be shown.
    fn find(&self, text: &str) -> Result<Ref, String> {
        let transcript = &self.session.transcript;
        match transcript.look_up(text) {
            Some((reference, index)) if self.session.may_reveal(index) => Ok(reference),
            Some((reference, _)) => {
                Err(format!("{reference} is withheld from the context and cannot be recalled. Do not try again."))
            }
            None => Err(format!(
                "There is no ref \"{}\". This conversation has results r1-r{} and steps s1-s{}. Do not retry it; search with a pattern instead.",
                crate::text::one_line(text, 40),
                transcript.result_count(),
                transcript.steps.len(),
            )),
        }
    }

    /// The text that a ref stands for, whether or not a model may see it.
    pub fn original(&self, reference: Ref) -> Option<Cow<'_, str>> {
        let message = &self.session.transcript.messages[self.session.transcript.resolve(reference)?];
        Some(match (reference, message.released) {
            (Ref::Thinking(_), false) => message.thinking.as_deref().unwrap_or_default().into(),
            (Ref::Thinking(_), true) => (self.fetch)(&message.id)?.thinking.unwrap_or_default().into(),
            (_, false) => message.text.as_str().into(),
            (_, true) => text_of(&mut (self.fetch)(&message.id)?).into(),
        })
    }

    fn page(&self, reference: Ref, offset: Option<usize>, limit: Option<usize>) -> Result<Recalled, String> {
        let transcript = &self.session.transcript;
        let gone = || format!("{reference} is no longer in the session file.");
        let message = &transcript.messages[transcript.resolve(reference).ok_or_else(gone)?];
        let original = self.original(reference).ok_or_else(gone)?;
        let (base, total) = (message.first_line(), rows(&original).count());
        let (first, last) = (offset.unwrap_or(base).max(base), base + total - 1);
        if first > last.max(base) {
            return Err(format!("{reference} ends at line {last}; there is nothing at offset {first}."));
        }
        let mut body = String::new();
        let mut next = first;
        for row in rows(&original).skip(first - base).take(limit.unwrap_or(PAGE_LINES).min(PAGE_LINES)) {
            if next > first && body.len() + row.text.len() > self.page_bytes {
                break;
            }
            body.push_str(row.text);
            next += 1;
        }
        let range = match (first == base, next > last) {
            (true, true) => "complete".into(),
            (_, true) => format!("lines {first}-{last}, the end"),
            (_, false) => format!("lines {first}-{} of {last}; use offset {next} for more", next - 1),
        };
        let text =
            format!("{reference}, {} ({range}){}:\n{body}", self.session.describe(message), self.staleness(message));
        Ok(Recalled { text, images_of: (message.images > 0 && first == base).then(|| message.id.clone()) })
    }

    /// An edit made against an outdated copy fails, or worse.
    fn staleness(&self, message: &crate::model::transcript::Message) -> &'static str {
        let transcript = &self.session.transcript;
        let calls = transcript
            .call_of(message)
            .map(std::slice::from_ref)
            .or(transcript.step_of(message).map(|step| &step.calls[..]));
        let mut files =
            calls.unwrap_or_default().iter().flat_map(|call| &call.files).map(|&file| &transcript.files.all[file]);
        if files.any(|file| file.last_change > Some(message.step)) {
            ", as it was then; the file has been changed since"
        } else {
            ""
        }
    }
}
