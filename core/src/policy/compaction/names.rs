//! The names that a compaction takes from the view. A summary tells what was done, and leaves out most of what things
//! are called. A name that the work kept coming back to is several times as likely as another to be needed again.

use std::{cmp::Reverse, collections::BTreeMap};

use ahash::AHashMap;

use super::summary::results;
use crate::{
    model::{
        entry::Kind,
        transcript::{Call, Files, Message, Ref},
    },
    policy::rules::{BareName, Scope, Visible, bare_names},
    text::{one_line, quote, tokens},
};

/// Only so many of the latest results are looked into, so that a compaction of any length takes little time.
const MOST_RESULTS: usize = 500;
/// That the model itself has used a name counts as this many results that hold it.
const USE: u32 = 3;
/// The list takes at most this many tokens, and this share of the ceiling.
const MOST_TOKENS: u32 = 1500;
const SHARE: u32 = 50;
const LABEL_BYTES: usize = 70;
const PATH_BYTES: usize = 160;

/// A name, with the call that shows it best.
struct Found<'a> {
    name: BareName,
    call: &'a Call,
    result: &'a Message,
}

/// A section for the summary that has just been made, or nothing if no name vanishes. `ceiling` is in tokens.
pub fn lost_names(scope: &Scope, ceiling: Option<u32>) -> String {
    let transcript = &scope.session.transcript;
    let latest = results(scope.session, transcript.live_from).take(MOST_RESULTS);
    let gone: Vec<_> = latest.filter(|(call, result)| !result.released && !call.output.has_credentials).collect();
    let Some((_, oldest)) = gone.last() else { return String::new() };

    let mut mentions = AHashMap::new();
    for index in transcript.steps[oldest.step].message..transcript.messages.len() {
        let weight = if transcript.messages[index].kind == Kind::Assistant { USE } else { 1 };
        transcript.names(index).iter().for_each(|name| *mentions.entry(name.key).or_insert(0) += weight);
    }
    let visible = Visible::after(scope, &[]);
    mentions.retain(|&key, &mut count| count > 1 && !visible.has(key));

    let mut found: BTreeMap<u64, Found> = BTreeMap::new();
    for (call, result) in gone {
        let written = call.written().filter(|_| !result.failed);
        let code = (written.is_some() || call.output.is_only_files).then_some(call.output.language);
        let lines = quote::lines(written.as_deref().unwrap_or(&result.text));
        for name in bare_names(&lines, code, |key| mentions.contains_key(&key)) {
            if found.get(&name.key).is_none_or(|later| later.name.worth < name.worth) {
                found.insert(name.key, Found { name, call, result });
            }
        }
    }
    let mut found: Vec<Found> = found.into_values().collect();
    found.sort_by_key(|Found { name, result, .. }| {
        Reverse((2 * mentions[&name.key] + u32::from(name.worth), result.step))
    });
    list(&found, &transcript.files, visible, ceiling.map_or(MOST_TOKENS, |ceiling| MOST_TOKENS.min(ceiling / SHARE)))
}

/// As many of `found` as fit in `budget` tokens, with a line for each call.
fn list(found: &[Found], files: &Files, mut visible: Visible, mut budget: u32) -> String {
    let mut lines: BTreeMap<(usize, Option<usize>), String> = BTreeMap::new();
    for Found { name, call, result } in found {
        if !visible.has(name.key) {
            let place = (result.step, result.call);
            let head = if lines.contains_key(&place) { String::new() } else { head(call, result, files) };
            let item = format!("{head} {}", name.text);
            let Some(left) = budget.checked_sub(tokens::estimate(&item)) else { break };
            budget = left;
            visible.add(&item);
            lines.entry(place).or_default().push_str(&item);
        }
    }
    let lines: String = lines.into_values().collect();
    if lines.is_empty() {
        lines
    } else {
        format!("\n\n## Some names from before this summary, by where they stand{lines}")
    }
}

/// What a call has written stands in its step, and all else in its result.
fn head(call: &Call, result: &Message, files: &Files) -> String {
    let label = match call.touches[..] {
        [touch] if call.command().is_none() => {
            one_line(&format!("{} {}", call.tool, quote::passage(&files.all[touch.file].path, PATH_BYTES)), usize::MAX)
        }
        _ => quote::start(&call.label(), LABEL_BYTES).into_owned(),
    };
    let reference = result.reference.filter(|_| call.written().is_none() || result.failed);
    format!("\n{} {label}:", reference.unwrap_or(Ref::Step(result.step)))
}
