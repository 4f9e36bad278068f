//! The distinctive names in a text: identifiers and paths that a model could not guess.

use std::ops::Range;

use ahash::AHashMap;
use xxhash_rust::xxh3::xxh3_64;

const LENGTH: Range<usize> = 6..81;
/// No stub lists more, so more are not collected.
const MOST: usize = 2000;
const EXTENSIONS: &[&str] = &[
    "c", "cc", "cfg", "cjs", "conf", "cpp", "cs", "css", "csv", "env", "go", "h", "hpp", "html", "ini", "java", "jpg",
    "js", "json", "jsonl", "jsx", "kt", "lock", "log", "md", "mjs", "pdf", "php", "png", "py", "rb", "rs", "scss",
    "sh", "sql", "svelte", "svg", "swift", "toml", "ts", "tsx", "txt", "vue", "xlsx", "xml", "yaml", "yml",
];

/// A name, by its place in the text where it first stands.
#[derive(Clone, Copy, Debug)]
pub struct Name {
    pub key: u64,
    start: u32,
    length: u8,
    pub is_file: bool,
    pub count: u16,
}

impl Name {
    pub fn in_text(self, text: &str) -> &str {
        &text[self.start as usize..][..usize::from(self.length)]
    }

    /// The text before the name's first place.
    pub fn before(self, text: &str) -> &str {
        &text[..self.start as usize]
    }

    pub fn after(self, text: &str) -> &str {
        &text[self.start as usize + usize::from(self.length)..]
    }
}

/// The names in `text`, each once, in order. A path comes before its parts.
pub fn scan(text: &str) -> Vec<Name> {
    let mut names: Vec<Name> = Vec::new();
    let mut places = AHashMap::new();
    let mut found = |name: &[u8], is_file: bool| {
        let key = xxh3_64(name);
        let place = *places.entry(key).or_insert(names.len());
        if let Some(known) = names.get_mut(place) {
            known.count = known.count.saturating_add(1);
        } else {
            let start = (name.as_ptr() as usize - text.as_ptr() as usize) as u32;
            names.push(Name { key, start, length: name.len() as u8, is_file, count: 1 });
        }
        names.len() < MOST
    };
    let in_word = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.' | b'/');
    for word in text.as_bytes().split(|byte| !in_word(byte)).filter(|word| word.len() >= LENGTH.start) {
        let word = trim_path(past_escape(text.as_bytes(), word));
        let mut room = true;
        let tail = &word[tail_start(word)..];
        if tail.contains(&b'/') && is_file(tail) {
            room = found(tail, true);
        }
        for segment in word.split(|byte| *byte == b'/') {
            if is_file(segment) {
                room = found(segment, true);
            }
            for part in segment.split(|byte| *byte == b'.').map(trim).filter(|part| is_identifier(part)) {
                room = found(part, false);
            }
        }
        if !room {
            break;
        }
    }
    names
}

/// `\nmain.ts` may be a line break in JSON or a path on Windows, so its first segment is not known.
fn past_escape<'a>(text: &[u8], word: &'a [u8]) -> &'a [u8] {
    let is_escape =
        text[..word.as_ptr() as usize - text.as_ptr() as usize].ends_with(b"\\") && b"nrt".contains(&word[0]);
    if is_escape { &word[memchr::memchr(b'/', word).unwrap_or(word.len())..] } else { word }
}

/// Where the last three segments of a path start. They tell it from others at a fraction of the tokens.
fn tail_start(path: &[u8]) -> usize {
    memchr::memrchr_iter(b'/', path).nth(2).map_or(0, |slash| slash + 1)
}

/// Keeps the dot of a hidden folder.
fn trim_path(word: &[u8]) -> &[u8] {
    let trimmed = trim(word);
    let start = trimmed.as_ptr() as usize - word.as_ptr() as usize;
    let is_hidden = word[..start].ends_with(b".") && trimmed.contains(&b'/');
    &word[start - usize::from(is_hidden)..start + trimmed.len()]
}

fn trim(mut word: &[u8]) -> &[u8] {
    while let [b'-' | b'.' | b'/', rest @ ..] | [rest @ .., b'-' | b'.' | b'/'] = word {
        word = rest;
    }
    word
}

fn is_file(word: &[u8]) -> bool {
    let extension = word.iter().rposition(|byte| *byte == b'.').map(|dot| &word[dot + 1..]);
    LENGTH.contains(&word.len())
        && extension.is_some_and(|ending| EXTENSIONS.iter().any(|known| known.as_bytes() == ending))
}

/// Made of several words or of letters and digits, as no word of a language is.
fn is_identifier(word: &[u8]) -> bool {
    if !LENGTH.contains(&word.len()) {
        return false;
    }
    let (mut joints, mut hyphens, mut switches) = (0, 0, 0);
    for pair in word.windows(2) {
        match (pair[0], pair[1]) {
            (b'a'..=b'z', b'A'..=b'Z') | (b'_', b'a'..=b'z' | b'A'..=b'Z') => joints += 1,
            (b'-', b'a'..=b'z' | b'A'..=b'Z') => hyphens += 1,
            (b'a'..=b'z' | b'A'..=b'Z', b'0'..=b'9') | (b'0'..=b'9', b'a'..=b'z' | b'A'..=b'Z') => switches += 1,
            _ => {}
        }
    }
    let is_measure = word[0].is_ascii_digit() && switches == 1 && joints == 0;
    // Long hashes and base64 cost many tokens and tell a reader nothing.
    (joints > 0 || hyphens > 1 || switches > 0) && !is_measure && (switches < 5 || word.len() <= 12)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_path_keeps_its_end_and_a_hidden_folder_its_dot() {
        let text = "/srv/app/src/net/retry.ts ./.github/ci.yml";
        let paths: Vec<_> =
            scan(text).iter().map(|name| name.in_text(text)).filter(|name| name.contains('/')).collect();
        assert_eq!(paths, ["src/net/retry.ts", ".github/ci.yml"]);
    }

    #[test]
    fn an_escaped_line_break_does_not_become_part_of_a_name() {
        let text = r#"{"text":"files:\nAGENTS.md\nsrc/net/retry.ts\tmaxRetries and C:\app\main.ts"}"#;
        let found: Vec<_> = scan(text).iter().map(|name| name.in_text(text)).collect();
        assert_eq!(found, ["net/retry.ts", "retry.ts", "main.ts"]);
    }

    #[test]
    fn finds_identifiers_and_paths_but_not_words() {
        let text =
            "Plain well-known words. this.retryCount = MAX_RETRIES; see ./src/net/retry.ts, retryCount at 3fa9c01.";
        let found: Vec<_> = scan(text).iter().map(|name| (name.in_text(text), name.count)).collect();
        assert_eq!(
            found,
            [("retryCount", 2), ("MAX_RETRIES", 1), ("src/net/retry.ts", 1), ("retry.ts", 1), ("3fa9c01", 1)]
        );
    }
}
