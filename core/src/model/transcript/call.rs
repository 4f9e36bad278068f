//! A tool call, and what kind of work it does.

use std::borrow::Cow;

use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

use super::{FileId, Files, Operation};
use crate::{
    model::entry::EntryCall,
    text::{language::Language, lists, name_words, one_line, quote, secrets::is_credentials_file, shell, tokens},
};

pub const RECALL_TOOL: &str = "context_recall";
const SUBJECT_BYTES: usize = 160;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// The result starts at this line of the file.
    Read {
        first_line: usize,
    },
    Write,
    Edit,
    Shell,
    Recall,
    Other,
}

/// What a call does with one file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Touch {
    pub file: FileId,
    pub operation: Operation,
    /// The call's result, or the arguments of a write, are known to hold all of the file.
    pub is_whole: bool,
}

/// What a call's result holds, as far as the call tells.
#[derive(Clone, Copy, Debug, Default)]
pub struct Output {
    /// Text that a later edit may have to match exactly.
    pub shows_files: bool,
    /// Nothing but lines of files. `language` is that of the first.
    pub is_only_files: bool,
    pub language: Option<Language>,
    /// The matches of a search, or the entries of a folder.
    pub lists_files: bool,
    /// Credentials, so nothing may be quoted from it.
    pub has_credentials: bool,
}

#[derive(Debug)]
pub struct Call {
    pub id: String,
    pub tool: String,
    /// Null once a compaction has released the step.
    pub arguments: Value,
    /// Its path, or the start of its command or first argument. `subject` quotes it.
    about: Box<str>,
    pub action: Action,
    pub output: Output,
    /// With those of `nested`. A recall touches the files of what it brings back.
    pub touches: Vec<Touch>,
    /// The calls that its tool made in turn, as a script does. They are known once its result has come.
    pub nested: Vec<Call>,
    /// Equal for calls of one tool with the same arguments.
    pub fingerprint: u64,
    pub tokens: u32,
    /// Of its arguments, as JSON.
    pub characters: u32,
    /// The message that answers it.
    pub result: Option<usize>,
}

impl Call {
    pub fn new(call: EntryCall, files: &mut Files, step: usize) -> Self {
        let argument = |name: &str| call.arguments.get(name).and_then(Value::as_str);
        let (path, name) = (argument("path").or(argument("file_path")), call.name.to_ascii_lowercase());
        let mut touch =
            |path: &str, operation, is_whole| Touch { file: files.touch(path, operation, step), operation, is_whole };
        let mut output = Output {
            has_credentials: path.is_some_and(is_credentials_file),
            language: path.and_then(Language::of_code),
            ..Output::default()
        };
        let (action, touches) = match (name.as_str(), path, argument("command")) {
            ("read", Some(path), _) => {
                (output.shows_files, output.is_only_files) = (true, true);
                (Action::Read { first_line: first_line(&call.arguments) }, vec![touch(path, Operation::Read, false)])
            }
            ("write", Some(path), _) => (Action::Write, vec![touch(path, Operation::Write, true)]),
            ("edit", Some(path), _) => (Action::Edit, vec![touch(path, Operation::Edit, false)]),
            (name, _, Some(command)) if name.split('_').any(|word| lists("bash powershell shell", word)) => {
                let analysis = shell::analyse(command);
                let first = analysis
                    .files
                    .first()
                    .or(analysis.globs.first())
                    .map(|file| &file.path)
                    .or(analysis.searched.as_ref());
                output = Output {
                    shows_files: analysis.shows_files,
                    is_only_files: analysis.shows_files && !analysis.runs_programs,
                    language: first.and_then(|path| Language::of_code(path)),
                    lists_files: analysis.lists_files,
                    has_credentials: analysis.shows_credentials,
                };
                (
                    Action::Shell,
                    analysis.files.iter().map(|file| touch(&file.path, file.operation, file.is_whole)).collect(),
                )
            }
            (RECALL_TOOL, ..) => {
                output.shows_files = true;
                (Action::Recall, Vec::new())
            }
            (name, path, _) => {
                // Other packages and servers have tools such as `read_text_file`. How much they show is not known.
                let (words, searches) = (name_words(&call.name), lists("grep rg search", name));
                let [reads, writes] = ["read", "write"].map(|verb| words.iter().any(|word| word == verb));
                output.shows_files = reads;
                output.is_only_files = searches || (reads && path.is_some());
                output.lists_files = searches || lists("ls find glob", name);
                let operation = if reads { Some(Operation::Read) } else { writes.then_some(Operation::Write) };
                let touched = path.zip(operation).map(|(path, operation)| touch(path, operation, false));
                (Action::Other, touched.into_iter().collect())
            }
        };
        let about = match action {
            Action::Read { .. } | Action::Write | Action::Edit => Some(files.all[touches[0].file].path.as_str()),
            _ => argument("command").or(path).or_else(|| call.arguments.as_object()?.values().find_map(Value::as_str)),
        };
        let about = about.map_or("", |about| &about[..about.floor_char_boundary(8 * SUBJECT_BYTES)]).into();
        let json = format!("{}{}", call.name, call.arguments);
        Self {
            id: call.id,
            tool: one_line(&call.name, 64),
            about,
            arguments: call.arguments,
            action,
            output,
            touches,
            nested: Vec::new(),
            fingerprint: xxh3_64(json.as_bytes()),
            characters: json.chars().count() as u32,
            tokens: tokens::estimate(&json) + tokens::FRAME,
            result: None,
        }
    }

    /// Takes a call that this one's tool made. How much of its result reached the model is not known.
    pub(super) fn adopt(&mut self, inner: Self) {
        self.touches.extend(inner.touches.iter().map(|touch| Touch { is_whole: false, ..*touch }));
        self.output.shows_files |= inner.output.shows_files;
        self.output.lists_files |= inner.output.lists_files;
        self.output.has_credentials |= inner.output.has_credentials;
        self.nested.push(inner);
    }

    /// This call, and those that its tool made.
    pub fn with_nested(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(&self.nested)
    }

    pub fn files(&self) -> impl Iterator<Item = FileId> + Clone {
        self.touches.iter().map(|touch| touch.file)
    }

    pub fn argument(&self, name: &str) -> Option<&str> {
        self.arguments.get(name)?.as_str()
    }

    pub fn command(&self) -> Option<&str> {
        self.argument("command").filter(|_| self.action == Action::Shell)
    }

    /// What an edit replaces and with what, in Pi's present and earlier forms of the tool.
    pub fn replacements(&self) -> impl Iterator<Item = (&str, &str)> {
        let listed = self.arguments.get("edits").and_then(Value::as_array).into_iter().flatten();
        std::iter::once(&self.arguments).chain(listed).filter_map(|edit| {
            let text = |name: &str, other: &str| edit.get(name).or(edit.get(other))?.as_str();
            text("oldText", "old_string").zip(text("newText", "new_string"))
        })
    }

    /// The text that a write or an edit puts into its file.
    pub fn written(&self) -> Option<Cow<'_, str>> {
        match self.action {
            Action::Write => Some(self.argument("content").unwrap_or_default().into()),
            Action::Edit => Some(self.replacements().flat_map(|(_, new)| [new, "\n"]).collect()),
            _ => None,
        }
    }

    /// What it was called on, on one line and without secrets.
    pub fn subject(&self) -> String {
        one_line(&quote::passage(&self.about, SUBJECT_BYTES), usize::MAX)
    }

    /// `read src/a.ts`, `bash npm test`.
    pub fn label(&self) -> String {
        format!("{} {}", self.tool, self.subject()).trim_end().to_owned()
    }

    /// Whether its result may hold text that an edit must match exactly.
    pub fn shows_files(&self) -> bool {
        self.output.shows_files
    }

    pub fn changes_files(&self) -> bool {
        self.touches.iter().any(|touch| touch.operation != Operation::Read)
    }
}

/// Pi takes an offset that is written as text too.
fn first_line(arguments: &Value) -> usize {
    let offset =
        arguments.get("offset").and_then(|offset| offset.as_f64().or_else(|| offset.as_str()?.trim().parse().ok()));
    (offset.unwrap_or(1.0) as usize).clamp(1, 1 << 30)
}

/// A step's narration and calls as plain text, with every string argument exactly as it was.
pub fn step_text<'a>(narration: &str, calls: impl Iterator<Item = (&'a str, &'a Value)>) -> String {
    let mut text = narration.to_owned();
    for (tool, arguments) in calls {
        text.extend([if text.is_empty() { "call " } else { "\ncall " }, tool]);
        for (name, value) in flatten(arguments) {
            text.extend(["\n", &name, if value.contains('\n') { ":\n" } else { ": " }, &value]);
        }
    }
    text
}

/// Each plain value among a call's arguments, after a name such as `edits[0].oldText`.
pub fn flatten(arguments: &Value) -> Vec<(String, Cow<'_, str>)> {
    fn add<'a>(all: &mut Vec<(String, Cow<'a, str>)>, name: String, value: &'a Value) {
        match value {
            Value::Object(fields) if name.is_empty() => {
                fields.iter().for_each(|(key, value)| add(all, key.clone(), value))
            }
            Value::Object(fields) if !fields.is_empty() => {
                fields.iter().for_each(|(key, value)| add(all, format!("{name}.{key}"), value))
            }
            Value::Array(items) if !items.is_empty() => {
                items.iter().enumerate().for_each(|(at, value)| add(all, format!("{name}[{at}]"), value))
            }
            Value::String(text) => all.push((name, text.into())),
            other => all.push((name, other.to_string().into())),
        }
    }
    let mut all = Vec::new();
    add(&mut all, String::new(), arguments);
    all
}
