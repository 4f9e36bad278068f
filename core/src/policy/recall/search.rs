//! Searching what was said and shown on this branch for literal text.

use regex::{Regex, RegexBuilder};

use super::Recall;
use crate::{
    model::transcript::{Action, Ref},
    text::{one_line, rows},
};

const LONGEST_PATTERN: usize = 2000;
const MATCHES: usize = 40;
/// In a search of everything, one result must not crowd out the rest.
const MATCHES_IN_ONE: usize = 5;
const AROUND_MATCH: usize = 150;

impl Recall<'_> {
    /// Matching lines, the newest messages first. `offset` and `limit` count matches.
    pub(super) fn search(
        &self,
        pattern: &str,
        within: Option<Ref>,
        offset: Option<usize>,
        limit: Option<usize>,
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
        for reference in within.map_or_else(|| self.searchable(), |reference| vec![reference]) {
            let (Some(index), Some(text)) = (transcript.resolve(reference), self.original(reference)) else { continue };
            let message = &transcript.messages[index];
            let mut heading = Some(reference);
            for (count, (row, line)) in matches(&literal, &text).take(most).enumerate() {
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
            let scope = within.map_or("this conversation".into(), |reference| reference.to_string());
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
        let recalls = |call: &crate::model::transcript::Call| matches!(call.action, Action::Recall(_));
        let messages = transcript.messages.iter().enumerate().rev().filter(|(index, message)| {
            let only_recalls = transcript
                .step_of(message)
                .is_some_and(|step| !step.calls.is_empty() && step.calls.iter().all(recalls));
            self.session.may_reveal(*index) && !only_recalls && !transcript.call_of(message).is_some_and(recalls)
        });
        messages.filter_map(|(_, message)| message.reference).collect()
    }
}

/// Each row in which a match starts, with the text around that match.
fn matches<'a>(literal: &'a Regex, text: &'a str) -> impl Iterator<Item = (usize, &'a str)> {
    let mut rows = rows(text);
    let mut row_end = 0;
    std::iter::from_fn(move || {
        let hit = literal.find_at(text, row_end)?;
        let row = rows.find(|row| {
            row_end += row.text.len();
            row_end > hit.start()
        })?;
        let start = (row_end - row.text.len()).max(hit.start().saturating_sub(AROUND_MATCH));
        let end = hit.end().max(row_end.min(hit.end() + AROUND_MATCH));
        let shown = &text[text.floor_char_boundary(start)..text.ceil_char_boundary(end)];
        Some((row.number, shown.strip_suffix('\n').unwrap_or(shown)))
    })
}
