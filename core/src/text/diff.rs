//! Which lines some replacements take out and put in.

use imara_diff::{Algorithm, Diff, InternedInput};

use super::rows;

/// The work of a diff grows faster than its input, so a replacement of more rows counts as taking out all its old rows
/// and putting in all its new ones.
const MOST_ROWS: usize = 2_000;

/// The old or the new texts of some replacements.
#[derive(Debug, Default)]
pub struct Side {
    /// One after the other, each followed by a blank line.
    pub text: String,
    /// For each row of `text`.
    is_changed: Vec<bool>,
}

impl Side {
    fn push(&mut self, text: &str, is_changed: impl Fn(u32) -> bool) {
        self.is_changed.extend((0..).zip(rows(text)).map(|(at, _)| is_changed(at)).chain([false]));
        self.text.extend([text, "\n"]);
    }

    /// Whether the other side lacks the row of this number.
    pub fn is_changed(&self, number: usize) -> bool {
        self.is_changed[number - 1]
    }

    pub fn count(&self) -> usize {
        self.is_changed.iter().filter(|is_changed| **is_changed).count()
    }
}

/// The old side and the new one. As in any diff, a line that has moved is changed on both.
pub fn sides<'a>(replacements: impl Iterator<Item = (&'a str, &'a str)>) -> (Side, Side) {
    let (mut before, mut after) = (Side::default(), Side::default());
    for (old, new) in replacements {
        let [old, new] = [old, new].map(|text| text.lines().flat_map(|line| [line, "\n"]).collect::<String>());
        let mut input = InternedInput::default();
        input.update_before(rows(&old).map(|row| row.text));
        input.update_after(rows(&new).map(|row| row.text));
        let is_small = input.before.len().max(input.after.len()) <= MOST_ROWS;
        let diff = is_small.then(|| Diff::compute(Algorithm::Myers, &input));
        before.push(&old, |at| diff.as_ref().is_none_or(|diff| diff.is_removed(at)));
        after.push(&new, |at| diff.as_ref().is_none_or(|diff| diff.is_added(at)));
    }
    (before, after)
}
