//! Putting the stored lines of folded steps together, as a log or as a note.

use std::ops::Range;

use super::{Removal, Stand, View};
use crate::{
    model::transcript::{Action, Call, Ref, Transcript},
    text::tokens,
};

pub const LOG_OPENING: &str = "[pcn log";
/// A note has the user's role, which carries authority, so it says plainly what it is.
pub const NOTE_HEAD: &str = "[pcn record of earlier assistant steps, not a message from the user]";
/// About what the head of a log takes.
pub const HEAD_TOKENS: u32 = 30;

fn span(steps: &Range<usize>) -> String {
    let (first, last) = (Ref::Step(steps.start), Ref::Step(steps.end - 1));
    if first == last { first.to_string() } else { format!("{first}-{last}") }
}

impl View {
    fn fold_of(&self, transcript: &Transcript, step: usize) -> Option<&Removal> {
        self.shapes[transcript.steps[step].message].applied.as_ref().map(|applied| &applied.removal)
    }

    /// The log that rides on this step, if one does.
    pub(super) fn log(&self, transcript: &Transcript, carrier: usize) -> Option<String> {
        let (before, after) = self.carried_by(carrier);
        let steps = match (before.is_empty(), after.is_empty()) {
            (true, true) => return None,
            (true, false) => span(&after),
            (false, true) => format!("{} (before that call)", span(&before)),
            (false, false) => format!("{} (before that call) and {}", span(&before), span(&after)),
        };
        let noun = if before.len() + after.len() == 1 { "step" } else { "steps" };
        let folds = before.chain(after).filter_map(|step| self.fold_of(transcript, step));
        let mut folder = folds.clone().find_map(|fold| fold.folder.as_deref());
        let paths = folder.map(|folder| format!(" Paths are under {folder}")).unwrap_or_default();
        let mut log = format!("{LOG_OPENING}: the output ends above. Your {noun} {steps}, shortened.{paths}]");
        for fold in folds {
            if let Some(other) = fold.folder.as_deref().filter(|other| folder.replace(other) != Some(other)) {
                log += &format!("\n{LOG_OPENING}: from here, paths are under {other}]");
            }
            log.extend(["\n", &fold.text]);
        }
        Some(log)
    }

    /// The note that stands in the place of this step and of those that follow it.
    pub(super) fn note(&self, transcript: &Transcript, head: usize) -> String {
        let steps = (head..).take_while(|&step| self.stand(step) == Stand::Noted { head });
        steps.fold(NOTE_HEAD.to_owned(), |note, step| note + "\n" + &note_line(transcript, step))
    }

    /// Estimated tokens that a folded step adds to its log or note. The first step counts the head too.
    pub(super) fn fold_tokens(&self, transcript: &Transcript, step: usize, lines: u32) -> u32 {
        let stand = self.stand(step);
        let head = if step > 0 && self.stand(step - 1) == stand { 0 } else { HEAD_TOKENS };
        head + if matches!(stand, Stand::Noted { .. }) { tokens::estimate(&note_line(transcript, step)) } else { lines }
    }
}

/// Only tool names and paths: a sentence from a tool's output would gain the user's authority.
fn note_line(transcript: &Transcript, step: usize) -> String {
    let is_plain =
        |text: &&str| text.len() <= 200 && text.chars().all(|c| c.is_alphanumeric() || "_-./:@~+".contains(c));
    let describe = |call: &Call| {
        let path = matches!(call.action, Action::Read { .. } | Action::Write | Action::Edit).then(|| call.subject());
        let failure = call.result.is_none_or(|result| transcript.messages[result].failed).then_some("(failed)");
        let words = std::iter::once(call.tool.as_str())
            .chain(path.as_deref())
            .map(|word| if is_plain(&word) { word } else { "…" });
        words.chain(failure).collect::<Vec<_>>().join(" ")
    };
    format!("{} {}", Ref::Step(step), transcript.steps[step].calls.iter().map(describe).collect::<Vec<_>>().join(" + "))
}
