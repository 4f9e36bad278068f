//! Finds every place where the conversation holds some of a file, and how much of each place the model is still sent.

use std::ops::RangeInclusive;

use ahash::AHashMap;

use crate::{
    model::{
        entry::Kind,
        session::Session,
        transcript::{Action, Call, Message, Operation, Ref, stops_short},
        view::{Form, Pinned, Shown, Stand},
    },
    text::{lists, quote, shell},
};

/// What shells print beside the path of a file that they could not read.
const READ_ERRORS: [&str; 4] = ["No such file", "Is a directory", "Permission denied", "annot find path"];

/// How much of a file one message gives the model.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Extent {
    Whole,
    /// The range ends at `usize::MAX` if it reaches the end of the file.
    Lines(RangeInclusive<usize>),
    /// Some of it, not known by line.
    Part,
    /// The text of an edit, with which the model can bring an earlier copy up to date.
    Change,
    Outline,
    Nothing,
}

/// One read, write or edit of a file.
#[derive(Clone, Debug)]
pub struct FileCopy {
    /// The message that holds the text: a result, or for a write or an edit the step with its arguments.
    pub message: usize,
    /// The message at which the call was over.
    pub done_at: usize,
    pub operation: Operation,
    pub extent: Extent,
    /// Estimated tokens that it takes up in the view.
    pub tokens: u32,
    /// The message holds other files or output too, so `tokens` is only an equal share of it.
    pub is_share: bool,
    /// Why `extent` is a guess, if it is.
    pub doubt: Option<&'static str>,
}

/// For each path, its copies in the order of the conversation. A glob that a command printed counts as a path.
pub fn by_path(session: &Session) -> AHashMap<String, Vec<FileCopy>> {
    let mut finder = Finder { session, found: AHashMap::new(), globs: Vec::new() };
    for (index, message) in session.transcript.messages.iter().enumerate() {
        match (session.transcript.call_of(message), message.kind) {
            (Some(call), _) => finder.add_call(index, call),
            (None, Kind::Aside) => finder.add_user_command(index),
            (None, Kind::User) => finder.add_attachments(index),
            _ => {}
        }
    }
    finder.finish()
}

/// A file that one message touches.
struct Use {
    path: String,
    operation: Operation,
    is_whole: bool,
    is_glob: bool,
}

struct Finder<'a> {
    session: &'a Session,
    found: AHashMap<String, Vec<FileCopy>>,
    globs: Vec<(String, FileCopy)>,
}

impl Finder<'_> {
    fn add_call(&mut self, result: usize, call: &Call) {
        let transcript = &self.session.transcript;
        let message = &transcript.messages[result];
        // A tool that failed has neither shown nor changed its file. A command may have done both first.
        if message.failed && (call.action != Action::Shell || message.released) {
            return;
        }
        let touched = call.touches.iter().map(|touch| Use {
            path: transcript.files.all[touch.file].path.clone(),
            operation: touch.operation,
            is_whole: touch.is_whole,
            is_glob: false,
        });
        let with_glob = call.command().filter(|command| command.contains('*'));
        let globs = with_glob.map(|command| self.shell_uses(command, message)).unwrap_or_default();
        self.add(result, Some(call), touched.chain(globs.into_iter().filter(|one| one.is_glob)).collect());
    }

    /// The output of the user's `!` command is stored as `$ command`, with the output on the next lines.
    fn add_user_command(&mut self, index: usize) {
        let message = &self.session.transcript.messages[index];
        if let Some(command) = message.text.lines().next().and_then(|line| line.strip_prefix("$ ")) {
            self.add(index, None, self.shell_uses(command, message));
        }
    }

    /// `pi @notes.md` puts the file into the prompt.
    fn add_attachments(&mut self, index: usize) {
        let transcript = &self.session.transcript;
        let lines = transcript.messages[index].text.lines();
        let paths = lines.filter_map(|line| line.strip_prefix("<file name=\"")?.strip_suffix("\">"));
        let attached = |path| Use {
            path: transcript.files.normalise(path),
            operation: Operation::Read,
            is_whole: true,
            is_glob: false,
        };
        self.add(index, None, paths.map(attached).collect());
    }

    fn shell_uses(&self, command: &str, output: &Message) -> Vec<Use> {
        let analysis = shell::analyse(command);
        let is_cut = output.failed || stops_short(&output.text).is_some();
        let all = analysis.files.iter().map(|file| (file, false)).chain(analysis.globs.iter().map(|glob| (glob, true)));
        let one = |(file, is_glob): (&shell::FileUse, bool)| Use {
            path: self.session.transcript.files.normalise(&file.path),
            operation: file.operation,
            is_whole: file.is_whole && !is_cut,
            is_glob,
        };
        all.map(one).collect()
    }

    fn add(&mut self, index: usize, call: Option<&Call>, mut uses: Vec<Use>) {
        let Session { transcript, .. } = self.session;
        let message = &transcript.messages[index];
        let is_shell = call.map_or(message.kind == Kind::Aside, |call| call.action == Action::Shell);
        uses.retain(|one| !(is_shell && one.operation == Operation::Read && could_not_read(message, &one.path)));
        let step = call.map(|_| transcript.steps[message.step].message);
        let arguments = call.zip(step).filter(|(_, step)| matches!(self.session.shown(*step), Shown::Whole));
        let tokens = self.session.tokens_of(index) + arguments.map_or(0, |(call, _)| call.tokens);
        let is_share = uses.len() > 1 || call.is_some_and(|call| is_shell && !call.output.is_only_files);
        for one in &uses {
            let holder = step.filter(|_| one.operation != Operation::Read).unwrap_or(index);
            let doubt = [
                (self.session.view.shapes[holder].withheld.is_some(), "another extension changed or dropped it"),
                (message.failed, "the command failed"),
                (call.is_some_and(|call| !call.nested.is_empty()), "a script read or changed it"),
                (one.is_glob, "which files the pattern matched is not known"),
            ];
            let copy = FileCopy {
                message: holder,
                done_at: index,
                operation: one.operation,
                extent: self.still_sent(holder, call, held(message, call, one)),
                tokens: tokens / uses.len() as u32,
                is_share: is_share && tokens > 0,
                doubt: doubt.into_iter().find_map(|(applies, why)| applies.then_some(why)),
            };
            self.globs.extend(one.is_glob.then(|| (one.path.clone(), copy.clone())));
            self.found.entry(one.path.clone()).or_default().push(copy);
        }
    }

    /// What is left in the view of what a message `held`.
    fn still_sent(&self, index: usize, call: Option<&Call>, held: Extent) -> Extent {
        let Session { transcript, view, .. } = self.session;
        let at_most = |extent| if held == Extent::Nothing { Extent::Nothing } else { extent };
        let written = call.filter(|call| call.action == Action::Write).and_then(|call| call.argument("content"));
        match self.session.shown(index) {
            Shown::Whole if view.shapes[index].withheld.is_some() => at_most(Extent::Part),
            Shown::Whole => held,
            Shown::Replaced(cut) if cut.removal.form == Form::Cut => at_most(Extent::Part),
            // A stub is one line in brackets, followed by whatever it quotes.
            Shown::Replaced(stub) if stub.removal.text.lines().next().is_some_and(|head| head.ends_with(":]")) => {
                at_most(Extent::Outline)
            }
            Shown::Absent if view.is_hidden(transcript, index) => Extent::Nothing,
            Shown::Absent if self.log_quotes(index, "→", &transcript.messages[index].text) => held,
            Shown::Folded(_) if written.is_some_and(|text| self.log_quotes(index, ":", text)) => held,
            Shown::Folded(_) if call.is_some_and(|call| self.log_has_gist(index, call)) => at_most(Extent::Outline),
            Shown::Absent | Shown::Replaced(_) | Shown::Folded(_) => Extent::Nothing,
        }
    }

    /// The log that is sent for a message.
    fn log(&self, index: usize) -> Option<&str> {
        let Session { transcript, view, .. } = self.session;
        let is_logged = matches!(view.stand(transcript.messages[index].step), Stand::Logged { .. });
        view.fold_over(transcript, index).filter(|_| is_logged).map(|fold| &*fold.removal.text)
    }

    /// Whether a log quotes some of what a write or an edit put in, as in `s2 write src/a.ts, 90 lines: …`.
    fn log_has_gist(&self, index: usize, call: &Call) -> bool {
        let transcript = &self.session.transcript;
        let (Some(log), Action::Write | Action::Edit, [touch, ..]) = (self.log(index), call.action, &call.touches[..])
        else {
            return false;
        };
        let start = format!("{} {} ", Ref::Step(transcript.messages[index].step), call.tool);
        let path = transcript.files.absolute(touch.file);
        log.lines().filter_map(|line| line.strip_prefix(&start)?.split_once(": ")).any(|(head, _)| {
            head.rsplit_once(", ").is_some_and(|(shown, size)| path.ends_with(shown) && size.contains(" line"))
        })
    }

    /// Whether a log has all of `text` after `sign`, as it has a short result or file.
    fn log_quotes(&self, index: usize, sign: &str, text: &str) -> bool {
        self.log(index).filter(|log| (1..=log.len()).contains(&text.len())).is_some_and(|log| {
            let quoted = quote::passage(text, usize::MAX);
            !quoted.contains(quote::MARK) && log.contains(&format!("{sign} {quoted}"))
        })
    }

    /// Gives each known file that fits a printed glob a copy too, as a guess.
    fn finish(mut self) -> AHashMap<String, Vec<FileCopy>> {
        for (pattern, copy) in self.globs.iter().filter(|(_, copy)| copy.extent != Extent::Nothing) {
            let Ok(glob) = Pinned::glob(pattern) else { continue };
            for (_, copies) in self.found.iter_mut().filter(|(path, _)| !path.contains('*') && glob.is_match(path)) {
                let doubt = Some("its name fits a pattern that was printed");
                let at = copies.partition_point(|earlier| earlier.done_at <= copy.done_at);
                // A file that was first written later was probably not there yet.
                if at > 0 || copies[0].operation != Operation::Write {
                    copies.insert(at, FileCopy { tokens: 0, is_share: false, doubt, ..copy.clone() });
                }
            }
        }
        self.found
    }
}

/// How much of the file the message held before anything was removed.
fn held(message: &Message, call: Option<&Call>, one: &Use) -> Extent {
    let command = call.and_then(Call::command);
    // The text of `cat > a.md <<EOF` is in the command, and that of `make > a.log` is not.
    let spells_it_out = command.is_some_and(|command| {
        let first_line = command.lines().next().unwrap_or_default();
        first_line.contains("<<") && first_line.split_whitespace().any(|word| lists("cat tee", word))
    });
    match (one.operation, &message.file_lines) {
        _ if one.is_whole => Extent::Whole,
        (Operation::Read, Some(lines)) => Extent::Lines(lines.clone()),
        (Operation::Read, None) => Extent::Part,
        (Operation::Write, _) if spells_it_out => Extent::Whole,
        (Operation::Edit, _) if spells_it_out || call.is_some_and(|call| call.action == Action::Edit) => Extent::Change,
        _ => Extent::Nothing,
    }
}

fn could_not_read(output: &Message, path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    let complains = |line: &str| line.contains(name) && READ_ERRORS.iter().any(|error| line.contains(error));
    // A shell prints its complaints before or after the text of the files that it could read.
    let lines = || output.text.lines();
    lines().take(10).chain(lines().rev().take(10)).any(complains)
}
