//! The names that the model can still see, so that a stub lists only those that would vanish.

use std::cmp::Reverse;

use ahash::AHashSet;

use super::{Proposal, Scope};
use crate::{
    model::{transcript::Message, view::Shown},
    text::{names, tokens},
};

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
            Shown::Whole => transcript.messages[index].names(),
            Shown::Replaced(applied) | Shown::Folded(applied) => applied.names(),
            Shown::Absent => &[],
        });
        let lists: Vec<&[names::Name]> = lists.collect();
        let mut keys = AHashSet::with_capacity(lists.iter().map(|list| list.len()).sum());
        keys.extend(lists.into_iter().flatten().map(|name| name.key));
        let mut visible = Self(keys);
        // The edit tool's own parameters are no news.
        visible.add("oldText newText");
        visible
    }

    pub fn add(&mut self, text: &str) {
        self.0.extend(names::scan(text).iter().map(|name| name.key));
    }

    /// As many of the names that would vanish with `messages` as fit in `budget`, each after a space.
    /// Files and frequent names come first.
    pub fn rescue(&mut self, messages: &[&Message], mut budget: u32) -> String {
        let all = messages.iter().flat_map(|message| message.names().iter().map(|name| (name, &message.text)));
        let mut vanishing: Vec<_> = all.filter(|(name, _)| !self.0.contains(&name.key)).collect();
        vanishing.sort_by_key(|(name, _)| Reverse(name.count.min(3) + u16::from(name.is_file)));
        let mut list = String::new();
        for (name, holder) in vanishing {
            if !self.0.contains(&name.key) {
                let text = name.in_text(holder);
                let Some(left) = budget.checked_sub(tokens::estimate(text)) else { break };
                budget = left;
                list.extend([" ", text]);
                self.0.insert(name.key);
                if name.is_file {
                    self.add(text);
                }
            }
        }
        list
    }
}
