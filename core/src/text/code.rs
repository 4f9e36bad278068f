//! Telling code from the strings and comments in it, so that a bare name is never a piece of a secret or of prose.

use once_cell::sync::Lazy;
use regex::Regex;

use super::{language::Language, secrets};

/// How `grep -n` starts a line, with or without its file.
static MATCH: Lazy<Regex> =
    Lazy::new(|| Regex::new(r"^(?:([^\t :]+\.[a-zA-Z]+)(?::[0-9]+:|-[0-9]+-|:))").expect("a fixed pattern"));

/// Reads the lines of a file, of a diff or of a search, in order.
pub struct Lexer {
    language: Option<Language>,
    /// What ends the string or comment that an earlier line left open.
    closer: Option<&'static str>,
}

impl Lexer {
    /// `language` holds until a line names another file.
    pub fn new(language: Option<Language>) -> Self {
        Self { language, closer: None }
    }

    /// Adds to `code` what is code in `line`, with a space for each string or comment.
    pub fn read(&mut self, line: &str, code: &mut String) {
        if let Some(path) = line.strip_prefix("+++ ").or(line.strip_prefix("diff --git ")) {
            *self = Self::new(Language::of_code(path));
        } else if let Some(found) = MATCH.captures(line).filter(|_| self.closer.is_none()) {
            Self::new(Language::of_code(&found[1])).read_source(&line[found[0].len()..], code);
        } else {
            self.read_source(line, code);
        }
        code.push('\n');
    }

    fn read_source(&mut self, line: &str, code: &mut String) {
        let Some(language) = self.language else { return };
        let mut rest = &line[..secrets::assignment_in(line).map_or(line.len(), |found| found.end)];
        let mut tail = &line[rest.len()..];
        // The text may start inside a comment.
        if self.closer.is_none()
            && line.trim_start_matches(|c: char| c.is_ascii_digit() || " \t:+-".contains(c)).starts_with("* ")
        {
            return;
        }
        // What follows a secret's name is still read, since it may open or close a string, but it is not kept.
        let mut unkept = String::new();
        let mut out = &mut *code;
        loop {
            if let Some(closer) = self.closer {
                rest = end_of(rest, closer).inspect(|_| self.closer = None).unwrap_or("");
            }
            let next = rest.find(['"', '\'', '`', '/', '#']).unwrap_or(rest.len());
            out.extend([&rest[..next], " "]);
            rest = &rest[next..];
            let openers = [("\"\"\"", "\"\"\""), ("'''", "'''"), ("/*", "*/"), ("\"", "\""), ("'", "'"), ("`", "`")];
            if rest.starts_with("//") || rest.starts_with(if language == Language::Python { "#" } else { "# " }) {
                return;
            } else if let Some((opener, closer)) = openers.into_iter().find(|(opener, _)| rest.starts_with(opener)) {
                (self.closer, rest) = (Some(closer), &rest[opener.len()..]);
            } else if !rest.is_empty() {
                rest = &rest[1..];
            } else if !tail.is_empty() {
                (rest, out) = (std::mem::take(&mut tail), &mut unkept);
            } else {
                break;
            }
        }
        // Other quotes end with their line. An apostrophe that nothing closes then hides no more than that.
        self.closer.take_if(|closer| *closer == "'" || (*closer == "\"" && language != Language::Rust));
    }
}

/// What follows the first `closer` that is not escaped.
fn end_of<'a>(text: &'a str, closer: &str) -> Option<&'a str> {
    let is_escaped = |at: usize| text[..at].bytes().rev().take_while(|byte| *byte == b'\\').count() % 2 == 1;
    text.match_indices(closer).find(|(at, _)| !is_escaped(*at)).map(|(at, _)| &text[at + closer.len()..])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(path: &str, text: &str) -> String {
        let (mut lexer, mut code) = (Lexer::new(Language::of_code(path)), String::new());
        text.lines().for_each(|line| lexer.read(line, &mut code));
        code.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn strings_and_comments_are_not_code() {
        assert_eq!(words("a.ts", "a('x\\'x', \"x\") // x\nb /* x\nx */ c `x\nx` d\n * x"), "a b c d");
        assert_eq!(words("a.py", "a = '''x\nx''' + b # x\nc(password=x)"), "a b c password");
    }

    #[test]
    fn a_search_and_a_diff_are_code_only_where_their_file_is() {
        assert_eq!(words("", "src/a.go:3:a()\nnotes.md:4:x\nx"), "a");
        assert_eq!(words("", "+++ b/a.rs\n+a\n+++ b/run.sh\n+x"), "a");
    }
}
