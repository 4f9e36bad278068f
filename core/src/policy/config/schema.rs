//! The keys of `config.yaml`, with their defaults. `docs/configuration.md` explains each.

use serde::{Deserialize, Deserializer, de::Error};

use super::globs::Globs;

/// A value in the file. None is one left empty.
trait Setting: for<'de> Deserialize<'de> {
    fn read<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Self>, D::Error> {
        Option::deserialize(input)
    }
}

impl Setting for String {}
impl Setting for Globs {}
impl Setting for Frequency {}

/// Switches and numbers are read as text, because people quote them.
impl Setting for bool {
    fn read<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Self>, D::Error> {
        let parse = |text: String| match text.trim().to_lowercase().as_str() {
            "true" | "yes" | "on" => Ok(true),
            "false" | "no" | "off" => Ok(false),
            _ => Err(D::Error::custom("expected true or false")),
        };
        Option::<String>::deserialize(input)?.map(parse).transpose()
    }
}

macro_rules! numbers {
    ($($type:ty: $expected:literal,)*) => {$(
        impl Setting for $type {
            fn read<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Self>, D::Error> {
                let parse = |text: String| text.trim().replace('_', "").parse().map_err(|_| D::Error::custom($expected));
                Option::<String>::deserialize(input)?.map(parse).transpose()
            }
        }
    )*};
}

numbers! {
    u16: "expected a whole number from 0 to 65535",
    u32: "expected a whole number that is not negative",
    usize: "expected a whole number that is not negative",
    i64: "expected a whole number",
    f64: "expected a number such as 0.25",
}

/// Declares a section. A key that is missing or left empty has its default; an unknown one is an error.
macro_rules! section {
    ($name:ident, $($key:ident: $type:ty = $default:expr,)*) => {
        #[derive(Clone, Debug, PartialEq)]
        pub struct $name {
            $(pub $key: $type,)*
        }

        impl Setting for $name {}

        impl Default for $name {
            fn default() -> Self {
                Self { $($key: $default,)* }
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
                #[derive(Deserialize)]
                #[serde(deny_unknown_fields, rename_all = "camelCase")]
                struct Given {
                    $(#[serde(default, deserialize_with = "Setting::read")] $key: Option<$type>,)*
                }
                let given = Given::deserialize(input)?;
                Ok(Self { $($key: given.$key.unwrap_or_else(|| $default),)* })
            }
        }
    };
}

section! { Config,
    strategies: Strategies = Strategies::default(),
    background_indexing: RangePruning = RangePruning::default(),
    analytics: Analytics = Analytics::default(),
    dashboard: Dashboard = Dashboard::default(),
    native_compaction_integration: NativeCompaction = NativeCompaction::default(),
    compaction: Compaction = Compaction::default(),
    system_hint: SystemHint = SystemHint::default(),
    curator: Curator = Curator::default(),
    tools: Tools = Tools::default(),
}

section! { Tools,
    shelve: bool = true,
    keep: Globs = Globs::of(&[]),
}

section! { Strategies,
    short_circuit: ShortCircuit = ShortCircuit::default(),
    code_filter: CodeFilter = CodeFilter::default(),
    truncation: Truncation = Truncation::default(),
    deduplication: Deduplication = Deduplication::default(),
    error_purge: ErrorPurge = ErrorPurge::default(),
}

section! { ShortCircuit,
    enabled: bool = true,
    min_tokens: u32 = 300,
}

section! { CodeFilter,
    enabled: bool = true,
    keep_docstrings: bool = true,
    max_body_lines: usize = 0,
    keep_imports: bool = true,
}

section! { Truncation,
    enabled: bool = true,
    head_lines: usize = 100,
    tail_lines: usize = 50,
    min_lines: usize = 300,
}

section! { Deduplication,
    enabled: bool = true,
    max_occurrences: usize = 1,
    protected_tools: Globs = Globs::of(&["write", "edit"]),
}

section! { ErrorPurge,
    enabled: bool = true,
    max_turns_ago: usize = 6,
}

section! { RangePruning,
    enabled: bool = true,
    min_range_turns: usize = 6,
    protected_tools: Globs = Globs::of(&["task", "job", "irc", "subagent"]),
    protected_commands: Globs = Globs::of(&[]),
}

section! { Analytics,
    enabled: bool = true,
    db_path: String = String::new(),
    retention_days: i64 = 30,
}

impl Analytics {
    /// Rows from before this time are deleted. Both times are in milliseconds since the epoch.
    pub fn keeps_from(&self, now: f64) -> f64 {
        if self.retention_days > 0 { now - self.retention_days as f64 * 86_400_000.0 } else { 0.0 }
    }
}

section! { Dashboard,
    enabled: bool = true,
    port: u16 = 48900,
    bind_host: String = "127.0.0.1".into(),
}

section! { NativeCompaction,
    enabled: bool = false,
    fallback_on_failure: bool = true,
    max_context_size: u32 = 32768,
}

section! { Compaction,
    model: String = String::new(),
}

section! { SystemHint,
    enabled: bool = true,
    text: String = String::new(),
    frequency: Frequency = Frequency::OncePerSession,
}

section! { Curator,
    enabled: bool = false,
    model: String = "typesafe/jev-latest".into(),
    threshold: f64 = 0.25,
    min_tokens: u32 = 8000,
    timeout_ms: u32 = 15_000,
}

/// All three give one stable hint, because a hint that comes and goes breaks the cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Frequency {
    Always,
    OncePerSession,
    OnChange,
}
