//! Decisions, and the session entry that stores them. This is a stored format: see `docs/architecture.md`.

use serde::{Deserialize, Serialize};

pub const FORMAT: u32 = 1;

/// The data of one of our session entries: decisions that were committed together.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub v: u32,
    pub cause: Cause,
    pub decisions: Vec<Decision>,
}

/// Why decisions were committed when they were.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Cause {
    /// About messages that had not been sent yet.
    Arrival,
    /// A sweep: the rent had neared the price.
    Rent,
    /// A sweep: the cache was cold anyway.
    ColdCache,
    /// A sweep: the limit or the window was near.
    Limit,
    /// The user asked for it.
    Command,
    /// Another extension changed a message.
    Neighbour,
}

/// A change to the view. Targets are the ids of Pi's session entries.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub enum Decision {
    Remove(Removal),
    OmitThinking {
        targets: Vec<String>,
        reason: String,
    },
    /// Adds text to a compaction's summary.
    Append {
        target: String,
        text: String,
    },
    /// Brings a message back for good.
    Restore {
        target: String,
    },
    /// Undoes every removal so far.
    RestoreAll,
    /// Another extension changed or dropped this message, so we neither shape nor reveal it.
    Withhold {
        target: String,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Removal {
    pub target: String,
    pub form: Form,
    pub rule: Rule,
    /// In plain words, for the user.
    pub reason: String,
    /// What the model is sent instead.
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Form {
    /// A result with parts taken out. It keeps its images, and may become a stub later.
    Cut,
    Stub,
    /// A whole step as one line of a note.
    Fold,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Rule {
    Escapes,
    ShortCircuit,
    CodeFilter,
    Truncation,
    Deduplication,
    ErrorPurge,
    RangePruning,
    Limit,
}

impl Rule {
    pub fn name(self) -> &'static str {
        match self {
            Self::Escapes => "terminal escapes",
            Self::ShortCircuit => "short circuit",
            Self::CodeFilter => "code filter",
            Self::Truncation => "truncation",
            Self::Deduplication => "deduplication",
            Self::ErrorPurge => "error purge",
            Self::RangePruning => "range pruning",
            Self::Limit => "limit",
        }
    }
}
