//! Reading a session file in any of Pi's formats.

use ahash::AHashMap;
use once_cell::sync::Lazy;
use regex::Regex;
use serde_json::Value;

use crate::model::{
    entry::{Entry, Kind},
    json::Json,
};

/// Half of a surrogate pair, which JavaScript writes when a text is cut inside an emoji, or a whole pair.
static SURROGATES: Lazy<Regex> =
    Lazy::new(|| Regex::new(r"(?i)\\\\|\\ud[89ab]..\\ud[c-f]..|\\ud[89a-f]..").expect("a fixed pattern"));

/// The branch of a session that its last entry is on.
#[derive(Debug, Default)]
pub struct Recording {
    /// The project's folder. Empty in a file with no header.
    pub cwd: String,
    /// The name that the user gave the session, if any.
    pub name: String,
    pub entries: Vec<Entry>,
    /// For a fork, when it was made. What came before was paid for in its parent.
    pub forked_at: f64,
    /// Lines that are not JSON, and are skipped as Pi skips them.
    pub damaged_lines: usize,
}

fn parse(line: &str) -> Option<Value> {
    let mend = |found: &regex::Captures| if found[0].len() == 6 { "\u{fffd}".to_owned() } else { found[0].to_owned() };
    serde_json::from_str(line).or_else(|_| serde_json::from_str(&SURROGATES.replace_all(line, mend))).ok()
}

impl Recording {
    /// When the session of a file that starts like this began, in milliseconds since the epoch. 0 if it does not say.
    pub fn began(start: &str) -> f64 {
        let first = start.lines().find_map(parse);
        first.map_or(0.0, |stored| Entry::read(&&stored).at)
    }

    /// Whether this is a step, and not one that a fork took over.
    pub(super) fn is_own_reply(&self, entry: &Entry) -> bool {
        entry.kind == Kind::Assistant && !entry.failed && entry.at >= self.forked_at
    }

    pub(super) fn own_replies(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| self.is_own_reply(entry))
    }

    pub fn read(text: &str) -> Self {
        let mut recording = Self::default();
        // Each entry with the place of its parent.
        let mut all: Vec<(Entry, Option<usize>)> = Vec::new();
        let mut places: AHashMap<String, usize> = AHashMap::new();
        for line in text.lines().filter(|line| !line.trim().is_empty()) {
            let Some(stored) = parse(line).filter(Value::is_object) else {
                recording.damaged_lines += 1;
                continue;
            };
            let (stored, place) = (&stored, all.len());
            let mut entry = Entry::read(&stored);
            match stored.string_at("type").as_str() {
                "session" => {
                    recording.cwd = stored.string_at("cwd");
                    recording.forked_at = if stored.string_at("parentSession").is_empty() { 0.0 } else { entry.at };
                }
                "session_info" => recording.name = stored.string_at("name"),
                _ => {}
            }
            // Version 1 has no ids: entries follow each other, and a compaction names a place in the file.
            if entry.id.is_empty() || places.contains_key(&entry.id) {
                entry.id = format!("line-{place}");
            }
            if entry.kind == Kind::Compaction && entry.target.is_empty() {
                entry.target = format!("line-{}", stored.count_at("firstKeptEntryIndex"));
            }
            // Where the parent's line is damaged, the entry before stands in for it.
            let parent = match stored.get("parentId") {
                Some(Value::Null) => None,
                id => id.and_then(Value::as_str).and_then(|id| places.get(id).copied()).or(place.checked_sub(1)),
            };
            places.insert(entry.id.clone(), place);
            all.push((entry, parent));
        }
        let mut next = all.len().checked_sub(1);
        while let Some(place) = next {
            next = all[place].1;
            recording.entries.push(std::mem::take(&mut all[place].0));
        }
        recording.entries.reverse();
        recording
    }
}
