//! What a log says of a change to a file: its size, and what it put in.

use super::{
    code_filter,
    excerpt::{self, Pick},
};
use crate::{
    model::transcript::Call,
    text::{
        diff, plural,
        quote::{self, Line, MARK},
        tokens,
    },
};

/// A written file of up to this many tokens is quoted whole, and so are the lines that an edit adds.
pub const SHORT: u32 = 250;

fn is_short(written: &str) -> bool {
    (1..=SHORT).contains(&tokens::estimate(written.trim()))
}

/// The chief declarations among `lines` of `text`, in half the room of a stub.
fn declarations<'a>(call: &Call, text: &str, lines: &'a [Line]) -> Vec<Pick<'a>> {
    let mut budget = excerpt::budget(call.tokens) / 2;
    let mut picks =
        call.output.language.map_or(Vec::new(), |language| code_filter::declarations(text, lines, language));
    picks.sort_by_key(|pick| pick.rank);
    picks.into_iter().take_while(|pick| excerpt::spend(&mut budget, &pick.quoted())).collect()
}

/// How many lines a file was written with, and with `quotes` all of them if they are short, or else what they declare.
pub fn of_write(call: &Call, content: &str, quotes: bool) -> String {
    let count = plural(content.lines().count(), "line");
    if !quotes {
        return count;
    } else if is_short(content) {
        return format!("{count}: {}", quote::passage(content, usize::MAX));
    }
    let lines = quote::lines(content);
    count + &excerpt::inline(declarations(call, content, &lines), &lines)
}

/// How many lines an edit took out and put in, and with `quotes` those that it put in, or else took out: all if they
/// are short, or else what they declare, or else the first.
pub fn of_edit(call: &Call, quotes: bool) -> String {
    let (old, new) = diff::sides(call.replacements());
    let counts = match (old.count(), new.count()) {
        (0, 0) => return String::new(),
        (removed, added) => format!("-{removed} +{added} lines"),
    };
    if !quotes {
        return counts;
    }
    let (verb, side) = if new.count() == 0 { (", out", old) } else { ("", new) };
    let all = quote::lines(&side.text);
    let changed: Vec<Line> = all.iter().filter(|line| side.is_changed(line.number)).cloned().collect();
    let Some(&first) = excerpt::worded(&changed).first() else { return counts };
    if let Some(whole) = Some(joined(&changed)).filter(|whole| is_short(whole)) {
        return format!("{counts}{verb}: {}", quote::passage(&whole, usize::MAX));
    }
    let declared = declarations(call, &side.text, &changed);
    format!("{counts}{verb}{}", excerpt::inline(if declared.is_empty() { vec![first] } else { declared }, &all))
}

/// Some lines of a text, with a mark for each that may not be quoted and between those that did not follow each other.
fn joined(lines: &[Line]) -> String {
    let run = |run: &[Line]| run.iter().map(|line| line.text.as_deref().unwrap_or(MARK)).collect::<Vec<_>>().join("\n");
    lines.chunk_by(|a, b| a.number + 1 == b.number).map(run).collect::<Vec<_>>().join(&format!("\n{MARK}\n"))
}
