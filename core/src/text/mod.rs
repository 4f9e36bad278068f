//! Text handling that knows nothing of conversations. Everything here is linear in its input.

pub mod code;
pub mod diff;
mod escapes;
pub mod failures;
pub mod language;
pub mod listing;
pub mod names;
pub mod outline;
pub mod quote;
mod quoting;
pub mod secrets;
pub mod shell;
pub mod shell_words;
pub mod terminal;
pub mod tokens;

/// A line longer than this is handled as several rows, so that one line cannot defeat a byte bound.
pub const ROW_BYTES: usize = 2000;

/// A line, or a piece of a very long one. Rows keep their line ends and concatenate to the original.
#[derive(Clone, Copy, Debug)]
pub struct Row<'a> {
    /// Counted from 1.
    pub number: usize,
    pub text: &'a str,
}

/// The rows of `text`. Excerpts and recall both count in rows, so their numbers agree.
pub fn rows(text: &str) -> impl Iterator<Item = Row<'_>> {
    let mut rest = text;
    (1..).map_while(move |number| {
        let window = &rest[..rest.floor_char_boundary(ROW_BYTES)];
        let end = memchr::memchr(b'\n', window.as_bytes()).map_or(window.len(), |at| at + 1);
        let (text, after) = rest.split_at(end);
        rest = after;
        (end > 0).then_some(Row { number, text })
    })
}

/// One trimmed line of at most about `bytes`, with nothing in it that a terminal would act on.
pub fn one_line(text: &str, bytes: usize) -> String {
    let text = text.trim();
    let head = &text[..text.floor_char_boundary(bytes)];
    let mut line = terminal::inert(head).split_whitespace().collect::<Vec<_>>().join(" ");
    if head.len() < text.len() {
        line.push('…');
    }
    line
}

/// Whether `word` is one of the words of `list`.
pub fn lists(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

/// Where `text` first holds `word` as a word of its own.
pub fn find_word(text: &str, word: &str) -> Option<usize> {
    let is_part = |c: char| c.is_alphanumeric() || c == '_';
    let mut places = text.match_indices(word).map(|(at, _)| at);
    places.find(|&at| !text[..at].ends_with(is_part) && !text[at + word.len()..].starts_with(is_part))
}

/// A count as people read it: `950`, `3.1k`, `120k`, `1.5M`.
pub fn abbreviate(count: u32) -> String {
    let (value, unit) = match count {
        0..1000 => return count.to_string(),
        1000..999_500 => (f64::from(count) / 1e3, "k"),
        _ => (f64::from(count) / 1e6, "M"),
    };
    let digits = if unit == "M" { 2 } else { usize::from(value < 10.0) };
    let rounded: f64 = format!("{value:.digits$}").parse().unwrap_or(value);
    format!("{rounded}{unit}")
}

/// Dollars, with enough digits to show a small amount.
pub fn dollars(amount: f64) -> String {
    let digits = if amount.abs() < 0.1 && amount != 0.0 { 3 } else { 2 };
    format!("{}${:.digits$}", if amount < 0.0 { "-" } else { "" }, amount.abs())
}

/// `1 line`, `2 lines`.
pub fn plural(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The words of a name: `AskUser` and `ask_user` both give `ask` and `user`.
pub fn name_words(name: &str) -> Vec<String> {
    let parts = name.as_bytes().chunk_by(|a, b| {
        a.is_ascii_alphabetic() && b.is_ascii_alphabetic() && !(a.is_ascii_lowercase() && b.is_ascii_uppercase())
    });
    parts.map(|part| String::from_utf8_lossy(part).to_ascii_lowercase()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_split_giant_lines_between_characters() {
        let text = format!("a\r\n{}\nend", "漢😀".repeat(1000));
        assert_eq!(rows(&text).map(|row| row.text).collect::<String>(), text);
        assert_eq!(rows(&text).count(), 6);
    }

    #[test]
    fn a_word_is_found_only_whole() {
        assert_eq!(find_word("Use `web_search`.", "web_search"), Some(5));
        assert_eq!(find_word("processes, my_process and +process,-x", "process"), Some(27));
    }

    #[test]
    fn counts_read_well() {
        let shown = [950, 3140, 2000, 120_400, 999_700, 1_250_000].map(abbreviate);
        assert_eq!(shown, ["950", "3.1k", "2k", "120k", "1M", "1.25M"]);
    }
}
