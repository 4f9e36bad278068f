//! A session entry as the extension hands it over. `extension/wire.ts` has the same shapes.

use serde::Deserialize;
use serde_json::Value;

use crate::route::Model;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Kind {
    System,
    #[default]
    User,
    Assistant,
    Result,
    /// What another extension added, or the user's `!` command.
    Aside,
    BranchSummary,
    Compaction,
    /// Pi's `context_edit` of the entry `target`.
    Edit,
    /// Spending outside a step, of the kind `label`: a cache refresh, the curator.
    Usage,
    /// One of our own entries.
    Record,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Entry {
    pub kind: Kind,
    pub id: String,
    /// Milliseconds since the epoch.
    pub at: f64,
    pub text: String,
    pub images: u32,
    /// A result's tool, an aside's type, or a kind of usage.
    pub label: String,
    /// A result's call id, a compaction's first kept entry, or what an edit changes.
    pub target: String,
    /// An error result, or a reply that was aborted or failed and is never sent again.
    pub failed: bool,
    pub thinking: Option<String>,
    pub calls: Vec<EntryCall>,
    /// Given with a reply when it differs from the one before.
    pub model: Option<Model>,
    pub usage: Usage,
    /// A system message's sections and tool definitions.
    pub parts: Vec<SystemPart>,
    pub data: Value,
}

#[derive(Clone, Debug, Default, Deserialize)]
pub struct EntryCall {
    pub id: String,
    pub name: String,
    #[serde(default)]
    pub arguments: Value,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SystemPart {
    pub name: String,
    pub is_tool: bool,
    /// Empty when the part is withdrawn.
    pub text: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Usage {
    pub input: u32,
    pub output: u32,
    pub cache_read: u32,
    pub cache_write: u32,
    /// US dollars.
    pub cost: f64,
}

impl Usage {
    pub fn prompt(&self) -> u32 {
        self.input.saturating_add(self.cache_read).saturating_add(self.cache_write)
    }
}
