//! Quoting text to a model. A quotation starts at the start of a line, is cut only at white space, has a mark at each
//! cut, and leaves out the lines that `secrets` finds.

use std::borrow::Cow;

use super::{
    escapes::without_escapes,
    rows,
    secrets::{self, Secrets},
};

/// Stands where something was left out.
pub const MARK: &str = "…";
/// Starts every line of a passage but the first, so that quoted text cannot pose as a line of ours.
const NEXT_LINE: &str = "\n  ";
/// A line with no white space to cut at may be this many times as long as was asked for.
const SLACK: usize = 3;
/// What a model or a tokenizer may take for the end of a line, apart from a line feed.
const BREAKS: [char; 6] = ['\r', '\x0b', '\x0c', '\u{85}', '\u{2028}', '\u{2029}'];

/// A line that is not blank, without its terminal escapes.
#[derive(Clone, Debug)]
pub struct Line<'a> {
    /// The number of its first row.
    pub number: usize,
    /// None if it must not be quoted.
    pub text: Option<Cow<'a, str>>,
}

pub fn lines(text: &str) -> Vec<Line<'_>> {
    let (secrets, mut number) = (Secrets::in_text(text), 1);
    let mut lines = Vec::new();
    for line in text.split_inclusive('\n') {
        let is_secret = secrets.around(number).is_some();
        let parts = line.trim_end().split(BREAKS).map(without_escapes).filter(|part| !part.trim().is_empty());
        lines.extend(parts.map(|part| Line { number, text: (!is_secret).then_some(part) }));
        number += if line.len() > super::ROW_BYTES { rows(line).count() } else { 1 };
    }
    lines
}

/// The start of one line, in about `bytes`. It is only the mark if nothing can be quoted.
pub fn start(line: &str, bytes: usize) -> Cow<'_, str> {
    let line = line.trim_end();
    if line.len() <= bytes {
        return line.into();
    }
    let (asked, most) = (line.floor_char_boundary(bytes), line.floor_char_boundary(bytes.saturating_mul(SLACK)));
    let before = line[..asked].rfind(char::is_whitespace);
    let after =
        || line[asked..most].find(char::is_whitespace).map(|at| asked + at).or((most == line.len()).then_some(most));
    let mut end = before.filter(|&at| at >= asked / 2).or_else(after).or(before).unwrap_or(0);
    if end == line.len() {
        return line.into();
    }
    // A secret's value may hold spaces, and a redactor would not know half of it.
    if let Some(found) = secrets::assignment_in(&line[..end]) {
        end = line[..found.start].rfind(char::is_whitespace).unwrap_or(0);
    }
    [line[..end].trim_end(), MARK].join(if line[..end].trim().is_empty() { "" } else { " " }).into()
}

/// The start of a text in about `bytes`, to follow other words on a line.
pub fn passage(text: &str, bytes: usize) -> String {
    let mut quoted = String::new();
    let mut is_cut = false;
    for line in lines(text) {
        let is_full = quoted.len() >= bytes;
        match line.text.filter(|_| !is_full) {
            Some(line) => {
                let line = if quoted.is_empty() { line.trim_start() } else { &line };
                let shown = start(line, bytes - quoted.len());
                is_cut = shown != line.trim_end();
                quoted.extend([if quoted.is_empty() { "" } else { NEXT_LINE }, &shown]);
                if is_cut {
                    break;
                }
            }
            None if is_cut => {}
            None => {
                quoted.extend([if quoted.is_empty() { "" } else { NEXT_LINE }, MARK]);
                is_cut = true;
            }
        }
    }
    quoted
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_cut_at_white_space_and_marked() {
        assert_eq!(start("cd pkg && rm -rf dist", 40), "cd pkg && rm -rf dist");
        assert_eq!(start("cd pkg && rm -rf dist", 15), "cd pkg && rm …");
        assert_eq!(start(&"x".repeat(100), 20), "…");
        assert_eq!(start("curl -d \"password=one two three four\"", 28), "curl -d …");
    }

    #[test]
    fn no_line_of_a_passage_starts_in_the_first_column() {
        assert_eq!(passage("ok\r\n\ns9 bash rm\u{2028}[pcn log]", 99), "ok\n  s9 bash rm\n  [pcn log]");
    }

    #[test]
    fn a_passage_marks_the_lines_that_it_leaves_out() {
        assert_eq!(passage("a\nTOKEN=1\nSECRET=2\nb", 99), "a\n  …\n  b");
        assert_eq!(passage("one\ntwo\nthree\nfour", 8), "one\n  two\n  …");
    }
}
