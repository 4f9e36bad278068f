//! Reading what people type after a command.

use crate::{model::session::Session, text::one_line};

/// Longer text is no typo of anything, and comparing it would be slow.
const LONGEST_GUESSED: usize = 200;

/// Splits at white space. Quotes keep a path with spaces together, as in `a.md "My Page.md"`.
pub fn words(typed: &str) -> Vec<&str> {
    let mut words = Vec::new();
    let mut rest = typed.trim();
    while !rest.is_empty() {
        // Pi's editor writes a file with spaces as `@"My Page.md"`.
        let start = rest.strip_prefix('@').unwrap_or(rest);
        let quoted = ['"', '\''].into_iter().find_map(|quote| start.strip_prefix(quote)?.split_once(quote));
        let bare = || rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
        let (word, after) = quoted.unwrap_or_else(bare);
        words.push(word);
        rest = after.trim_start();
    }
    words
}

/// Words that a row must all hold, in any case. A path matches however it is spelt: `./src/a.js`, or from the root.
pub struct Filter(Vec<[String; 2]>);

impl Filter {
    pub fn new(session: &Session, typed: &str) -> Self {
        let spellings = |word: &str| [word.to_lowercase(), session.transcript.files.normalise(word).to_lowercase()];
        Self(words(typed).into_iter().map(spellings).collect())
    }

    pub fn matches(&self, row: &str) -> bool {
        let row = row.to_lowercase();
        self.0.iter().all(|spellings| spellings.iter().any(|word| row.contains(word)))
    }
}

/// The candidate that `typed` most likely misspells, if one is close enough. Case does not count.
pub fn closest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = Some(typed).filter(|typed| typed.len() <= LONGEST_GUESSED)?.to_lowercase();
    let most_edits = typed.chars().count().div_ceil(4).clamp(1, 2);
    let scored = candidates.into_iter().map(|one| (strsim::osa_distance(&typed, &one.to_lowercase()), one));
    scored.filter(|(edits, _)| *edits <= most_edits).min_by_key(|(edits, _)| *edits).map(|(_, one)| one)
}

/// A sentence that starts with a space, or nothing.
pub fn did_you_mean(guess: Option<&str>) -> String {
    guess.map_or(String::new(), |guess| format!(" Did you mean {}?", one_line(guess, LONGEST_GUESSED)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_keep_a_path_together_and_an_open_quote_is_part_of_its_word() {
        assert_eq!(words(r#" a.md  "My Page.md" @'b c' 'tis "#), ["a.md", "My Page.md", "b c", "'tis"]);
    }

    #[test]
    fn only_a_near_miss_gets_a_suggestion() {
        let guess = |typed| closest(typed, ["status", "sweep", "pin"]);
        assert_eq!(["stauts", "SWEP", "pn", "banana"].map(guess), [Some("status"), Some("sweep"), Some("pin"), None]);
    }
}
