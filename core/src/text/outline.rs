//! What each line of a source file is, by its own shape and its indentation. No parser: reads are often partial.

use super::{Row, lists, quoting::Quoting, rows};
use crate::text::language::Language;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Import,
    /// A declaration or a heading. Depth is its indentation or level: shallow ones matter most.
    Signature {
        depth: usize,
    },
    /// The first line of a declaration's documentation.
    Doc,
    Body,
}

const MODIFIERS: &str = "export default declare abstract async pub unsafe extern \"C\" public private protected internal \
    static final sealed partial data open suspend override virtual inline readonly get set";
const CONTROL: &str = "if else for foreach while switch catch return do try await throw new delete case super this using \
    lock synchronized yield assert";
const IMPORTS: &str = "import from use using package #include require";
/// Keywords whose block holds declarations, not statements.
const CONTAINERS: &str = "class interface enum struct union record namespace module mod trait impl type";
/// A value that a file keeps to itself counts as this much deeper, so that methods come before it.
const PRIVATE_VALUE: usize = 5;

/// What an indented block holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Block {
    Members,
    Statements,
    /// Go's `import (`.
    Imports,
}

/// The rows that have words in them, each with what it is.
pub fn roles(text: &str, language: Language) -> Vec<(Row<'_>, Role)> {
    let mut outline = Outline { language, roles: Vec::new(), blocks: Vec::new(), comment: None, awaits_doc: false };
    let mut quoting = Quoting::new(text, language);
    let mut rows = rows(text).peekable();
    while let Some(row) = rows.next() {
        let line = row.text.trim_start_matches('\u{feff}').trim();
        let next = rows.peek().map_or("", |row| row.text.trim());
        let role = match (quoting.covers(line), language) {
            (true, Language::Markdown) => Role::Body,
            (false, Language::Markdown) => heading(line, next),
            (true, _) => outline.prose(line),
            (false, _) => outline.code(line, row.text.len() - row.text.trim_start_matches([' ', '\t']).len(), next),
        };
        if has_words(line) {
            outline.roles.push((row, role));
        }
    }
    outline.roles
}

fn has_words(line: &str) -> bool {
    line.chars().any(char::is_alphanumeric)
}

fn heading(line: &str, next: &str) -> Role {
    let level = line.bytes().take_while(|byte| *byte == b'#').count();
    // A short rule may as well close front matter.
    let is_underlined = |mark: u8, least: usize| next.len() >= least && next.bytes().all(|byte| byte == mark);
    match level {
        1..=6 if line[level..].starts_with(' ') => Role::Signature { depth: level },
        0 if is_underlined(b'=', 3) => Role::Signature { depth: 1 },
        0 if is_underlined(b'-', 4) => Role::Signature { depth: 2 },
        _ => Role::Body,
    }
}

struct Outline<'a> {
    language: Language,
    roles: Vec<(Row<'a>, Role)>,
    /// The open blocks, by the indentation of the line that opened them.
    blocks: Vec<(usize, Block)>,
    /// The first role of the comment right above.
    comment: Option<usize>,
    /// A Python declaration has had no statement yet.
    awaits_doc: bool,
}

impl Outline<'_> {
    /// A line of a comment, or of a string of several lines.
    fn prose(&mut self, line: &str) -> Role {
        if !has_words(line) {
            return Role::Body;
        }
        if self.language != Language::Python {
            self.comment.get_or_insert(self.roles.len());
        }
        if std::mem::take(&mut self.awaits_doc) { Role::Doc } else { Role::Body }
    }

    fn code(&mut self, line: &str, depth: usize, next: &str) -> Role {
        // These stand outside the indentation of their block.
        let is_label = self.language == Language::Typed && line.ends_with(':') && !line.contains(' ');
        if !(line.is_empty() || is_label || line.starts_with(['{', ')', '#'])) || line == ")" && depth == 0 {
            self.blocks.truncate(self.blocks.partition_point(|(opened_at, _)| *opened_at < depth));
        }
        let inside = self.blocks.last().map(|(_, block)| *block);
        let (role, opens) = self.classify(line, depth, next, inside);
        self.blocks.extend(opens.map(|block| (depth, block)));
        let declares = matches!(role, Role::Signature { .. });
        if let Some(first) = self.comment.filter(|_| declares) {
            self.roles[first].1 = Role::Doc;
        }
        if declares || !line.starts_with(['@', '#', '[']) {
            self.comment = None;
        }
        if self.language == Language::Python && !line.is_empty() {
            // A signature may close on a later line.
            let closes = line.ends_with(':') && line.matches(')').count() > line.matches('(').count();
            self.awaits_doc = line.ends_with(':') && (declares || closes);
        }
        role
    }

    fn classify(&self, line: &str, depth: usize, next: &str, inside: Option<Block>) -> (Role, Option<Block>) {
        let language = self.language;
        let rest = without_modifiers(line);
        let (word, after) = rest.split_at(rest.find([' ', '\t', '(', '<']).unwrap_or(rest.len()));
        let passes_on = line.starts_with("export ") && rest.starts_with(['{', '*']);
        if inside == Some(Block::Imports) || (depth == 0 && (lists(IMPORTS, word) || line.contains("= require("))) {
            return (Role::Import, (line == "import (").then_some(Block::Imports));
        }
        let (is_member, is_statement) = (inside == Some(Block::Members), inside == Some(Block::Statements));
        let named =
            after.starts_with('<') || after.trim_start().starts_with(|c: char| c.is_alphabetic() || "_(*".contains(c));
        // In C, `struct point` may as well be the type of a variable or a function.
        let is_type =
            language == Language::Typed && lists("struct enum", word) && (is_statement || after.contains(['(', '=']));
        let is_braced = matches!(language, Language::Script | Language::Typed);
        let opens = if language.keywords().contains(&word) && named && !is_type && !after.starts_with("()")
            || word == "function"
        {
            Some(if lists(CONTAINERS, word) || word == "typedef" { Block::Members } else { Block::Statements })
        } else if is_braced
            && !is_statement
            && !lists(CONTROL, word)
            && is_function(rest, next, is_member || depth == 0)
        {
            // What a call at the top holds is worth listing: `describe("cart", () => {`.
            (!rest.contains("=> {") || is_member).then_some(Block::Statements)
        } else if (depth == 0 || (is_member && language == Language::Rust)) && is_variable(line, word, after, language)
        {
            if rest == line && !rest.contains("=>") {
                return (Role::Signature { depth: depth + PRIVATE_VALUE }, None);
            }
            rest.contains("=>").then_some(Block::Statements)
        } else if is_member && is_braced && rest.ends_with("=> {") {
            Some(Block::Statements)
        } else if is_member && language == Language::Go && after.starts_with('(') || depth == 0 && passes_on {
            None
        } else {
            return (Role::Body, None);
        };
        (Role::Signature { depth }, opens)
    }
}

fn without_modifiers(mut line: &str) -> &str {
    while let Some((word, after)) = line.split_once(' ') {
        let is_const_fn = word == "const" && ["fn ", "unsafe ", "enum "].iter().any(|next| after.starts_with(next));
        if !(lists(MODIFIERS, word) || word.starts_with("pub(") || is_const_fn) {
            break;
        }
        line = after;
    }
    line
}

fn is_variable(line: &str, word: &str, after: &str, language: Language) -> bool {
    match language {
        Language::Python => {
            !word.starts_with('#') && (after.starts_with(" = ") || word.ends_with(':') && after.contains(" = "))
        }
        Language::Rust => word == "const" || line.contains("static ") && word.ends_with(':'),
        _ => lists("const let var #define", word) || line.starts_with("module.exports"),
    }
}

/// A function that starts with no keyword. Where no statement can stand, one without a body counts too.
fn is_function(line: &str, next: &str, declarations_only: bool) -> bool {
    let Some((head, tail)) = line.split_once('(') else { return false };
    let head = head.split("operator").next().unwrap_or(head);
    let plain = has_words(head) && head.chars().all(|c| c.is_alphanumeric() || " \t_$<>[],:*&~#?".contains(c));
    let has_body = tail.ends_with('{') || next == "{";
    // `name: value(` is a field, and `name(value);` a call.
    let looks_declared =
        head.trim().contains(' ') || tail.is_empty() || tail.contains("):") || line.starts_with(char::is_uppercase);
    plain && !head.contains(": ") && !head.starts_with("#if") && (has_body || (declarations_only && looks_declared))
}
