//! The languages that an outline can be made of.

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

    /// The same, but only where a bare word is a name. In prose and in a shell script it may be anything.
    pub fn of_code(path: &str) -> Option<Self> {
        Self::of(path).filter(|language| *language != Self::Markdown && !path.ends_with(".sh"))
    }

    /// The words that start a declaration.
    pub(super) fn keywords(self) -> &'static [&'static str] {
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
