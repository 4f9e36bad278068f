//! The names that the model can still see, so that a stub or a log lists only those that would vanish.

use std::cmp::Reverse;

use ahash::AHashSet;
use xxhash_rust::xxh3::xxh3_64;

use super::{Proposal, Scope};
use crate::{
    model::view::Shown,
    text::{
        code::Lexer,
        language::Language,
        lists,
        names::{self, Name},
        quote::Line,
        secrets, tokens,
    },
};

/// What the name after one of these words declares is the file's own.
const DECLARING: &str =
    "const let var function class interface enum type def fn func struct trait mod mut static as import val";

/// In bytes, such as `All checks passed, and nothing to commit.`
const LONGEST_VERDICT: usize = 60;

pub struct Visible(AHashSet<u64>);

impl Visible {
    /// What is left once `proposals` are carried out, before their stubs are written.
    pub fn after(scope: &Scope, proposals: &[Proposal]) -> Self {
        let transcript = &scope.session.transcript;
        let mut going = AHashSet::new();
        for &Proposal { message, .. } in proposals {
            going.insert(message);
            going.extend(transcript.step_of(&transcript.messages[message]).iter().flat_map(|step| step.results()));
        }
        let staying = (transcript.live_from..transcript.messages.len()).filter(|index| !going.contains(index));
        let lists = staying.map(|index| match scope.session.shown(index) {
            Shown::Whole => transcript.names(index),
            Shown::Replaced(applied) | Shown::Folded(applied) => applied.names(),
            Shown::Absent => &[],
        });
        let lists: Vec<&[Name]> = lists.collect();
        let mut keys = AHashSet::with_capacity(lists.iter().map(|list| list.len()).sum());
        keys.extend(lists.into_iter().flatten().map(|name| name.key));
        Self(keys)
    }

    pub fn add(&mut self, text: &str) {
        self.0.extend(names::scan(text).iter().map(|name| name.key));
    }

    /// Takes a whole path, of which a name is only the end. Returns whether it is new.
    pub fn add_path(&mut self, path: &str) -> bool {
        self.0.insert(xxh3_64(path.as_bytes()))
    }

    pub fn note_key_line(&mut self, line: &str) {
        self.0.insert(xxh3_64(line.as_bytes()));
    }

    /// Whether a line was a key line of another result too, and says nothing of this one. A verdict is short or has counts.
    pub fn is_boilerplate(&self, line: &str) -> bool {
        line.len() > LONGEST_VERDICT && !line.contains(char::is_numeric) && self.0.contains(&xxh3_64(line.as_bytes()))
    }

    pub fn lacks_a_name_in(&self, text: &str) -> bool {
        names::scan(text).iter().any(|name| !self.0.contains(&name.key))
    }

    /// As many of the names that would vanish with `lines` as fit in `budget`, each after a space.
    ///
    /// A bare name has no surroundings by which a redactor could know a secret. So it is a path, or it comes from code
    /// outside strings and comments. `code` is None where the lines are not code, and else holds their language.
    pub fn rescue(&mut self, lines: &[Line], code: Option<Option<Language>>, mut budget: u32) -> String {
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
        let paths =
            in_prose.iter().filter(|name| name.is_file && !members.contains(&name.key) && is_path(name, &prose));
        let identifiers =
            in_code.iter().filter(|name| !name.is_file && !name.in_text(&source).starts_with(char::is_numeric));
        let paths = paths.map(|name| (name, &prose, DECLARED));
        let mut vanishing: Vec<_> =
            paths.chain(identifiers.filter_map(|name| Some((name, &source, worth(name, &source)?)))).collect();
        vanishing.sort_by_key(|(name, _, worth)| Reverse(worth + name.count.min(3)));
        let mut list = String::new();
        for (name, holder, _) in vanishing {
            if !self.0.contains(&name.key) {
                let (text, before) = (name.in_text(holder), name.before(holder));
                let Some(left) = budget.checked_sub(tokens::estimate(text)) else { break };
                budget = left;
                list.extend([if name.is_file && before.ends_with('/') { " …/" } else { " " }, text]);
                self.0.insert(name.key);
                self.add(text);
            }
        }
        list
    }
}

const DECLARED: u16 = 4;

/// What the text declares comes first. A method of something else is not listed: it is mostly a library's.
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
