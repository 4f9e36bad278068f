//! "Can the model see this file?": one answer for each file, from all the copies of it in the conversation.

use std::{cmp::Reverse, fmt};

use serde::Serialize;
use ts_rs::TS;

use super::{
    Instructions,
    copies::{self, Extent, FileCopy},
    drift::{self, Drift, Modified},
};
use crate::{
    model::{session::Session, transcript::Operation, view::Shown},
    policy::recall::OnDisk,
};

/// How much of a file the next request holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
pub enum Sight {
    Whole,
    #[serde(rename = "In part")]
    Part,
    Outline,
    #[serde(rename = "Not at all")]
    Nothing,
}

impl fmt::Display for Sight {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(out)
    }
}

/// When a file was last touched: in the newest 30% of the messages, the middle, or the oldest 30%.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
pub enum Status {
    Active,
    Stale,
    Legacy,
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct MappedFile {
    pub path: String,
    pub sight: Sight,
    /// Where the answer comes from, such as `lines 1-200, in r3`. It quotes nothing of the conversation.
    pub note: String,
    /// What all its copies and stubs take up in the view.
    pub tokens: u32,
    /// A message that holds several files does not say where one ends, so they share its size equally.
    pub is_share_guessed: bool,
    #[ts(type = r#""Read" | "Write" | "Edit""#)]
    pub operation: String,
    pub status: Status,
}

/// The heaviest first, in estimated tokens.
pub fn of(session: &Session, instructions: &[Instructions], modified: Modified) -> Vec<MappedFile> {
    let mut by_path = copies::by_path(session);
    let mut files = Vec::new();
    for file in instructions {
        let copies = by_path.remove(&file.path).unwrap_or_default();
        let row = row(session, file.path.clone(), &copies, judge_instructions(session, file, &copies, modified));
        files.push(MappedFile { status: Status::Active, tokens: row.tokens + file.tokens, ..row });
    }
    files.extend(by_path.into_iter().map(|(path, copies)| {
        let answer = judge_against_disk(session, &path, &copies, modified);
        row(session, path, &copies, answer)
    }));
    files.sort_by(|a, b| (Reverse(a.tokens), &a.path).cmp(&(Reverse(b.tokens), &b.path)));
    files
}

/// How much of a file the model sees, and the note that says where.
type Answer = (Sight, String);

fn row(session: &Session, path: String, copies: &[FileCopy], (sight, note): Answer) -> MappedFile {
    let transcript = &session.transcript;
    let live = transcript.messages.len() - transcript.live_from;
    let status = match 10 * copies.last().map_or(0, |last| (last.done_at + 1).saturating_sub(transcript.live_from)) {
        tenths if tenths > 7 * live => Status::Active,
        tenths if tenths > 3 * live => Status::Stale,
        _ => Status::Legacy,
    };
    MappedFile {
        path,
        sight,
        note,
        tokens: copies.iter().map(|copy| copy.tokens).sum(),
        is_share_guessed: copies.iter().any(|copy| copy.is_share),
        operation: format!("{:?}", copies.last().map_or(Operation::Read, |last| last.operation)),
        status,
    }
}

fn judge_instructions(session: &Session, file: &Instructions, copies: &[FileCopy], modified: Modified) -> Answer {
    let is_changed = match modified(&session.transcript.files.rooted(&file.path), 0.0) {
        OnDisk::Text(now) => now.trim() != file.text.trim(),
        _ => copies.iter().any(|copy| copy.operation != Operation::Read),
    };
    if !is_changed {
        return (Sight::Whole, "in the system prompt".into());
    }
    match judge_against_disk(session, &file.path, copies, modified) {
        whole @ (Sight::Whole, _) => whole,
        _ => (Sight::Part, "only as it was before a change, in the system prompt".into()),
    }
}

/// A whole copy is no longer whole once the file has changed on disk.
fn judge_against_disk(session: &Session, path: &str, copies: &[FileCopy], modified: Modified) -> Answer {
    let (sight, note) = judge(session, copies);
    match (sight == Sight::Whole).then(|| drift::of(session, path, copies, modified)).flatten() {
        Some(Drift::Differs) => (Sight::Part, format!("changed on disk since its copy ({note})")),
        Some(Drift::Newer) => (Sight::Part, format!("a guess: saved on disk since its copy ({note})")),
        Some(Drift::Missing) => (sight, format!("not on disk now; {note}")),
        None => (sight, note),
    }
}

/// The answer that the conversation alone gives.
fn judge(session: &Session, copies: &[FileCopy]) -> Answer {
    let transcript = &session.transcript;
    let name =
        |copy: &FileCopy| transcript.messages[copy.message].reference.map(|one| one.to_string()).unwrap_or_default();
    let noted = |sight, copy: &FileCopy, what: &str| {
        let doubt = copy.doubt.map_or(String::new(), |why| format!(" (a guess: {why})"));
        (sight, format!("{what} {}{doubt}", name(copy)))
    };
    // Copies from before a write, or before an edit that the model no longer sees, show another text than the file's.
    let outdates = |copy: &FileCopy| copy.operation != Operation::Read && copy.extent != Extent::Change;
    let (old, current) = copies.split_at(copies.iter().rposition(outdates).unwrap_or(0));
    // The latest copy that fits, and a sure one before a guess.
    let latest = |among: &'_ [FileCopy], fits: fn(&Extent) -> bool| {
        let fitting = among.iter().enumerate().filter(|(_, copy)| fits(&copy.extent));
        fitting.max_by_key(|(_, copy)| copy.doubt.is_none()).map(|(at, _)| at)
    };
    let last_edit = current.iter().rposition(|copy| copy.extent == Extent::Change);

    if let Some(at) = latest(current, |extent| *extent == Extent::Whole) {
        return noted(
            Sight::Whole,
            &current[at],
            if last_edit > Some(at) { "with its later edits, from" } else { "in" },
        );
    }
    // An edit moves the lines after it, so only pages that were read between the same two edits add up.
    if let Some(last) = current.split(|copy| copy.extent == Extent::Change).rev().find_map(last_of_all_pages) {
        return noted(Sight::Whole, last, "in pages, the last in");
    }
    let has_text = |extent: &Extent| matches!(extent, Extent::Whole | Extent::Lines(_) | Extent::Part);
    if let Some(copy) = latest(current, has_text).map(|at| &current[at]) {
        let pieces = current.iter().filter(|copy| has_text(&copy.extent)).count();
        return match &copy.extent {
            _ if pieces > 1 => noted(Sight::Part, copy, &format!("{pieces} pieces, the last in")),
            Extent::Lines(lines) if *lines.end() == usize::MAX => {
                noted(Sight::Part, copy, &format!("from line {} on, in", lines.start()))
            }
            Extent::Lines(lines) => noted(Sight::Part, copy, &format!("lines {}-{}, in", lines.start(), lines.end())),
            _ => noted(Sight::Part, copy, "some of it, in"),
        };
    }
    if let Some(at) = latest(old, has_text) {
        return noted(Sight::Part, &old[at], "only as it was before a change, in");
    }
    if let Some(at) = last_edit {
        return noted(Sight::Part, &current[at], "only the lines of an edit, in");
    }
    if let Some(at) = latest(copies, |extent| *extent == Extent::Outline) {
        return noted(Sight::Outline, &copies[at], "an outline or a few lines, in the stub or log of");
    }
    let Some(last) = copies.last() else { return (Sight::Nothing, String::new()) };
    let fate = match session.shown(last.message) {
        _ if !transcript.is_live(last.message) => "compacted; it was in",
        Shown::Whole => "changed by the command in",
        _ => "removed; it was in",
    };
    noted(Sight::Nothing, last, fate)
}

/// The last of these copies, if their lines together are the whole file.
fn last_of_all_pages(copies: &[FileCopy]) -> Option<&FileCopy> {
    let page = |copy| match copy {
        &FileCopy { extent: Extent::Lines(ref lines), .. } => Some((*lines.start(), *lines.end(), copy)),
        _ => None,
    };
    let mut pages: Vec<_> = copies.iter().filter_map(page).collect();
    let last = pages.last()?.2;
    pages.sort_by_key(|(start, ..)| *start);
    let reach =
        pages.iter().fold(0, |reach: usize, &(start, end, _)| if start - 1 <= reach { reach.max(end) } else { reach });
    (reach == usize::MAX).then_some(last)
}
