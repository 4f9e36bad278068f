//! The items that are out of the view. Every screen lists and counts them from here.

use std::{cmp::Reverse, collections::BTreeMap, fmt};

use crate::{
    model::{
        session::Session,
        transcript::Ref,
        view::{Applied, Rule, Shown, View, Withheld},
    },
    text::{one_line, plural},
};

/// Who took an item out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Removed(Rule),
    ThinkingOmitted,
    Compacted,
    /// Another extension changed or dropped it.
    Withheld,
}

/// A result, a prompt, a step's thinking, or a whole step. A step that is folded or compacted is one item, which
/// includes its results and its thinking.
#[derive(Clone, Debug)]
pub struct Item<'a> {
    pub reference: Ref,
    pub message: usize,
    /// For a whole step, the results that went with it.
    pub results: Vec<usize>,
    /// The size of the original in the provider's tokens, estimated.
    pub tokens: u32,
    pub fate: Fate,
    reason: &'a str,
    /// When it went, in milliseconds since the epoch.
    pub at: f64,
    /// What the model is sent instead.
    pub stub: Option<&'a str>,
}

impl<'a> Item<'a> {
    /// The item that a message is in `view`. None if the message is sent whole, or belongs to its step's item.
    pub(crate) fn at(session: &Session, view: &'a View, index: usize) -> Option<Self> {
        let Session { transcript, meter, .. } = session;
        let message = &transcript.messages[index];
        let is_ours = |index: &usize| view.shapes[*index].withheld.is_none();
        let step_results = || transcript.step_of(message).into_iter().flat_map(|step| step.results()).filter(is_ours);
        let reference = message.reference?;
        let item = |fate, reason, at, results: Vec<usize>| {
            let tokens = results.iter().chain([&index]).map(|&index| transcript.messages[index].tokens).sum();
            Self { reference, message: index, results, tokens: meter.calibrated(tokens), fate, reason, at, stub: None }
        };
        let removed = |first: &'a Applied, shown: &'a Applied, results| Self {
            stub: Some(&shown.removal.text),
            ..item(Fate::Removed(first.removal.rule), &first.removal.reason, shown.at, results)
        };
        if let Some(withheld) = view.shapes[index].withheld {
            let reason = match withheld {
                Withheld::ByEdit => "replaced or dropped by a context edit",
                Withheld::ByExtension => "changed or dropped by another extension",
            };
            return Some(item(Fate::Withheld, reason, message.at, Vec::new()));
        }
        if !transcript.is_live(index) || view.is_hidden(transcript, index) {
            let goes_with_step = message.call.is_some() && is_ours(&transcript.steps[message.step].message);
            let (reason, at) = match transcript.compaction.filter(|_| !transcript.is_live(index)) {
                Some(compaction) => ("compacted into a summary", transcript.messages[compaction].at),
                None => ("behind a stopgap summary, until Pi compacts", transcript.messages.last()?.at),
            };
            return (!goes_with_step).then(|| item(Fate::Compacted, reason, at, step_results().collect()));
        }
        match view.shown(transcript, index) {
            Shown::Replaced(applied) => Some(removed(applied, applied, Vec::new())),
            Shown::Folded(fold) => {
                // The step goes by the rule that took its largest result, so a fold does not change an item's rule.
                let stubs = step_results().filter_map(|result| Some((result, view.shapes[result].applied.as_deref()?)));
                let largest = stubs.max_by_key(|(result, _)| transcript.messages[*result].tokens);
                Some(removed(largest.map_or(fold, |(_, stub)| stub), fold, step_results().collect()))
            }
            Shown::Whole | Shown::Absent => None,
        }
    }

    /// The omitted thinking of a step that is otherwise sent.
    fn thinking(session: &'a Session, index: usize) -> Option<Self> {
        let omission = session.view.shapes[index].thinking_omitted.as_ref()?;
        let message = &session.transcript.messages[index];
        matches!(session.shown(index), Shown::Whole).then(|| Self {
            reference: Ref::Thinking(message.step),
            message: index,
            results: Vec::new(),
            tokens: session.meter.calibrated(message.thinking_tokens),
            fate: Fate::ThinkingOmitted,
            reason: &omission.reason,
            at: omission.at,
            stub: None,
        })
    }

    /// Its own ref and then those of its results, each with its message.
    pub(super) fn parts(&self, session: &Session) -> impl Iterator<Item = (Ref, usize)> {
        let with_ref = |&index: &usize| Some((session.transcript.messages[index].reference?, index));
        std::iter::once((self.reference, self.message)).chain(self.results.iter().filter_map(with_ref))
    }

    /// The reason, followed by the name of the rule if one of ours removed it.
    pub fn why(&self) -> String {
        match self.fate {
            Fate::Removed(rule) => format!("{} ({})", one_line(self.reason, 200), rule.name()),
            _ => one_line(self.reason, 200),
        }
    }
}

/// In the order of the conversation.
pub fn items(session: &Session) -> Vec<Item<'_>> {
    let of = |index| [Item::at(session, &session.view, index), Item::thinking(session, index)];
    (0..session.transcript.messages.len()).flat_map(of).flatten().collect()
}

/// Whether the model is no longer sent what this ref names, as it was.
pub(super) fn is_out(session: &Session, reference: Ref, index: usize) -> bool {
    let shape = &session.view.shapes[index];
    let omitted = matches!(reference, Ref::Thinking(_)) && shape.thinking_omitted.is_some();
    omitted || shape.withheld.is_some() || !matches!(session.shown(index), Shown::Whole)
}

/// How many items there are of each fate. It displays as `38 items, 4 blocks of thinking, 137 compacted items`.
#[derive(Debug, Default)]
pub struct Tally {
    by_rule: BTreeMap<Rule, usize>,
    thinking: usize,
    compacted: usize,
    withheld: usize,
}

impl Tally {
    pub fn of(items: &[Item]) -> Self {
        let mut tally = Self::default();
        for item in items {
            *match item.fate {
                Fate::Removed(rule) => tally.by_rule.entry(rule).or_default(),
                Fate::ThinkingOmitted => &mut tally.thinking,
                Fate::Compacted => &mut tally.compacted,
                Fate::Withheld => &mut tally.withheld,
            } += 1;
        }
        tally
    }

    /// `old work 30, duplicates 8`, the most frequent first. Empty if no rule has removed anything.
    pub fn rules(&self) -> String {
        let mut counts: Vec<_> = self.by_rule.iter().collect();
        counts.sort_by_key(|(_, count)| Reverse(**count));
        counts.iter().map(|(rule, count)| format!("{} {count}", rule.name())).collect::<Vec<_>>().join(", ")
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = [
            (self.by_rule.values().sum(), "item", ""),
            (self.thinking, "block", " of thinking"),
            (self.compacted, "compacted item", ""),
            (self.withheld, "item", " that another extension changed"),
        ];
        let present = parts.into_iter().filter(|(count, ..)| *count > 0);
        let parts: Vec<String> = present.map(|(count, noun, rest)| plural(count, noun) + rest).collect();
        if parts.is_empty() { out.write_str("nothing") } else { out.write_str(&parts.join(", ")) }
    }
}
