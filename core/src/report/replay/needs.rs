//! What each step demonstrably took from its context: the lines that its edits replace, and the long lines and
//! project-specific names that it repeats from earlier results. It is the referee's definition (`bench/referee`).
//!
//! A model relies on more than it repeats, so this is a floor.

use ahash::{AHashMap, AHashSet};
use aho_corasick::AhoCorasick;
use once_cell::sync::Lazy;
use regex::bytes::{Regex, RegexBuilder};
use serde_json::Value;

use crate::model::entry::{Entry, EntryCall, Kind};

const SHORTEST_REPLACED_LINE: usize = 12;
const SHORTEST_COPIED_LINE: usize = 40;
/// Only the latest messages that hold a fact are looked at, and only so many facts of one step.
const MOST_HOLDERS: usize = 48;
const MOST_FACTS: usize = 4000;
/// All the steps of a session share this many, which bounds the time and memory that any file can take.
const ALL_FACTS: usize = 2_000_000;
/// Of a line that holds no name, this much is searched for.
const LONGEST_KEY: usize = 40;

fn pattern(source: &str) -> Regex {
    RegexBuilder::new(source).unicode(false).build().expect("a fixed pattern")
}

static NAME: Lazy<Regex> = Lazy::new(|| pattern(r"[A-Za-z_][\w-]*\.[a-z]{1,4}\b|\w[\w-]{5,}"));
static CODE_LIKE: Lazy<Regex> =
    Lazy::new(|| pattern(r"[a-z][A-Z]|[A-Za-z0-9][_.][A-Za-z]|[A-Za-z]\d|\d[A-Za-z]|[a-z]-[a-z]+-[a-z]"));
/// Names of languages and libraries, which a model knows unseen.
static COMMON: Lazy<AHashSet<&str>> = Lazy::new(|| include_str!("common-names.txt").lines().collect());

/// Where a text stands in a script.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Holder {
    pub entry: usize,
    pub part: Part,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Text,
    Thinking,
    /// The arguments of this call of the entry.
    Call(usize),
}

#[derive(Debug)]
pub struct Need {
    pub fact: String,
    /// The latest result, write or edit that held it, which the model would fetch again.
    pub source: Holder,
    /// The latest messages of any kind that held it, newest first, and the source, which may be older than them all.
    pub holders: Vec<Holder>,
}

/// Every string inside a JSON value, one a line.
pub fn strings_of(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(strings_of).collect::<Vec<_>>().join("\n"),
        Value::Object(fields) => fields.values().map(strings_of).collect::<Vec<_>>().join("\n"),
        _ => String::new(),
    }
}

pub fn writes(call: &EntryCall) -> bool {
    ["write", "edit"].iter().any(|name| call.name.eq_ignore_ascii_case(name))
}

fn own_names(text: &str) -> impl Iterator<Item = &str> {
    let names = NAME.find_iter(text.as_bytes()).map(|found| &text[found.range()]);
    names.filter(|name| (6..=80).contains(&name.len()) && CODE_LIKE.is_match(name.as_bytes()) && !COMMON.contains(name))
}

fn long_lines(text: &str, shortest: usize) -> impl Iterator<Item = &str> {
    text.lines().map(str::trim).filter(move |line| line.len() >= shortest)
}

/// The facts of a step, each with the key by which the messages that may hold it are found.
fn facts<'a>(reply: &'a Entry, said: &[&'a str], most: usize) -> Vec<(&'a str, &'a str)> {
    let edits = reply.calls.iter().flat_map(|call| {
        std::iter::once(&call.arguments)
            .chain(call.arguments.get("edits").and_then(Value::as_array).into_iter().flatten())
    });
    let replaced = edits.filter_map(|edit| edit.get("oldText").or(edit.get("old_string"))?.as_str());
    let longest_name = |line: &'a str| own_names(line).max_by_key(|name| name.len());
    let replaced = replaced
        .flat_map(|old| long_lines(old, SHORTEST_REPLACED_LINE))
        .map(|line| (line, longest_name(line).unwrap_or(&line[..line.floor_char_boundary(LONGEST_KEY)])));
    let copied = said
        .iter()
        .flat_map(|text| long_lines(text, SHORTEST_COPIED_LINE))
        .filter_map(|line| Some((line, longest_name(line)?)));
    let names = said.iter().flat_map(|text| own_names(text)).map(|name| (name, name));
    let mut seen = AHashSet::new();
    replaced.chain(copied).chain(names).filter(|(fact, _)| seen.insert(*fact)).take(most).collect()
}

/// For each entry, what it needs. Only replies need anything.
pub fn of(entries: &[Entry]) -> Vec<Vec<Need>> {
    let arguments: Vec<Vec<String>> = entries
        .iter()
        .map(|entry| {
            entry
                .calls
                .iter()
                .filter(|_| entry.kind == Kind::Assistant)
                .map(|call| strings_of(&call.arguments))
                .collect()
        })
        .collect();

    let replies = entries.iter().filter(|entry| entry.kind == Kind::Assistant).count();
    let most = MOST_FACTS.min(ALL_FACTS / replies.max(1));
    let all_facts: Vec<Vec<(&str, &str)>> = entries
        .iter()
        .zip(&arguments)
        .map(|(entry, arguments)| {
            let said: Vec<&str> = std::iter::once(&entry.text).chain(arguments).map(String::as_str).collect();
            if entry.kind == Kind::Assistant { facts(entry, &said, most) } else { Vec::new() }
        })
        .collect();
    let (mut keys, mut numbers) = (Vec::new(), AHashMap::new());
    for (_, key) in all_facts.iter().flatten() {
        numbers.entry(*key).or_insert_with(|| {
            keys.push(*key);
            keys.len() - 1
        });
    }
    let Ok(finder) = AhoCorasick::new(&keys) else { return entries.iter().map(|_| Vec::new()).collect() };
    let text_of = |Holder { entry, part }: Holder| match part {
        Part::Text => entries[entry].text.as_str(),
        Part::Thinking => entries[entry].thinking.as_deref().unwrap_or_default(),
        Part::Call(call) => &arguments[entry][call],
    };
    let is_source = |holder: &Holder| match holder.part {
        Part::Call(call) => writes(&entries[holder.entry].calls[call]),
        _ => {
            entries[holder.entry].kind == Kind::Result
                && !["write", "edit"].contains(&entries[holder.entry].label.to_ascii_lowercase().as_str())
        }
    };
    // For each key, all that has held it so far, and the sources among those.
    let mut held: Vec<(Vec<Holder>, Vec<Holder>)> = vec![Default::default(); keys.len()];
    let mut needs = Vec::new();
    for (entry, facts) in all_facts.iter().enumerate() {
        let need = |&(fact, key): &(&str, &str)| {
            let (holders, sources) = &held[numbers[key]];
            let holds = |holder: &Holder| fact == key || text_of(*holder).contains(fact);
            let source = sources.iter().rev().take(MOST_HOLDERS).copied().find(holds)?;
            Some(Need {
                fact: fact.to_owned(),
                source,
                holders: holders.iter().rev().take(MOST_HOLDERS).copied().filter(holds).chain([source]).collect(),
            })
        };
        needs.push(facts.iter().filter_map(need).collect());
        for part in [Part::Text, Part::Thinking].into_iter().chain((0..arguments[entry].len()).map(Part::Call)) {
            let (holder, is_source) = (Holder { entry, part }, is_source(&Holder { entry, part }));
            for found in finder.find_overlapping_iter(text_of(holder)) {
                let (holders, sources) = &mut held[found.pattern().as_usize()];
                if holders.last() != Some(&holder) {
                    holders.push(holder);
                    sources.extend(is_source.then_some(holder));
                }
            }
        }
    }
    needs
}
