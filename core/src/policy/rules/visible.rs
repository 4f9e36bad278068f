//! The names that the model can still see, so that a stub or a log lists only those that would vanish.

use ahash::AHashSet;
use xxhash_rust::xxh3::xxh3_64;

use super::{Proposal, Scope, bare_names};
use crate::{
    model::view::Shown,
    text::{
        language::Language,
        names::{self, Name},
        quote::Line,
        tokens,
    },
};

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

    pub fn has(&self, key: u64) -> bool {
        self.0.contains(&key)
    }

    pub fn lacks_a_name_in(&self, text: &str) -> bool {
        names::scan(text).iter().any(|name| !self.has(name.key))
    }

    /// As many of the names that would vanish with `lines` as fit in `budget`, each after a space. `code` is as for
    /// `bare_names`.
    pub fn rescue(&mut self, lines: &[Line], code: Option<Option<Language>>, mut budget: u32) -> String {
        let mut list = String::new();
        for name in bare_names(lines, code, |key| !self.has(key)) {
            // A path that was just listed may hold it.
            if !self.has(name.key) {
                let Some(left) = budget.checked_sub(tokens::estimate(&name.text)) else { break };
                budget = left;
                list.extend([" ", &name.text]);
                self.0.insert(name.key);
                self.add(&name.text);
            }
        }
        list
    }
}
