//! Long output, down to its head, its tail and its failures with the lines around them.
//!
//! A file's content is never cut while it is in use: an edit needs its exact text.

use super::{Candidate, Finding, Remains, Scope};
use crate::{
    model::{
        transcript::{Message, Purpose, Ref},
        view::Rule,
    },
    policy::config::Truncation,
    text::{Row, failures::is_failure, rows, secrets::Secrets, terminal},
};

/// Byte bounds follow the line counts, at this many bytes for a line.
const LINE_BYTES: usize = 100;
/// As much as Pi lets a command print, so that only larger results can lose a failure line.
const FAILURE_BYTES: usize = 50 * 1024;
const CONTEXT_BYTES: usize = 12 * 1024;
const BEFORE_FAILURE: usize = 3;
const AFTER_FAILURE: usize = 10;

pub fn propose(scope: &Scope, Candidate { message, call }: &Candidate) -> Option<Finding> {
    let is_cut = scope.session.view.shapes[call.result?]
        .applied
        .as_ref()
        .is_some_and(|applied| applied.removal.rule != Rule::Escapes);
    if is_cut
        || call.output.has_credentials
        || !is_long(&scope.config.strategies.truncation, message.lines, message.text.len())
    {
        return None;
    }
    let since = if call.shows_files() || message.purpose == Purpose::Brief {
        scope.idle_from(call, message)
    } else {
        message.step
    };
    Some(Finding::new(
        Rule::Truncation,
        "long output, cut to its head, its tail and lines that read like failures",
        Remains::HeadAndTail,
        since,
    ))
}

/// A result's text with its middle cut, and with no terminal escapes unless it is a file's.
pub fn cut_result(config: &Truncation, message: &Message) -> Option<String> {
    let (reference, is_file) = (message.reference?, message.file_lines.is_some());
    let text = cut(config, &message.text, reference, message.first_line())?;
    Some(if is_file {
        text
    } else {
        terminal::settle(&text, false, |what| format!("[pcn {reference}: {what}]")).into_owned()
    })
}

fn is_long(config: &Truncation, lines: usize, bytes: usize) -> bool {
    config.enabled && (lines >= config.min_lines || bytes >= config.min_lines.saturating_mul(LINE_BYTES))
}

pub fn expected_tokens(config: &Truncation, message: &Message) -> u32 {
    let lines = config.head_lines.saturating_add(config.tail_lines) as f64;
    let share = (lines / message.lines as f64).min(lines * LINE_BYTES as f64 / message.text.len() as f64);
    (f64::from(message.tokens) * share) as u32
}

/// `text` with its middle cut, or None if that would save little.
pub fn cut(config: &Truncation, text: &str, reference: Ref, first_line: usize) -> Option<String> {
    let rows: Vec<Row> = rows(text).collect();
    let mut kept = vec![false; rows.len()];
    let mut keep = |indices: &mut dyn Iterator<Item = usize>, mut bytes: usize| {
        for index in indices {
            if !kept[index] {
                let Some(left) = bytes.checked_sub(rows[index].text.len()) else { break };
                (bytes, kept[index]) = (left, true);
            }
        }
    };
    keep(&mut (0..rows.len()).take(config.head_lines), config.head_lines.saturating_mul(LINE_BYTES));
    keep(&mut (0..rows.len()).rev().take(config.tail_lines), config.tail_lines.saturating_mul(LINE_BYTES));
    let failures: Vec<usize> = (0..rows.len()).filter(|&index| is_failure(rows[index].text)).collect();
    keep(&mut failures.iter().copied(), FAILURE_BYTES);
    let around = |&index: &usize| index.saturating_sub(BEFORE_FAILURE)..rows.len().min(index + AFTER_FAILURE + 1);
    keep(&mut failures.iter().flat_map(around), CONTEXT_BYTES);

    // A redactor would not know a piece of a secret, or of any long line, so those stay whole or not at all.
    let secrets = Secrets::in_text(text);
    let belong_together = |a: &Row, b: &Row| {
        !a.text.ends_with('\n') || secrets.around(a.number).is_some_and(|secret| secret.contains(&b.number))
    };
    for unit in rows.chunk_by(belong_together) {
        let unit = &mut kept[unit[0].number - 1..unit[unit.len() - 1].number];
        let is_whole = !unit.contains(&false);
        unit.fill(is_whole);
    }

    let mut cut = String::new();
    for run in rows.chunk_by(|a, b| kept[a.number - 1] == kept[b.number - 1]) {
        let (first, last) = (run[0].number, run[run.len() - 1].number);
        let marker = format!("[pcn {reference}: lines {}-{} cut]\n", first + first_line - 1, last + first_line - 1);
        if kept[first - 1] || run.iter().map(|row| row.text.len()).sum::<usize>() <= marker.len() {
            cut.extend(run.iter().map(|row| row.text));
        } else {
            cut.extend([if cut.is_empty() || cut.ends_with('\n') { "" } else { "\n" }, &marker]);
        }
    }
    (cut.len() * 5 < text.len() * 4).then_some(cut)
}
