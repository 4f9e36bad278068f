//! An entry of Pi's session, read from the form in which Pi stores it (Pi's `docs/session-format.md`).

use std::time::UNIX_EPOCH;

use serde_json::Value;

use super::{catalogue::ModelName, json::Json};

/// The `customType` of the entries that hold our records.
pub const RECORD_TYPE: &str = "pcn";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    System,
    #[default]
    User,
    Assistant,
    Result,
    /// A message that another extension added, or the user's `!` command.
    Aside,
    BranchSummary,
    Compaction,
    /// Pi's `context_edit` of the entry `target`. Its own content is the replacement.
    Edit,
    /// Spending outside a step, of the kind `label`: a cache refresh, the curator.
    Usage,
    /// One of our own records.
    Record,
    /// An entry that has no bearing on what the model is sent, such as a label. A compaction may still name it.
    Unrelated,
}

#[derive(Clone, Debug, Default)]
pub struct Entry {
    pub kind: Kind,
    pub id: String,
    /// Milliseconds since the epoch.
    pub at: f64,
    pub text: String,
    pub images: u32,
    /// A result's tool, an aside's type, or a kind of usage.
    pub label: String,
    /// A result's call id, a compaction's first kept entry, or the entry that an edit changes.
    pub target: String,
    /// An error result, or a reply that was aborted or failed and is never sent again.
    pub failed: bool,
    pub thinking: Option<String>,
    /// A reply's tool calls, the calls that a result's tool made itself, as a script does, or the user's `!` command.
    pub calls: Vec<EntryCall>,
    /// The model that wrote a reply.
    pub author: ModelName,
    /// The model that the provider says it used, if it says so.
    pub answered_as: String,
    /// The reply's thinking has a provider's signature, and is not plain text alone.
    pub is_signed: bool,
    /// This package started the compaction, for a limit or to save money.
    pub is_ours: bool,
    pub usage: Usage,
    /// A system message's sections and tool definitions.
    pub parts: Vec<SystemPart>,
    /// A record, not yet checked.
    pub data: Value,
}

#[derive(Clone, Debug, Default)]
pub struct EntryCall {
    pub id: String,
    pub name: String,
    pub arguments: Value,
}

impl EntryCall {
    fn read(call: &impl Json) -> Self {
        Self { id: call.string_at("id"), name: call.string_at("name"), arguments: call.value_at("arguments") }
    }
}

#[derive(Clone, Debug, Default)]
pub struct SystemPart {
    pub name: String,
    pub is_tool: bool,
    /// Empty when the part is withdrawn.
    pub text: String,
}

/// What the provider counted for one request.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Usage {
    pub input: u32,
    pub output: u32,
    pub cache_read: u32,
    pub cache_write: u32,
    /// The part of `output` that was reasoning, visible or not. None if the provider does not say.
    pub reasoning: Option<u32>,
    /// US dollars.
    pub cost: f64,
    /// Those of input, output, cache reads and cache writes.
    pub costs: [f64; 4],
}

impl Usage {
    fn of(holder: &impl Json) -> Self {
        let Some(usage) = holder.field("usage") else { return Self::default() };
        let (kinds, cost) = (["input", "output", "cacheRead", "cacheWrite"], usage.field("cost"));
        let dollars = |name| cost.as_ref().map_or(0.0, |cost| cost.number_at(name));
        let [input, output, cache_read, cache_write] = kinds.map(|kind| usage.count_at(kind));
        let reasoning = Some(usage.count_at("reasoning")).filter(|tokens| *tokens > 0);
        Self { input, output, cache_read, cache_write, reasoning, cost: dollars("total"), costs: kinds.map(dollars) }
    }

    pub fn prompt(&self) -> u32 {
        self.input.saturating_add(self.cache_read).saturating_add(self.cache_write)
    }
}

impl Entry {
    /// Never fails: what cannot be understood is `Unrelated`.
    pub fn read(stored: &impl Json) -> Self {
        let mut entry = Self { id: stored.string_at("id"), ..Self::default() };
        entry.kind = match stored.string_at("type").as_str() {
            "message" => stored.field("message").map_or(Kind::Unrelated, |message| entry.read_message(&message)),
            "custom_message" => entry.read_aside(stored),
            "custom" if stored.string_at("customType") == RECORD_TYPE => {
                entry.data = stored.value_at("data");
                Kind::Record
            }
            "branch_summary" => entry.read_branch_summary(stored),
            "compaction" => {
                (entry.text, entry.target) = (stored.string_at("summary"), stored.string_at("firstKeptEntryId"));
                entry.usage = Usage::of(stored);
                entry.is_ours =
                    stored.field("details").is_some_and(|details| details.string_at("startedBy") == RECORD_TYPE);
                Kind::Compaction
            }
            "context_edit" => {
                entry.target = stored.string_at("targetId");
                if let Some(replacement) = stored.field("replacement") {
                    entry.read_content(&replacement);
                }
                Kind::Edit
            }
            "usage" => {
                (entry.label, entry.usage) = (stored.string_at("kind"), Usage::of(stored));
                Kind::Usage
            }
            _ => Kind::Unrelated,
        };
        // A reply's own time is that of its request, which is when the cache was used. The entry's is later.
        if entry.at == 0.0 {
            entry.at = milliseconds(&stored.string_at("timestamp")).unwrap_or(0.0);
        }
        entry
    }

    fn read_message(&mut self, message: &impl Json) -> Kind {
        self.at = message.number_at("timestamp");
        match message.string_at("role").as_str() {
            "system" => self.read_system(message),
            "user" => {
                self.read_content(message);
                Kind::User
            }
            "assistant" => {
                self.read_content(message);
                self.failed = matches!(message.string_at("stopReason").as_str(), "error" | "aborted");
                let [api, provider, id] = ["api", "provider", "model"].map(|name| message.string_at(name));
                (self.author, self.usage) = (ModelName { api, provider, id }, Usage::of(message));
                self.answered_as = message.string_at("responseModel");
                Kind::Assistant
            }
            "toolResult" => {
                self.read_content(message);
                (self.label, self.target) = (message.string_at("toolName"), message.string_at("toolCallId"));
                self.failed = message.is_true_at("isError");
                let nested = message.field("nestedCalls").map(|nested| nested.items_at("calls")).unwrap_or_default();
                self.calls =
                    nested.iter().filter(|call| call.string_at("status") != "error").map(EntryCall::read).collect();
                Kind::Result
            }
            // The second is the name in version 2 of Pi's format.
            "custom" | "hookMessage" => self.read_aside(message),
            // The output of a `!!` command is for the user alone.
            "bashExecution" if !message.is_true_at("excludeFromContext") => {
                self.label = "the user's command".into();
                let command = message.string_at("command");
                self.text = format!("$ {command}\n{}", message.string_at("output"));
                let arguments = serde_json::json!({ "command": command });
                self.calls.push(EntryCall { id: String::new(), name: "bash".into(), arguments });
                Kind::Aside
            }
            "branchSummary" => self.read_branch_summary(message),
            _ => Kind::Unrelated,
        }
    }

    fn read_aside(&mut self, message: &impl Json) -> Kind {
        self.read_content(message);
        self.label = message.string_at("customType");
        Kind::Aside
    }

    fn read_branch_summary(&mut self, holder: &impl Json) -> Kind {
        self.text = holder.string_at("summary");
        if self.text.is_empty() { Kind::Unrelated } else { Kind::BranchSummary }
    }

    /// A system message's own text is a part too, which goes by the entry's id.
    fn read_system(&mut self, message: &impl Json) -> Kind {
        self.read_content(message);
        let mut add = |name, is_tool, text| self.parts.push(SystemPart { name, is_tool, text });
        add(self.id.clone(), false, std::mem::take(&mut self.text));
        if let Some(sections) = message.field("sections") {
            sections.keys().into_iter().for_each(|name| add(name.clone(), false, sections.string_at(&name)));
        }
        for tool in message.items_at("toolsRemoved") {
            add(tool.string_at("name"), true, String::new());
        }
        for tool in message.items_at("toolsAdded") {
            add(tool.string_at("name"), true, tool.value().to_string());
        }
        Kind::System
    }

    fn read_content(&mut self, message: &impl Json) {
        let Some(content) = message.field("content") else { return };
        let mut text = content.string();
        for block in content.items() {
            match block.string_at("type").as_str() {
                "text" => add_line(&mut text, block.string_at("text")),
                "thinking" => {
                    add_line(&mut self.thinking, block.string_at("thinking"));
                    // For plain text, Pi keeps the name of the provider's field in the signature's place.
                    let signature = block.string_at("thinkingSignature");
                    self.is_signed |= !matches!(&*signature, "" | "reasoning" | "reasoning_content" | "reasoning_text");
                }
                "image" => self.images += 1,
                "toolCall" => self.calls.push(EntryCall::read(&block)),
                _ => {}
            }
        }
        self.text = text.unwrap_or_default();
    }
}

fn add_line(text: &mut Option<String>, line: String) {
    match text {
        Some(text) => text.extend(["\n", &line]),
        None => *text = Some(line),
    }
}

fn milliseconds(iso_time: &str) -> Option<f64> {
    Some(humantime::parse_rfc3339(iso_time).ok()?.duration_since(UNIX_EPOCH).ok()?.as_millis() as f64)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn message(message: Value) -> Entry {
        Entry::read(
            &&json!({ "type": "message", "id": "a", "timestamp": "1970-01-01T00:00:02.500Z", "message": message }),
        )
    }

    #[test]
    fn a_reply_has_its_text_thinking_calls_author_and_usage() {
        let reply = message(json!({
            "role": "assistant", "api": "x", "provider": "y", "model": "z", "timestamp": 1000,
            "content": [
                { "type": "thinking", "thinking": "Hm." }, { "type": "text", "text": "One." },
                { "type": "text", "text": "Two." }, { "type": "toolCall", "id": "c", "name": "ls", "arguments": {} },
            ],
            "usage": { "input": 1, "cacheRead": 20, "cacheWrite": 300, "cost": { "total": 0.5 } },
        }));
        assert_eq!((reply.at, &*reply.text, reply.thinking.as_deref()), (1000.0, "One.\nTwo.", Some("Hm.")));
        assert_eq!((&*reply.calls[0].name, &*reply.author.id), ("ls", "z"));
        assert_eq!((reply.usage.prompt(), reply.usage.cost), (321, 0.5));
    }

    #[test]
    fn fields_of_the_wrong_type_read_as_absent() {
        let reply = message(json!({ "role": "assistant", "content": null, "usage": { "input": "7", "output": -3 } }));
        assert_eq!((reply.kind, reply.at, reply.usage), (Kind::Assistant, 2500.0, Usage::default()));
        assert_eq!(message(json!(7)).kind, Kind::Unrelated);
    }

    #[test]
    fn a_command_that_the_user_kept_to_themselves_is_not_read() {
        let hidden = message(json!({ "role": "bashExecution", "output": "secret", "excludeFromContext": true }));
        assert_eq!((hidden.kind, &*hidden.text), (Kind::Unrelated, ""));
    }
}
