//! The names of a text that may be listed without their lines.
//!
//! A bare name has no surroundings by which a redactor could know a secret. So it is a path, or it comes from code
//! outside strings and comments.

use std::cmp::Reverse;

use ahash::AHashSet;

use crate::text::{
    code::Lexer,
    language::Language,
    lists,
    names::{self, Name},
    quote::Line,
    secrets,
};

/// What the name after one of these words declares is the file's own.
const DECLARING: &str =
    "const let var function class interface enum type def fn func struct trait mod mut static as import val";
const DECLARED: u16 = 4;

pub struct BareName {
    pub key: u64,
    /// As it is listed: the end of a longer path has a mark before it.
    pub text: String,
    /// Higher for what the text declares or repeats.
    pub worth: u16,
}

/// Those of `lines` whose keys are wanted, the worthiest first. `code` is None where the lines are not code, and else
/// holds their language.
pub fn bare_names(lines: &[Line], code: Option<Option<Language>>, is_wanted: impl Fn(u64) -> bool) -> Vec<BareName> {
    let (mut prose, mut source, mut lexer) = (String::new(), String::new(), code.map(Lexer::new));
    for line in lines.iter().filter_map(|line| line.text.as_deref()) {
        prose.extend([&line[..secrets::assignment_in(line).map_or(line.len(), |found| found.end)], "\n"]);
        if let Some(lexer) = &mut lexer {
            lexer.read(line, &mut source);
        }
    }
    let (in_code, in_prose) = (names::scan(&source), names::scan(&prose));
    // In code, `response.json` is no file.
    let members: AHashSet<u64> = in_code.iter().filter(|name| name.is_file).map(|name| name.key).collect();
    let paths = in_prose.iter().filter(|name| name.is_file && !members.contains(&name.key) && is_path(name, &prose));
    let identifiers =
        in_code.iter().filter(|name| !name.is_file && !name.in_text(&source).starts_with(char::is_numeric));
    let paths = paths.map(|name| (name, &prose, DECLARED));
    let all = paths.chain(identifiers.filter_map(|name| Some((name, &source, worth(name, &source)?))));
    let bare = |(name, holder, worth): (&Name, &String, u16)| {
        let mark = if name.is_file && name.before(holder).ends_with('/') { "…/" } else { "" };
        BareName { key: name.key, text: [mark, name.in_text(holder)].concat(), worth: worth + name.count.min(3) }
    };
    let mut found: Vec<BareName> = all.filter(|(name, ..)| is_wanted(name.key)).map(bare).collect();
    found.sort_by_key(|name| Reverse(name.worth));
    found
}

/// A method of something else is not listed: it is mostly a library's.
fn worth(name: &Name, source: &str) -> Option<u16> {
    let (before, after) = (name.before(source), name.after(source));
    let word_before = before.trim_end().rsplit(char::is_whitespace).next().unwrap_or_default();
    if lists(DECLARING, word_before) || [":", "?:", " = ", " := "].iter().any(|sign| after.starts_with(sign)) {
        Some(DECLARED)
    } else {
        let is_own = before.ends_with("self.") || before.ends_with("this.");
        (is_own || !before.ends_with('.') || !after.starts_with('(')).then_some(2)
    }
}

/// Not a call such as `console.log(`, and not the end of an address.
fn is_path(name: &Name, text: &str) -> bool {
    let word_start = name.before(text).rsplit(char::is_whitespace).next().unwrap_or_default();
    !name.after(text).starts_with("(") && !word_start.contains(":/") && !word_start.ends_with(':')
}
