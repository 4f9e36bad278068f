//! Choosing the lines of a stub within a budget.

use crate::text::{
    Row,
    failures::{is_failure, is_noise},
    one_line, rows, tokens,
};

const LINE_BYTES: usize = 120;

/// However large the original, a stub is for deciding whether to recall it.
const LARGEST: u32 = 1500;

/// The most tokens that the stub for this many may take.
pub fn budget(original: u32) -> u32 {
    (original / 5).min(LARGEST)
}

/// A line that a stub could show. Lower ranks go in first.
pub struct Pick<'a> {
    pub row: Row<'a>,
    pub rank: usize,
}

/// The best picks that fit in `budget` tokens, in their own order, each on a new line after its number.
pub fn excerpt(mut picks: Vec<Pick>, first_line: usize, mut budget: u32) -> String {
    picks.sort_by_key(|pick| pick.rank);
    let mut lines = Vec::new();
    for Pick { row, .. } in picks {
        let text = one_line(row.text.trim_end().trim_end_matches(['{', ' ']), LINE_BYTES);
        let line = format!("\n{} {text}", row.number + first_line - 1);
        let Some(left) = budget.checked_sub(tokens::estimate(&line)) else { break };
        budget = left;
        lines.push((row.number, line));
    }
    lines.sort_unstable();
    lines.into_iter().map(|(_, line)| line).collect()
}

fn worded(text: &str) -> Vec<Row<'_>> {
    rows(text).filter(|row| row.text.chars().any(char::is_alphanumeric)).collect()
}

/// How a file starts.
pub fn opening(text: &str) -> Vec<Pick<'_>> {
    worded(text).into_iter().take(4).map(|row| Pick { row, rank: 0 }).collect()
}

/// How output starts and ends, and what failed in it.
pub fn key_lines(text: &str) -> Vec<Pick<'_>> {
    const HEAD: usize = 2;
    /// Totals stand at the end, often above a line or two about time.
    const TAIL: usize = 4;
    const FAILURES: usize = 4;
    let rows = worded(text);
    let mut failures = 0;
    let rank = |(index, &row): (usize, &Row<'_>)| {
        let from_end = rows.len() - 1 - index;
        if failures < FAILURES && is_failure(row.text) {
            failures += 1;
            return Some((index, 1));
        }
        (from_end < TAIL).then_some((index, from_end)).or((index < HEAD).then_some((index, 4 * index)))
    };
    rows.iter().enumerate().filter_map(rank).map(|(index, rank)| Pick { row: rows[index], rank }).collect()
}

/// The first failures, the lines after them, and how the output ends.
pub fn cause(text: &str) -> Vec<Pick<'_>> {
    const FAILURES: usize = 12;
    let rows = worded(text);
    let (mut failures, mut last_failure) = (0, None);
    let mut picks = Vec::new();
    for (index, &row) in rows.iter().enumerate() {
        let rank = if failures < FAILURES && is_failure(row.text) {
            (failures, last_failure) = (failures + 1, Some(index));
            failures
        } else if last_failure.is_some_and(|failure| index - failure <= 2) {
            failures + 4
        } else if index == 0 || index + 2 >= rows.len() {
            3
        } else {
            continue;
        };
        picks.push(Pick { row, rank });
    }
    picks
}

/// What is left of success noise without the noise, the last lines first.
pub fn summary(text: &str) -> Vec<Pick<'_>> {
    let rows = worded(text);
    let last = rows.last().map_or(0, |row| row.number);
    let says_more = |row: &Row| row.number == last || !is_noise(row.text);
    rows.into_iter().filter(says_more).map(|row| Pick { row, rank: last - row.number }).collect()
}
