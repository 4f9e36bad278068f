//! Which lines of a file are not code: comments, long strings, and Markdown's fenced blocks.
//!
//! A partial read may start inside one of them, so the first delimiter may be a closing one.

use super::language::Language;

const TRIPLES: [&str; 2] = ["\"\"\"", "'''"];

pub struct Quoting<'a> {
    language: Language,
    /// What ends the comment, string or block that is open.
    closer: Option<&'a str>,
}

impl<'a> Quoting<'a> {
    pub fn new(text: &'a str, language: Language) -> Self {
        let closer = match language {
            Language::Markdown => open_fence(text),
            Language::Python => open_string(text),
            _ => None,
        };
        Self { language, closer }
    }

    /// Takes each trimmed line in turn.
    pub fn covers(&mut self, line: &'a str) -> bool {
        let was_open = self.closer.is_some();
        match (self.language, self.closer) {
            (Language::Markdown, None) => self.closer = fence(line),
            (Language::Markdown, Some(closer)) => {
                self.closer.take_if(|_| fence(line) == Some(line) && line.starts_with(closer));
            }
            (Language::Python, _) => return self.follow_strings(line) || was_open,
            (_, Some(closer)) => drop(self.closer.take_if(|_| line.contains(closer))),
            (_, None) => {
                // In a shell script this is a path.
                let opens = line.strip_prefix("/*").is_some_and(|rest| !rest.contains("*/") && !rest.starts_with(')'));
                self.closer = opens.then_some("*/");
                return ["//", "/*", "* ", "*/"].iter().any(|start| line.starts_with(start)) || line == "*";
            }
        }
        was_open || self.closer.is_some()
    }

    /// Whether the line starts with a long string.
    fn follow_strings(&mut self, line: &str) -> bool {
        let mut at = 0;
        while at < line.len() {
            let rest = &line.as_bytes()[at..];
            let triple = TRIPLES.into_iter().find(|triple| rest.starts_with(triple.as_bytes()));
            at += match (self.closer, triple, rest[0]) {
                (_, _, b'\\') => 2,
                (None, _, b'#') => break,
                (open, Some(_), _) if open.is_none() || open == triple => {
                    self.closer = open.xor(triple);
                    3
                }
                (None, _, quote @ (b'"' | b'\'')) => memchr::memchr(quote, &rest[1..]).map_or(1, |end| end + 2),
                _ => 1,
            };
        }
        TRIPLES.iter().any(|triple| line.trim_start_matches(['r', 'u']).starts_with(triple))
    }
}

/// The run of backticks or tildes that a fence starts with.
fn fence(line: &str) -> Option<&str> {
    let mark = line.chars().next().filter(|mark| "`~".contains(*mark))?;
    let after = line.trim_start_matches(mark);
    Some(&line[..line.len() - after.len()]).filter(|run| run.len() >= 3 && !after.contains('`'))
}

/// A bare fence with a blank line after it closes a block.
fn open_fence(text: &str) -> Option<&str> {
    let mut lines = text.lines().map(str::trim).skip_while(|line| fence(line).is_none());
    let first = lines.next()?;
    fence(first).filter(|run| *run == first && lines.next().is_none_or(str::is_empty))
}

/// Quotes that end a line close a string, unless what comes before them asks for a value or a body.
fn open_string(text: &str) -> Option<&str> {
    let (at, triple) = TRIPLES.into_iter().filter_map(|triple| Some((text.find(triple)?, triple))).min()?;
    let ends_line = text[at + 3..].lines().next().is_none_or(|rest| rest.trim().is_empty());
    let before = text[..at].trim_end().rsplit('\n').next().unwrap_or_default().trim_start();
    let last = before.rsplit([' ', '(', '=']).next().unwrap_or_default();
    let is_prefixed = ["r", "f", "b", "u", "rb", "rf", "return"].contains(&last);
    let opens = is_prefixed || before.starts_with('#') || before.ends_with([':', '=', '(', '[', ',', '\\']);
    let starts_file = before.trim_start_matches('\u{feff}').is_empty() && !text.starts_with([' ', '\t']);
    (ends_line && !opens && !starts_file).then_some(triple)
}
