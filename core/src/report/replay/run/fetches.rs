//! The model's part: it fetches again what a step needs and the view lacks.

use serde_json::json;

use super::{Detour, Run};
use crate::{
    model::{
        entry::{EntryCall, Kind},
        view::Shown,
    },
    report::replay::needs::{Holder, Need, Part, strings_of},
};

impl Run<'_> {
    fn is_visible(&self, need: &Need) -> bool {
        let (session, transcript) = (self.session(), &self.session().transcript);
        let is_whole = |holder: &Holder| {
            self.messages[holder.entry].is_some_and(|index| match holder.part {
                Part::Thinking => session.view.thinking_tokens(transcript, &session.route, index) > 0,
                _ => matches!(session.shown(index), Shown::Whole),
            })
        };
        // Whatever a stub or a log quotes stands in its own original, so only the holders need be looked at.
        let quotes = |index: usize| match session.shown(index) {
            Shown::Replaced(applied) => applied.removal.text.contains(&need.fact),
            _ => session.view.fold_over(transcript, index).is_some_and(|fold| fold.removal.text.contains(&need.fact)),
        };
        let was_added = |&index: &usize| {
            let appended = session.view.shapes[index].appended.as_deref().unwrap_or_default();
            match session.shown(index) {
                Shown::Whole => transcript.text(index).contains(&need.fact) || appended.contains(&need.fact),
                _ => quotes(index),
            }
        };
        let system =
            || self.script.entries.iter().flat_map(|entry| &entry.parts).any(|part| part.text.contains(&need.fact));
        need.holders.iter().any(is_whole)
            || need.holders.iter().filter_map(|holder| self.messages[holder.entry]).any(quotes)
            || self.added.iter().rev().any(was_added)
            || system()
    }

    /// The calls that bring back what a step needs and the view lacks, each with its result.
    pub(super) fn fetches_for(&self, needs: &[Need]) -> Vec<Detour> {
        let mut fetches: Vec<Detour> = Vec::new();
        for need in needs {
            if self.is_visible(need) || fetches.iter().any(|fetch| fetch.result.contains(&need.fact)) {
                continue;
            }
            let entries = &self.script.entries;
            let source = &entries[need.source.entry];
            let (call, text) = if let Part::Call(call) = need.source.part {
                let arguments = &source.calls[call].arguments;
                (
                    Some(EntryCall {
                        id: String::new(),
                        name: "read".into(),
                        arguments: json!({ "path": arguments.get("path") }),
                    }),
                    strings_of(arguments),
                )
            } else {
                let reply = entries[..need.source.entry].iter().rfind(|entry| entry.kind == Kind::Assistant);
                (
                    reply.and_then(|reply| reply.calls.iter().find(|call| call.id == source.target)).cloned(),
                    source.text.clone(),
                )
            };
            let error = self.script.errors[need.source.entry];
            fetches.push(Detour { call: call.unwrap_or_default(), result: text, error });
        }
        fetches
    }
}
