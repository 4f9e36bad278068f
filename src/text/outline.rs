//! What each line of a source file is, by its own shape and its indentation. No parser: reads are often partial.

use super::{Row, rows};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Script,
    Python,
    Rust,
    Go,
    /// C, C++, Java and their kin, where a function starts with its type and not with a keyword.
    Typed,
    Markdown,
}

impl Language {
    pub fn of(path: &str) -> Option<Self> {
        Some(match path.rsplit_once('.')?.1.to_ascii_lowercase().as_str() {
            "ts" | "tsx" | "mts" | "cts" | "js" | "jsx" | "mjs" | "cjs" | "vue" | "svelte" | "php" | "sh" => {
                Self::Script
            }
            "py" | "pyi" | "rb" => Self::Python,
            "rs" => Self::Rust,
            "go" => Self::Go,
            "java" | "c" | "h" | "cc" | "cpp" | "cxx" | "hpp" | "cs" | "kt" | "swift" | "scala" | "dart" => Self::Typed,
            "md" | "mdx" | "markdown" => Self::Markdown,
            _ => return None,
        })
    }

    fn keywords(self) -> &'static [&'static str] {
        match self {
            Self::Script => &["function", "function*", "class", "interface", "enum", "type", "namespace", "trait"],
            Self::Python => &["def", "class", "module"],
            Self::Rust => &["fn", "struct", "enum", "trait", "impl", "mod", "type", "union", "macro_rules!"],
            Self::Go => &["func", "type"],
            Self::Typed => {
                &["class", "struct", "interface", "enum", "record", "namespace", "typedef", "fun", "func", "def"]
            }
            Self::Markdown => &[],
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Import,
    /// A declaration or a heading. Depth is its indentation or level: shallow ones matter most.
    Signature {
        depth: usize,
    },
    /// The first line of a declaration's documentation.
    Doc,
    Body,
}

const MODIFIERS: &[&str] = &[
    "export",
    "default",
    "declare",
    "abstract",
    "async",
    "pub",
    "pub(crate)",
    "pub(super)",
    "unsafe",
    "extern",
    "public",
    "private",
    "protected",
    "internal",
    "static",
    "final",
    "override",
    "virtual",
    "inline",
    "readonly",
    "get",
    "set",
];
const CONTROL: &[&str] = &[
    "if",
    "else",
    "for",
    "foreach",
    "while",
    "switch",
    "catch",
    "return",
    "do",
    "try",
    "await",
    "throw",
    "new",
    "case",
    "super",
    "using",
    "synchronized",
    "yield",
];

pub fn parts(text: &str, language: Language) -> Vec<(Row<'_>, Part)> {
    let mut parts: Vec<(Row, Part)> = Vec::new();
    let mut quoted = false;
    let mut comment = None;
    for row in rows(text) {
        let line = row.text.trim();
        let depth = row.text.len() - row.text.trim_start().len();
        let was_quoted = quoted;
        let quotes = match language {
            Language::Markdown => usize::from(line.starts_with("```") || line.starts_with("~~~")),
            Language::Python => line.matches("\"\"\"").count() + line.matches("'''").count(),
            _ => 0,
        };
        quoted ^= quotes % 2 == 1;
        let part = if language == Language::Markdown {
            let level = line.bytes().take_while(|byte| *byte == b'#').count();
            let heading = !quoted && level > 0 && line[level..].starts_with(' ');
            if heading { Part::Signature { depth: level } } else { Part::Body }
        } else if was_quoted || quotes > 0 {
            let mut before = parts.iter().rev().filter(|(row, _)| has_words(row.text));
            let opens = has_words(line) && matches!(before.next(), Some((_, Part::Signature { .. })));
            if opens { Part::Doc } else { Part::Body }
        } else if ["//", "/*", "* ", "*/"].iter().any(|start| line.starts_with(start)) || line == "*" {
            comment = comment.or(has_words(line).then_some(parts.len()));
            parts.push((row, Part::Body));
            continue;
        } else {
            code_part(line, depth, language)
        };
        if let (Part::Signature { .. }, Some(first)) = (part, comment) {
            parts[first].1 = Part::Doc;
        }
        if !line.starts_with(['@', '#']) {
            comment = None;
        }
        // Rows without words are dropped, which keeps the look back above to one row.
        if has_words(line) {
            parts.push((row, part));
        }
    }
    parts
}

fn has_words(line: &str) -> bool {
    line.chars().any(char::is_alphanumeric)
}

fn code_part(line: &str, depth: usize, language: Language) -> Part {
    let first = line.split(' ').next().unwrap_or_default();
    if depth == 0
        && (["import", "from", "use", "using", "#include", "require"].contains(&first) || line.contains("= require("))
    {
        return Part::Import;
    }
    let mut rest = line;
    while let Some((word, after)) = rest.split_once(' ')
        && MODIFIERS.contains(&word)
    {
        rest = after;
    }
    let (word, after) = rest.split_at(rest.find([' ', '(', '<']).unwrap_or(rest.len()));
    let named = after.starts_with(['(', '<'])
        || after.trim_start().starts_with(|c: char| c.is_alphabetic() || "_(".contains(c));
    let declares = (language.keywords().contains(&word) && named)
        || (depth == 0 && ["const", "let", "var", "#define"].contains(&word))
        || (depth == 0 && language == Language::Python && after.starts_with(" = "))
        || (matches!(language, Language::Script | Language::Typed)
            && !CONTROL.contains(&word)
            && is_method(rest, depth));
    if declares { Part::Signature { depth } } else { Part::Body }
}

fn is_method(line: &str, depth: usize) -> bool {
    let Some((head, tail)) = line.split_once('(') else { return false };
    let plain = !head.is_empty() && head.chars().all(|c| c.is_alphanumeric() || " _$<>[],:*&~#?".contains(c));
    // In C the brace may be on the next line, or the line a prototype.
    plain && depth <= 8 && (tail.ends_with('{') || (depth == 0 && head.trim().contains(' ')))
}
