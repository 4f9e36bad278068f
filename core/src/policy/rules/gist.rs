//! What a log says of a change to a file: its size, and what it put in.

use crate::{
    model::transcript::Call,
    text::{
        plural,
        quote::{self, MARK},
        tokens,
    },
};

/// A written file of up to this many tokens is quoted whole, and so are the lines that an edit adds.
pub const SHORT: u32 = 100;
/// The most that is quoted of the first line that a longer edit adds.
const GIST_BYTES: usize = 100;

fn is_short(written: &str) -> bool {
    (1..=SHORT).contains(&tokens::estimate(written.trim()))
}

/// How many lines a file was written with, and with `quotes` all of them if they are short.
pub fn of_write(content: &str, quotes: bool) -> String {
    let count = plural(content.lines().count(), "line");
    if quotes && is_short(content) { format!("{count}: {}", quote::passage(content, usize::MAX)) } else { count }
}

/// How many lines an edit took out and put in, and with `quotes` those that it put in, or else took out: all if they
/// are short, or else the first.
pub fn of_edit(call: &Call, quotes: bool) -> String {
    let (mut removed, mut added) = (Vec::new(), Vec::new());
    for (old, new) in call.replacements() {
        for (text, other, changed) in [(old, new, &mut removed), (new, old, &mut added)] {
            let kept: ahash::AHashSet<&str> = other.lines().collect();
            let lines = quote::lines(text);
            changed
                .extend(lines.into_iter().filter(|line| line.text.as_deref().is_none_or(|text| !kept.contains(text))));
        }
    }
    if removed.is_empty() && added.is_empty() {
        return String::new();
    }
    let counts = format!("-{} +{} lines", removed.len(), added.len());
    let (verb, lines) = if added.is_empty() { (", out", &removed) } else { ("", &added) };
    let says_something =
        |line: &&quote::Line| line.text.as_deref().is_some_and(|text| text.contains(char::is_alphanumeric));
    let Some(at) = lines.iter().position(|line| says_something(&line)).filter(|_| quotes) else { return counts };
    if let Some(all) = Some(joined(lines)).filter(|all| is_short(all)) {
        return format!("{counts}{verb}: {}", quote::passage(&all, usize::MAX));
    }
    let gist = quote::start(lines[at].text.as_deref().unwrap_or_default().trim_start(), GIST_BYTES);
    let (before, after) =
        (if at > 0 { "… " } else { "" }, if at + 1 < lines.len() && !gist.ends_with(MARK) { " …" } else { "" });
    format!("{counts}{verb}: {before}{gist}{after}")
}

/// Some lines of a text, with a mark for each that may not be quoted and between those that did not follow each other.
fn joined(lines: &[quote::Line]) -> String {
    let run = |run: &[quote::Line]| {
        run.iter().map(|line| line.text.as_deref().unwrap_or(MARK)).collect::<Vec<_>>().join("\n")
    };
    lines.chunk_by(|a, b| a.number + 1 == b.number).map(run).collect::<Vec<_>>().join(&format!("\n{MARK}\n"))
}
