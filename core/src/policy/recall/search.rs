//! Searching what was said and shown on this branch for literal text.

use std::cell::LazyCell;

use regex::{Regex, RegexBuilder};

use super::{Recall, Window, withheld};
use crate::{
    model::transcript::{Action, Call, Message, Ref},
    text::{
        one_line, rows,
        secrets::{Secrets, assignment_in},
    },
};

const LONGEST_PATTERN: usize = 2000;
const MATCHES: usize = 40;
/// In a search of everything, one result must not crowd out the rest.
const MATCHES_IN_ONE: usize = 5;
/// How much of a line is shown before a match, and after it.
const AROUND_MATCH: usize = 150;

impl Recall<'_> {
    /// Matching lines, the newest messages first. `offset` and `limit` count matches.
    pub(super) fn search(
        &self,
        pattern: &str,
        within: Option<Vec<Ref>>,
        Window { offset, limit }: Window,
    ) -> Result<String, String> {
        if pattern.len() > LONGEST_PATTERN {
            return Err(format!("The pattern is longer than {LONGEST_PATTERN} bytes. Search for a part of it."));
        }
        let any_case = !pattern.chars().any(char::is_uppercase);
        let literal = RegexBuilder::new(&regex::escape(pattern))
            .case_insensitive(any_case)
            .build()
            .map_err(|error| error.to_string())?;
        let transcript = &self.session.transcript;
        let (skip, limit) = (offset.unwrap_or(1) - 1, limit.unwrap_or(MATCHES));
        let most = if within.is_some() { skip.saturating_add(limit).saturating_add(1) } else { MATCHES_IN_ONE + 1 };
        let (mut found, mut seen) = (String::new(), 0);
        for reference in within.clone().unwrap_or_else(|| self.searchable()) {
            let (Some(index), Some(text)) = (transcript.resolve(reference), self.original(reference)) else { continue };
            if !self.session.may_reveal(index) {
                found += &(withheld(reference) + "\n");
                continue;
            }
            let message = &transcript.messages[index];
            let has_credentials = transcript.calls_behind(message).iter().any(|call| call.output.has_credentials);
            let mut heading = Some(reference);
            for (count, (row, line)) in matches(&literal, &text, has_credentials).take(most).enumerate() {
                if within.is_none() && count == MATCHES_IN_ONE {
                    found.extend(
                        heading.is_none().then(|| format!("  (more in {reference}: search it by ref and pattern)\n")),
                    );
                    break;
                }
                seen += 1;
                if seen <= skip {
                    continue;
                }
                if seen - skip > limit || found.len() > self.page_bytes {
                    return Ok(format!("{found}More matches follow; use offset {seen}."));
                }
                found.extend(
                    heading.take().map(|reference| format!("{reference}, {}:\n", self.session.describe(message))),
                );
                found.push_str(&format!("  {}: {line}\n", row + message.first_line() - 1));
            }
        }
        if found.is_empty() {
            let scope = within.map_or("this conversation".into(), |refs| {
                refs[0].to_string() + if refs.len() > 1 { " and those after it" } else { "" }
            });
            return Err(format!(
                "No {}match for \"{}\" in {scope}. A pattern is literal text.",
                if seen > 0 { "further " } else { "" },
                one_line(pattern, 80)
            ));
        }
        Ok(found)
    }

    /// Every ref that may be shown, newest first. Recalls are left out: they would only find themselves.
    fn searchable(&self) -> Vec<Ref> {
        let transcript = &self.session.transcript;
        let recalls = |call: &Call| call.action == Action::Recall;
        let messages = transcript.messages.iter().enumerate().rev().filter(|(index, message)| {
            let only_recalls = transcript
                .step_of(message)
                .is_some_and(|step| !step.calls.is_empty() && step.calls.iter().all(recalls));
            self.session.may_reveal(*index) && !only_recalls && !transcript.call_of(message).is_some_and(recalls)
        });
        let thinking = |message: &Message| {
            transcript.step_of(message).filter(|_| message.thinking_tokens > 0).map(|_| Ref::Thinking(message.step))
        };
        messages.flat_map(|(_, message)| message.reference.into_iter().chain(thinking(message))).collect()
    }
}

/// Each row in which a match starts, with the text around that match. Of a row that may hold a secret only the match
/// is shown, which the model has written itself.
fn matches<'a>(literal: &'a Regex, text: &'a str, has_credentials: bool) -> impl Iterator<Item = (usize, String)> {
    let (mut rows, mut row_end) = (rows(text), 0);
    let secrets = LazyCell::new(move || Secrets::in_text(text));
    std::iter::from_fn(move || {
        let hit = literal.find_at(text, row_end)?;
        let row = rows.find(|row| {
            row_end += row.text.len();
            row_end > hit.start()
        })?;
        let row_start = row_end - row.text.len();
        let is_short = hit.start() - row_start <= AROUND_MATCH && row_end.saturating_sub(hit.end()) <= AROUND_MATCH;
        if has_credentials || secrets.around(row.number).is_some() || (!is_short && assignment_in(row.text).is_some()) {
            return Some((row.number, format!("… {} … (recall this line by its offset)", hit.as_str())));
        }
        let start = text.floor_char_boundary(row_start.max(hit.start().saturating_sub(AROUND_MATCH)));
        let end = text.ceil_char_boundary(hit.end().max(row_end.min(hit.end() + AROUND_MATCH)));
        // A cut falls on white space, or else right at the match.
        let start = if start > row_start {
            text[start..hit.start()].find(' ').map_or(hit.start(), |at| start + at + 1)
        } else {
            start
        };
        let end =
            if end < row_end { text[hit.end()..end].rfind(' ').map_or(hit.end(), |at| hit.end() + at) } else { end };
        let shown = text[start..end].trim_end_matches('\n');
        Some((
            row.number,
            [if start > row_start { "… " } else { "" }, shown, if end < row_end { " …" } else { "" }].concat(),
        ))
    })
}
