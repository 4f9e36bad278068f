//! How long content is held: the chance that the model needs it again, against the rent on it.
//!
//! The working set is what the model has changed, or come back to. It is held longer than the rest.

use super::{RECENT_STEPS, Reach, Scope};
use crate::model::transcript::{Call, Message, Purpose};

/// The working set is held this many times as long.
const WORKING_SET: f64 = 2.0;
/// Fetching a file again takes a whole request however small it is, which costs about as much as this many tokens.
const REFETCH_TOKENS: f64 = 500.0;
/// The smallest content is held this many times as long as the largest.
const MOST_PATIENCE: f64 = 3.0;

impl Scope<'_> {
    /// The step from which a call and its result count as out of use.
    pub fn idle_from(&self, call: &Call, message: &Message) -> usize {
        if self.reach > Reach::Idle {
            return 0;
        }
        // A model follows a plan or a spec without touching it again.
        let guides_work = message.purpose == Purpose::Brief && message.step >= self.session.transcript.finished;
        if guides_work || super::curator::shields(self, message) {
            return usize::MAX;
        }
        let idle = self.config.background_indexing.min_range_turns as f64;
        let held = idle * WORKING_SET;
        // An edit needs a file's exact text. For other output, the names in its stub mostly do.
        let refetch = if call.shows_files() || call.changes_files() { REFETCH_TOKENS } else { 0.0 };
        let patience = MOST_PATIENCE.min(1.0 + refetch / f64::from(message.tokens + call.tokens));
        let until = |step: usize, steps: f64| step.saturating_add((steps * patience) as usize);

        let files = call.files().map(|file| &self.session.transcript.files.all[file]);
        let last_use =
            files.filter(|file| file.revisited || file.last_change.is_some()).map(|file| file.last_step).max();
        match (last_use, message.refetched_after.filter(|_| call.shows_files())) {
            (None, None) => until(message.step, idle),
            (step, gap) => {
                // What is fetched time after time is held for longer than it was away, which ends any loop of
                // removing and fetching.
                let away = gap.filter(|_| message.earlier_copies > 1).unwrap_or(0);
                let step = step.unwrap_or(message.step);
                until(step, held).max(step + 2 * away)
            }
        }
    }

    /// The first of the latest steps. A step spent on fetching something again does not push others out of them.
    pub(super) fn first_recent_step(&self) -> usize {
        let transcript = &self.session.transcript;
        let fetches_again = |call: &Call| {
            let rereads = || call.shows_files() && call.files().any(|file| transcript.files.all[file].revisited);
            call.result.is_some_and(|index| transcript.messages[index].refetched_after.is_some()) || rereads()
        };
        let latest = transcript.steps.iter().enumerate().rev().take(2 * RECENT_STEPS);
        let mut advances = latest.filter(|(_, step)| step.calls.is_empty() || !step.calls.iter().all(fetches_again));
        advances.nth(RECENT_STEPS - 1).map_or(self.now().saturating_sub(2 * RECENT_STEPS), |(number, _)| number)
    }
}
