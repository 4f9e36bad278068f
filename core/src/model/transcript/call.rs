//! A tool call, and what kind of work it does.

use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

use super::{FileId, Files, Operation, Ref};
use crate::{
    model::entry::EntryCall,
    text::{
        gist::{first_words, gist},
        one_line, shell, tokens,
    },
};

pub const RECALL_TOOL: &str = "context_recall";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// The result starts at this line of the file.
    Read {
        first_line: usize,
    },
    Write,
    Edit,
    Shell {
        shows_files: bool,
    },
    Recall(Option<Ref>),
    Other,
}

#[derive(Debug)]
pub struct Call {
    pub id: String,
    pub tool: String,
    /// Its path, command or first argument, on one line.
    pub subject: String,
    /// The same with only names, flags and paths left, which makes it safe to put in a note.
    pub gist: String,
    pub action: Action,
    pub files: Vec<FileId>,
    /// Equal for calls of one tool with the same arguments.
    pub fingerprint: u64,
    pub tokens: u32,
    /// The message that answers it.
    pub result: Option<usize>,
}

impl Call {
    pub fn new(call: &EntryCall, files: &mut Files, step: usize) -> Self {
        let argument = |name: &str| call.arguments.get(name).and_then(Value::as_str);
        let path = argument("path").or(argument("file_path"));
        let (action, operation, paths) = match (call.name.to_ascii_lowercase().as_str(), path, argument("command")) {
            ("read", Some(path), _) => {
                let first_line =
                    call.arguments.get("offset").and_then(Value::as_u64).unwrap_or(1).clamp(1, 1 << 30) as usize;
                (Action::Read { first_line }, Operation::Read, vec![path])
            }
            ("write", Some(path), _) => (Action::Write, Operation::Write, vec![path]),
            ("edit", Some(path), _) => (Action::Edit, Operation::Edit, vec![path]),
            ("bash" | "powershell" | "shell", _, Some(command)) => {
                let shown = shell::shown(command);
                (Action::Shell { shows_files: shown.file_content }, Operation::Read, shown.paths)
            }
            (RECALL_TOOL, ..) => {
                (Action::Recall(argument("ref").and_then(|text| text.parse().ok())), Operation::Read, vec![])
            }
            _ => (Action::Other, Operation::Read, vec![]),
        };
        let ids: Vec<FileId> = paths.iter().map(|path| files.touch(path, operation, step)).collect();
        let subject = match action {
            Action::Read { .. } | Action::Write | Action::Edit => Some(files.all[ids[0]].path.as_str()),
            _ => argument("command").or(path).or_else(|| call.arguments.as_object()?.values().find_map(Value::as_str)),
        };
        let gist = match action {
            Action::Read { .. } | Action::Write | Action::Edit => {
                one_line(&files.all[ids[0]].path, 160).replace(['[', ']'], "_")
            }
            Action::Shell { .. } => gist(subject.unwrap_or_default()),
            _ => first_words(subject.unwrap_or_default()),
        };
        let json = format!("{}{}", call.name, call.arguments);
        Self {
            id: call.id.clone(),
            tool: one_line(&call.name, 64),
            subject: one_line(subject.unwrap_or_default(), 160),
            gist,
            action,
            files: ids,
            fingerprint: xxh3_64(json.as_bytes()),
            tokens: tokens::estimate(&json) + tokens::FRAME,
            result: None,
        }
    }

    /// `read src/a.ts`, `bash npm test`.
    pub fn label(&self) -> String {
        format!("{} {}", self.tool, self.subject).trim_end().to_owned()
    }

    /// Whether its result may hold text that an edit must match exactly.
    pub fn shows_files(&self) -> bool {
        matches!(self.action, Action::Read { .. } | Action::Shell { shows_files: true } | Action::Recall(_))
    }

    pub fn changes_files(&self) -> bool {
        matches!(self.action, Action::Write | Action::Edit)
    }
}

/// A step's narration and calls as plain text, with every string argument exactly as it was.
pub fn step_text(narration: &str, calls: &[EntryCall]) -> String {
    let mut text = narration.to_owned();
    for call in calls {
        text.push_str(if text.is_empty() { "call " } else { "\ncall " });
        text.push_str(&call.name);
        push_argument(&mut text, "", &call.arguments);
    }
    text
}

fn push_argument(text: &mut String, name: &str, value: &Value) {
    match value {
        Value::Object(fields) => {
            let dot = if name.is_empty() { "" } else { "." };
            fields.iter().for_each(|(key, value)| push_argument(text, &format!("{name}{dot}{key}"), value));
        }
        Value::Array(items) => {
            items.iter().enumerate().for_each(|(index, value)| push_argument(text, &format!("{name}[{index}]"), value));
        }
        Value::String(string) => text.extend(["\n", name, if string.contains('\n') { ":\n" } else { ": " }, string]),
        other => text.extend(["\n", name, ": ", &other.to_string()]),
    }
}
