//! Decisions, and the session entry that stores them. This is a stored format: see `docs/architecture.md`.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::model::transcript::{Message, Shelved};

/// In version 1 the text of a fold was a line of a user-role note. Such records are still read.
pub const FORMAT: u32 = 2;

/// The data of one of our session entries: decisions that were committed together.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[ts(rename = "DecisionRecord", type = "{ v: number }")]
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
    /// A sweep: keeping the content had cost more than removing it does.
    Rent,
    /// A sweep: the cache was cold anyway.
    ColdCache,
    /// A sweep: the limit or the window was near.
    Limit,
    /// The user asked for it.
    Command,
    /// Another extension changed a message.
    Neighbour,
    /// A sweep: the session held folds of version 1, which are written again as lines of a log.
    Upgrade,
    /// The curator's judge answered. That alone changes no request.
    Curator,
    /// Tools were shelved or loaded.
    Shelf,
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
    /// Sends `text` in place of the messages up to and including `through`, until a compaction is made.
    Stopgap {
        through: String,
        text: String,
    },
    /// Brings a message back for good.
    Restore {
        target: String,
    },
    /// Brings back, for good, thinking that is not bound to its history.
    RestoreThinking {
        target: String,
    },
    /// Takes back the latest restore that has not been undone.
    UndoRestore,
    /// Notes that requests are made without this many unreadable records from here on.
    Acknowledge {
        unreadable: usize,
    },
    /// Undoes every removal so far.
    RestoreAll,
    /// Another extension changed or dropped this message, so we neither shape nor reveal it.
    Withhold {
        target: String,
    },
    /// An extension after ours took the log off this result, so its step carries none from here on.
    MoveLog {
        target: String,
    },
    /// That has happened to several logs, so no step carries one from here on.
    EndLogs,
    /// Brings back what the pin covers, and keeps every rule off it.
    Pin {
        pin: Pin,
    },
    Unpin {
        pin: Pin,
    },
    /// The judge's answers to one batch.
    Judge {
        verdicts: Vec<Verdict>,
    },
    /// Leaves the definitions of these tools out of requests, in place of any that were shelved before.
    Shelve {
        tools: Vec<Shelved>,
    },
    /// Takes tools off the shelf for good.
    Load {
        tools: Vec<String>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Pin {
    /// A result, or a step with its results.
    Message(String),
    /// Every call on a file that matches this path or glob, later ones too.
    Files(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    /// The unit's fingerprint in hexadecimal, because JavaScript's numbers are too small for it.
    pub unit: String,
    pub keep: bool,
    /// How likely the judge found it that the unit is still needed.
    pub probability: f64,
    /// The judge's best reason for keeping it or for removing it, whichever was decided.
    pub reason: String,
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
    /// The folder that the relative paths in a fold's lines start from, with its last slash.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub folder: Option<String>,
    /// How many of its images a cut keeps, if not all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub images: Option<u32>,
    /// A fold's lines quote no output, so no later sweep can shorten them.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_terse: bool,
}

impl Removal {
    pub fn new(target: &Message, form: Form, rule: Rule, reason: &str, text: String) -> Self {
        let (target, reason) = (target.id.clone(), reason.into());
        Self { target, form, rule, reason, text, folder: None, images: None, is_terse: false }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Form {
    /// A result with parts taken out. It keeps its images, and may become a stub later.
    Cut,
    Stub,
    /// A whole step as lines of a log.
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
    Curator,
}

impl Rule {
    /// What the rule removes, in the user's words.
    pub fn name(self) -> &'static str {
        match self {
            Self::Escapes => "terminal noise",
            Self::ShortCircuit => "success logs",
            Self::CodeFilter => "old source code",
            Self::Truncation => "long output",
            Self::Deduplication => "duplicates",
            Self::ErrorPurge => "old errors",
            Self::RangePruning => "old work",
            Self::Limit => "over the limit",
            Self::Curator => "curator",
        }
    }
}
