//! Writing the lines that stand for a folded step in a log: what the model said, what it called, and what came of it.
//!
//! Each line of ours starts with the step's ref. Quoted text only ever follows on the same line or is indented.

use ahash::AHashMap;

use super::{Reach, Remains, Scope, excerpt, gist, stub, visible::Visible};
use crate::{
    model::transcript::{Action, Call, Message, Ref, Step, Transcript, flatten},
    text::{
        quote::{self, MARK},
        secrets, tokens,
    },
};

/// A result of up to this many tokens is quoted whole.
const SHORT_RESULT: u32 = 100;
/// How much is quoted of a command or of another tool's arguments, and what that takes in tokens.
const CALL_BYTES: usize = 360;
const CALL_TOKENS: u32 = 100;
/// A command of up to this many bytes is quoted whole, since what it did is often at its end.
const SHORT_COMMAND: usize = 2 * CALL_BYTES;
/// About what a path with its line counts takes, or the size and a key line of a result.
const PHRASE_TOKENS: u32 = 24;
/// So many lines are quoted of a longer result.
const KEY_LINES: usize = 3;
/// An argument of up to this many bytes is quoted even after long ones have used up the room.
const SHORT_ARGUMENT: usize = 40;
/// Terse lines give a command this many bytes, and a result only a line if it failed. A `Bare` sweep cuts narration to it too.
const TERSE_BYTES: usize = 80;

/// What the planner reckons with, since the lines are only written once it decides.
pub fn expected_tokens(scope: &Scope, step: &Step, remains: Remains) -> u32 {
    let (messages, arguments) = (&scope.session.transcript.messages, step.calls.iter().map(|call| call.tokens));
    let narration = messages[step.message].tokens - arguments.sum::<u32>();
    let narration = if scope.reach >= Reach::Bare { narration.min(PHRASE_TOKENS) } else { narration };
    if remains == Remains::TerseLines {
        return narration + PHRASE_TOKENS * step.calls.len() as u32;
    }
    let call = |call: &Call| {
        let result = call.result.map_or(0, |result| messages[result].tokens);
        match call.action {
            Action::Write if call.tokens <= gist::SHORT + PHRASE_TOKENS => call.tokens,
            // Most of an edit's arguments is text that it replaces or leaves as it was.
            Action::Edit if call.tokens <= 2 * gist::SHORT => call.tokens.min(PHRASE_TOKENS + call.tokens / 3),
            Action::Write | Action::Edit => 2 * PHRASE_TOKENS + names_budget(call.tokens),
            _ if result <= SHORT_RESULT => call.tokens.min(CALL_TOKENS) + result,
            _ => call.tokens.min(CALL_TOKENS) + PHRASE_TOKENS + names_budget(result) / 2,
        }
        .saturating_sub(2 * tokens::FRAME)
    };
    narration + step.calls.iter().map(call).sum::<u32>()
}

fn names_budget(original: u32) -> u32 {
    excerpt::budget(original) / 2
}

/// The folder that spares the paths of these steps the most characters, with its last slash.
pub fn best_folder<'a>(transcript: &Transcript, steps: impl Iterator<Item = &'a Step>) -> String {
    let calls = steps.flat_map(|step| &step.calls).filter(|call| names_a_file(call));
    let paths: Vec<String> = calls.map(|call| transcript.files.absolute(call.touches[0].file)).collect();
    let project = format!("{}/", transcript.files.cwd().trim_end_matches('/'));
    if 2 * paths.iter().filter(|path| path.starts_with(&project)).count() >= paths.len() {
        return project;
    }
    let mut gains = AHashMap::new();
    for folder in paths.iter().flat_map(|path| path.match_indices('/').take(32).map(|(slash, _)| &path[..=slash])) {
        *gains.entry(folder).or_insert(0) += folder.len();
    }
    let is_plain = |folder: &str| !folder.contains(|c: char| c.is_control() || c == ']');
    gains
        .into_iter()
        .filter(|(folder, _)| is_plain(folder))
        .max_by_key(|&(folder, gain)| (gain, folder))
        .map_or(project, |(folder, _)| folder.into())
}

pub fn names_a_file(call: &Call) -> bool {
    matches!(call.action, Action::Read { .. } | Action::Write | Action::Edit)
}

/// Which lines a read showed, unless it showed all. The size of its result would pass for the file's.
fn part_read(first: usize, result: Option<&Message>) -> String {
    match result.and_then(|result| result.file_lines.as_ref()).map_or(usize::MAX, |lines| *lines.end()) {
        usize::MAX if first == 1 => String::new(),
        usize::MAX => format!(" from line {first}"),
        last => format!(" lines {first}-{last}"),
    }
}

pub struct Writer<'a> {
    pub scope: &'a Scope<'a>,
    pub folder: &'a str,
    pub visible: &'a mut Visible,
    pub is_terse: bool,
}

impl Writer<'_> {
    pub fn lines(&mut self, step: &Step) -> String {
        let messages = &self.scope.session.transcript.messages;
        let (message, mut lines) = (&messages[step.message], Vec::new());
        let reference = Ref::Step(message.step);
        if !message.text.trim().is_empty() {
            let room = if self.scope.reach >= Reach::Bare { TERSE_BYTES } else { usize::MAX };
            lines.push(format!("{reference} said: {}", quote::passage(&message.text, room)));
            self.visible.add(&lines[0]);
        }
        for call in &step.calls {
            let result = call.result.map(|result| &messages[result]);
            let line = format!("{reference} {}", self.call(call, result));
            self.visible.add(&line);
            lines.push(line + &result.map_or(" → no result".into(), |result| self.outcome(call, result)));
        }
        lines.join("\n")
    }

    /// Bytes for a command, or for another tool's arguments.
    fn room(&self) -> usize {
        if self.is_terse { TERSE_BYTES } else { CALL_BYTES }
    }

    fn call(&mut self, call: &Call, result: Option<&Message>) -> String {
        if !names_a_file(call) {
            // The lines after the first may be a here-document with the credentials themselves.
            let command =
                call.command().map(|command| match command.split_once('\n').filter(|_| call.output.has_credentials) {
                    Some((first, _)) => format!("{} {MARK}", quote::passage(first, self.room())),
                    None if command.len() <= SHORT_COMMAND && !self.is_terse => quote::passage(command, usize::MAX),
                    None => quote::passage(command, self.room()),
                });
            return format!("{} {}", call.tool, command.unwrap_or_else(|| self.arguments(call))).trim_end().to_owned();
        }
        let path = self.scope.session.transcript.files.absolute(call.touches[0].file);
        // A file that was changed is often wanted again, so the path that the model typed stands whole once.
        let is_whole = call.changes_files() && call.argument("path") == Some(&path) && self.visible.add_path(&path);
        let shown = path.strip_prefix(self.folder).filter(|_| !is_whole).unwrap_or(&path);
        let head = format!("{} {}", call.tool, quote::passage(shown, CALL_BYTES));
        let quotes = result.is_some_and(|result| !result.failed) && !self.is_terse && !call.output.has_credentials;
        let written = call.written().unwrap_or_default();
        let detail = match call.action {
            Action::Read { first_line } => return head + &part_read(first_line, result),
            Action::Write => gist::of_write(call, &written, quotes),
            _ => gist::of_edit(call, quotes),
        };
        let line = if detail.is_empty() { head } else { format!("{head}, {detail}") };
        if !quotes {
            return line;
        }
        self.visible.add(&line);
        line + &self.names(&quote::lines(&written), Some(call.output.language), call.tokens)
    }

    /// Another tool's arguments, as far as they fit. Long ones do not crowd out the short ones after them.
    fn arguments(&self, call: &Call) -> String {
        let (mut shown, mut last_parent) = (String::new(), None);
        for (name, value) in flatten(&call.arguments) {
            shown += if shown.is_empty() { "" } else { "; " };
            if shown.len() > self.room() + self.room() / 2 {
                return shown + MARK;
            }
            let room = self.room().checked_sub(shown.len()).map(|room| room.max(TERSE_BYTES));
            let room = room.or((value.len() <= SHORT_ARGUMENT).then_some(SHORT_ARGUMENT));
            let label = format!("{}: ", crate::text::one_line(&name, 60));
            let is_secret = secrets::assignment_in(&label).is_some() || (call.output.has_credentials && name != "path");
            // The fields of one object name it once: `edits[0].path: a.ts; .line: 3`.
            let parent = label.rfind('.').map(|dot| label[..dot].to_owned());
            let repeated = parent.as_ref().filter(|_| parent == last_parent).map_or(0, String::len);
            last_parent = parent;
            shown.extend([
                label[repeated..].into(),
                room.filter(|_| !is_secret).map_or(MARK.into(), |room| quote::passage(&value, room)),
            ]);
        }
        shown
    }

    fn outcome(&mut self, call: &Call, result: &Message) -> String {
        let reference = result.reference.map(|reference| reference.to_string()).unwrap_or_default();
        let is_short = result.tokens <= SHORT_RESULT && result.images == 0;
        if matches!(call.action, Action::Write | Action::Edit) && !result.failed && result.lines <= 1 {
            return String::new();
        }
        let failed = if result.failed { "failed, " } else { "" };
        let size = format!(" → {failed}{}, {reference}", stub::size(result));
        if call.output.has_credentials || (self.is_terse && !result.failed) {
            return size;
        } else if is_short && !self.is_terse {
            let whole = quote::passage(&result.text, usize::MAX);
            self.visible.add(&whole);
            return if result.failed || whole.is_empty() || whole.contains(MARK) {
                format!("{size}: {whole}")
            } else {
                format!(" → {whole}")
            };
        }
        let lines = quote::lines(&result.text);
        if self.is_terse {
            return size + &excerpt::inline(excerpt::best(excerpt::cause(&lines), 1), &lines);
        }
        let key_lines = |picks| excerpt::inline(excerpt::best(picks, KEY_LINES), &lines);
        let quoted = match call.output {
            _ if result.failed => key_lines(excerpt::cause(&lines)),
            output if output.lists_files => {
                // The names in a mere listing are its files, so those get the room of both.
                let shares = if output.is_only_files { 1 } else { 2 };
                match excerpt::files(&lines, shares * names_budget(result.tokens), |path| self.visible.add(path)) {
                    Some(files) if !output.is_only_files => return format!("{size}. {files}"),
                    files => files.map(|files| format!(". {files}")).unwrap_or_default(),
                }
            }
            output if output.is_only_files || call.action == Action::Recall => String::new(),
            _ => key_lines(excerpt::key_lines(&lines, self.visible)),
        };
        self.visible.add(&quoted);
        size + &quoted + &self.names(&lines, call.output.is_only_files.then_some(call.output.language), result.tokens)
    }

    fn names(
        &mut self,
        lines: &[quote::Line],
        code: Option<Option<crate::text::language::Language>>,
        original: u32,
    ) -> String {
        let names = self.visible.rescue(lines, code, names_budget(original));
        if names.is_empty() { names } else { format!("\n  {}{names}", stub::NAMES_TITLE) }
    }
}
