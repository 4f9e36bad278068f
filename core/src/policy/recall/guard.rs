//! Keeps a model from writing one of our markers into a file in place of the content that it stands for.

use serde_json::Value;

use super::Recall;
use crate::{
    model::{
        entry::Kind,
        transcript::{Action, Ref, flatten},
    },
    text::{
        lists,
        shell::{edits_in_place, program},
        shell_words::{Stage, stages},
    },
};

const OPENING: &str = "[pcn ";
/// No more markers than this are looked up in the conversation for one call.
const MOST_MARKERS: usize = 20;
/// Arguments that say what to find, which must therefore be in the file already.
const EXISTING: &[&str] = &["oldText", "old_string", "old_str"];
/// What a script uses to write a file.
const SCRIPT_WRITES: &[&str] = &[
    ".write(",
    ".writelines(",
    "write_text",
    "writeFile",
    "appendFile",
    "writeTextFile",
    "File.write",
    "file_put_contents",
    "file=",
];

impl Recall<'_> {
    /// Why a call must be blocked, if it must.
    pub fn copied_marker(&self, tool: &str, input: &Value) -> Option<String> {
        let arguments = flatten(input);
        let (existing, new): (Vec<_>, Vec<_>) =
            arguments.iter().partition(|(name, _)| EXISTING.iter().any(|old| name.ends_with(old)));
        let written: Vec<&str> = match input.get("command").and_then(Value::as_str) {
            _ if writes_files(tool) => new.iter().map(|(_, text)| text.as_ref()).collect(),
            Some(command) => written_by(command, 0),
            None => return None,
        };
        let issued = written.into_iter().flat_map(markers).filter(|marker| self.was_issued(marker));
        let is_genuine =
            |marker: &str| existing.iter().any(|(_, text)| text.contains(marker)) || self.stands_in_an_original(marker);
        let marker = issued.take(MOST_MARKERS).find(|marker| !is_genuine(marker))?;
        Some(format!(
            "Blocked: \"{OPENING}{}\" starts a stub that stands for removed content, and is not that content. \
             Get the original with context_recall, then make this call again with the real text.",
            first_word(marker)
        ))
    }

    fn was_issued(&self, marker: &str) -> bool {
        let (transcript, shapes) = (&self.session.transcript, &self.session.view.shapes);
        match first_word(marker) {
            "log" | "record" => transcript.steps.iter().any(|step| shapes[step.message].was_removed),
            word => transcript.look_up(word).is_some_and(|(reference, index)| {
                reference.to_string() == word
                    && !matches!(reference, Ref::Step(_) | Ref::Thinking(_))
                    && shapes[index].was_removed
            }),
        }
    }

    /// A file or a prompt may really hold such text: a test of this package, a saved conversation.
    fn stands_in_an_original(&self, marker: &str) -> bool {
        let transcript = &self.session.transcript;
        let sources = transcript.messages.iter().filter(|message| {
            let is_recall = transcript.call_of(message).is_some_and(|call| call.action == Action::Recall);
            matches!(message.kind, Kind::User | Kind::Result | Kind::Aside) && !message.failed && !is_recall
        });
        sources
            .filter_map(|message| self.original(message.reference?))
            .any(|text| markers(&text).any(|found| found == marker))
    }
}

/// Each marker in a text, up to its bracket or the end of its line. One after a backslash is part of a pattern.
fn markers(text: &str) -> impl Iterator<Item = &str> {
    text.match_indices(OPENING).filter(|(at, _)| !text[..*at].ends_with('\\')).map(|(at, _)| {
        let rest = &text[at..text.floor_char_boundary(at + 200)];
        rest[..rest.find([']', '\n', '\r']).unwrap_or(rest.len())].trim_end()
    })
}

fn first_word(marker: &str) -> &str {
    marker
        .get(OPENING.len()..)
        .and_then(|rest| rest.split(|c: char| !c.is_ascii_alphanumeric()).next())
        .unwrap_or_default()
}

fn writes_files(tool: &str) -> bool {
    let name = tool.to_ascii_lowercase();
    ["write", "edit", "patch", "create_file", "replace", "insert"].iter().any(|word| name.contains(word))
        && !name.contains("todo")
}

/// The words and here-documents of a command that may end up in a file.
fn written_by(command: &str, depth: usize) -> Vec<&str> {
    let stages = stages(command);
    let runs = |stage: &Stage, list: &str| stage.words.iter().take(3).any(|word| lists(list, &program(word)));
    let saves = |stage: &Stage| {
        let in_place =
            stage.words.iter().enumerate().any(|(at, word)| edits_in_place(&program(word), &stage.words[at + 1..]));
        let is_writing_script = stage
            .words
            .iter()
            .chain([&stage.document])
            .any(|text| SCRIPT_WRITES.iter().any(|call| text.contains(call)));
        stage.target.is_some_and(|target| target != "/dev/null")
            || in_place
            || is_writing_script
            || runs(stage, "tee set-content add-content out-file patch apply")
    };
    let mut written = Vec::new();
    for pipeline in stages.chunk_by(|_, next| next.is_piped_to) {
        for stage in pipeline.iter().filter(|stage| !runs(stage, "grep egrep fgrep rg ag findstr select-string")) {
            let texts = stage.words.iter().copied().chain([stage.document]);
            if pipeline.iter().any(saves) {
                written.extend(texts);
            } else if depth < 3 && runs(stage, "sh bash zsh ssh") {
                written.extend(texts.flat_map(|script| written_by(script, depth + 1)));
            }
        }
    }
    written
}
