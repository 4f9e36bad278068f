//! The user's restores, remembered so that each can be undone.

use super::{Decision, Shape, View};
use crate::model::transcript::Transcript;

/// One `/removed restore`.
#[derive(Clone, Debug)]
pub struct Restore {
    /// The messages that it changed, in order, each with the shape that it had before.
    before: Vec<(usize, Shape)>,
}

#[derive(Clone, Debug, Default)]
pub struct Restores {
    /// Those that have not been undone, oldest first.
    made: Vec<Restore>,
    /// How many steps there were at the last restore, undo or pin.
    last_step: Option<usize>,
}

impl Restores {
    /// The messages that an undo would change, of those that Pi still puts into requests.
    pub fn latest<'a>(&'a self, transcript: &'a Transcript) -> impl Iterator<Item = usize> + 'a {
        let changed = self.made.last().into_iter().flat_map(|restore| &restore.before);
        changed.map(|(index, _)| *index).filter(|&index| transcript.is_live(index))
    }

    /// Whether the user has just been told what the next request will hold. No optional sweep may change it then.
    pub fn await_request(&self, transcript: &Transcript) -> bool {
        self.last_step == Some(transcript.steps.len())
    }
}

impl View {
    /// Must be called before the `decisions` of one record are applied.
    pub fn note_restores(&mut self, transcript: &Transcript, decisions: &[Decision]) {
        let mut changed = Vec::new();
        for decision in decisions {
            match decision {
                Decision::Restore { target } | Decision::RestoreThinking { target } => {
                    let Some(index) = transcript.index_of(target) else { continue };
                    let message = &transcript.messages[index];
                    changed.push(index);
                    // Restoring a result unfolds its step.
                    changed.extend(message.call.map(|_| transcript.steps[message.step].message));
                }
                Decision::UndoRestore | Decision::Pin { .. } => {}
                Decision::RestoreAll => self.restores.made.clear(),
                _ => continue,
            }
            self.restores.last_step = Some(transcript.steps.len());
        }
        changed.sort_unstable();
        changed.dedup();
        let before: Vec<_> = changed.into_iter().map(|index| (index, self.shapes[index].clone())).collect();
        self.restores.made.extend((!before.is_empty()).then_some(Restore { before }));
    }

    /// Removes again what the latest restore brought back, unless it has been pinned or withheld since.
    pub(super) fn undo_restore(&mut self, transcript: &Transcript) {
        for (index, before) in self.restores.made.pop().into_iter().flat_map(|restore| restore.before) {
            let is_held = |index: usize| self.pins.cover(transcript, index) || self.shapes[index].withheld.is_some();
            let step = transcript.step_of(&transcript.messages[index]);
            let stays = step.map_or_else(|| is_held(index), |step| step.messages().any(is_held));
            let shape = &mut self.shapes[index];
            (shape.restored, shape.thinking_restored) = (before.restored, before.thinking_restored);
            shape.thinking_omitted = shape.thinking_omitted.take().or(before.thinking_omitted);
            if !stays && shape.applied.is_none() {
                (shape.applied, shape.ended) = (before.applied, before.ended);
            }
        }
    }
}
