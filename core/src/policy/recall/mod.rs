//! Recall: the model's way to get removed content back, exactly as it was.

mod guard;
mod search;
mod staleness;

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
pub use staleness::{Disk, OnDisk, shows_file};
use ts_rs::TS;

use super::{Settings, ceiling::Ceiling};
use crate::{
    model::{
        entry::Entry,
        session::Session,
        transcript::{Ref, text_of},
    },
    text::{one_line, rows, secrets::Secrets},
};

/// A page is as large as one of Pi's own reads.
const PAGE_BYTES: usize = 50 * 1024;
const PAGE_LINES: usize = 2000;
/// With less room than this left on a page, the remaining refs are only named.
const LEAST_BYTES: usize = 1000;
/// What looks like a longer secret is usually a quote that was never closed.
const LONGEST_SECRET: usize = 12 * 1024;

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
    /// The entries whose images go with the text.
    pub images_of: Vec<String>,
}

pub struct Recall<'a> {
    pub session: &'a Session,
    fetch: Fetch<'a>,
    page_bytes: usize,
}

/// Which lines of an item are asked for.
#[derive(Clone, Copy, Default)]
struct Window {
    offset: Option<usize>,
    limit: Option<usize>,
}

impl<'a> Recall<'a> {
    pub fn new(session: &'a Session, settings: &Settings, fetch: Fetch<'a>) -> Self {
        // At about four bytes a token, a page fills at most a quarter of the room.
        let room = Ceiling::of(session, settings).map_or(PAGE_BYTES, |ceiling| ceiling.soft as usize);
        Self { session, fetch, page_bytes: PAGE_BYTES.min(room) }
    }

    pub fn answer(&self, query: &Query, disk: Disk) -> Recalled {
        self.try_answer(query, disk).unwrap_or_else(|text| Recalled { text, ..Recalled::default() })
    }

    fn try_answer(&self, query: &Query, disk: Disk) -> Result<Recalled, String> {
        // Models send empty strings and zeros for the arguments that they mean to leave out.
        let count = |number: Option<f64>| number.filter(|number| *number >= 1.0).map(|number| number as usize);
        let window = Window { offset: count(query.offset), limit: count(query.limit) };
        let refs = query
            .reference
            .as_deref()
            .filter(|text| !text.trim().is_empty())
            .map(|text| self.select(text))
            .transpose()?;
        match (refs, query.pattern.as_deref().filter(|pattern| !pattern.is_empty())) {
            (refs, Some(pattern)) => Ok(Recalled { text: self.search(pattern, refs, window)?, ..Recalled::default() }),
            (Some(refs), None) => Ok(self.pages(&refs, window, disk)),
            (None, None) => Err("Give a ref from a stub, such as r12, or a pattern to search for.".into()),
        }
    }

    /// The refs that were asked for, each step followed by its results.
    fn select(&self, typed: &str) -> Result<Vec<Ref>, String> {
        let transcript = &self.session.transcript;
        let asked = transcript.select(typed).map_err(|unknown| {
            format!(
                "There is no ref \"{}\", and no file of that path was read or written. This conversation has results \
                 r1-r{} and steps s1-s{}. Do not retry it; search with a pattern instead.",
                one_line(unknown, 80),
                transcript.result_count(),
                transcript.steps.len(),
            )
        })?;
        let results = |reference| {
            let steps = if let Ref::Step(step) = reference { &transcript.steps[step..=step] } else { &[] };
            steps.iter().flat_map(|step| step.results()).filter_map(|result| transcript.messages[result].reference)
        };
        let mut seen = ahash::AHashSet::new();
        Ok(asked
            .into_iter()
            .flat_map(|one| std::iter::once(one).chain(results(one)))
            .filter(|one| seen.insert(*one))
            .collect())
    }

    /// The text that a ref stands for, whether or not a model may see it.
    pub fn original(&self, reference: Ref) -> Option<Cow<'_, str>> {
        let index = self.session.transcript.resolve(reference)?;
        let message = &self.session.transcript.messages[index];
        Some(match (reference, message.released) {
            (Ref::Thinking(_), false) => message.thinking.as_deref().unwrap_or_default().into(),
            (Ref::Thinking(_), true) => (self.fetch)(&message.id)?.thinking.unwrap_or_default().into(),
            (_, false) => self.session.transcript.text(index),
            (_, true) => text_of((self.fetch)(&message.id)?).into(),
        })
    }

    /// As many items as fit on one page. `window` is about the first.
    fn pages(&self, refs: &[Ref], mut window: Window, disk: Disk) -> Recalled {
        let mut recalled = Recalled::default();
        for (at, &reference) in refs.iter().enumerate() {
            let room = self.page_bytes.saturating_sub(recalled.text.len());
            let page = self.page(reference, std::mem::take(&mut window), room, disk);
            let Page { text, images_of, goes_on } =
                page.unwrap_or_else(|text| Page { text, images_of: None, goes_on: false });
            recalled.text.extend([if at == 0 { "" } else { "\n\n" }, &text]);
            recalled.images_of.extend(images_of);
            let rest = &refs[at + 1..];
            if !rest.is_empty() && (goes_on || recalled.text.len() + LEAST_BYTES > self.page_bytes) {
                let names: Vec<String> = rest.iter().take(40).map(Ref::to_string).collect();
                let more = if rest.len() > names.len() { " and more" } else { "" };
                recalled.text += &format!("\n\nNot shown here: {}{more}. Ask for them by ref.", names.join(" "));
                break;
            }
        }
        recalled
    }

    fn page(&self, reference: Ref, Window { offset, limit }: Window, bytes: usize, disk: Disk) -> Result<Page, String> {
        let transcript = &self.session.transcript;
        let gone = || format!("{reference} is no longer in the session file.");
        let index = transcript.resolve(reference).ok_or_else(gone)?;
        if !self.session.may_reveal(index) {
            return Err(withheld(reference));
        }
        let (message, original) = (&transcript.messages[index], self.original(reference).ok_or_else(gone)?);
        let all: Vec<&str> = rows(&original).map(|row| row.text).collect();
        let (base, secrets) = (message.first_line(), Secrets::in_text(&original));
        let (mut start, last) = (offset.unwrap_or(base).saturating_sub(base), (base + all.len()).saturating_sub(1));
        if start > 0 && start >= all.len() {
            return Err(format!("{reference} ends at line {last}; there is nothing at offset {}.", base + start));
        }
        let mut size = 0;
        let fitting = all[start..].iter().take(limit.unwrap_or(PAGE_LINES).min(PAGE_LINES)).take_while(|row| {
            size += row.len();
            size == row.len() || size <= bytes
        });
        let mut end = start + fitting.count();
        // A redactor knows a secret only whole, so a page neither starts nor ends inside one.
        let secret_around = |row| {
            secrets.around(row).filter(|rows| all[rows.start() - 1..*rows.end()].concat().len() <= LONGEST_SECRET)
        };
        start = secret_around(start + 1).map_or(start, |rows| rows.start() - 1);
        end = secret_around(end).map_or(end, |rows| *rows.end());
        let range = match (start == 0, end == all.len()) {
            (true, true) => "complete".into(),
            (_, true) => format!("lines {}-{last}, the end", base + start),
            (_, false) => {
                format!("lines {}-{} of {last}; use offset {} for more", base + start, base + end - 1, base + end)
            }
        };
        let is_thinking = matches!(reference, Ref::Thinking(_));
        let warning = if is_thinking { "" } else { staleness::warning(transcript, message, &original, disk) };
        Ok(Page {
            text: format!(
                "{reference}, {} ({range}){warning}:\n{}",
                self.session.describe(message),
                all[start..end].concat()
            ),
            images_of: (message.images > 0 && start == 0).then(|| message.id.clone()),
            goes_on: end < all.len(),
        })
    }
}

/// One item of an answer.
struct Page {
    text: String,
    images_of: Option<String>,
    goes_on: bool,
}

fn withheld(reference: Ref) -> String {
    format!("{reference} is withheld from the context and cannot be recalled. Do not try again.")
}
