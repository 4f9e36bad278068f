//! The working set: what the model has lately edited, read again or recalled, and is likely to need next.

use super::{Reach, Scope};
use crate::{
    transcript::{Call, Message},
    tune,
};

impl Scope<'_> {
    /// The step from which a call and its result count as out of use.
    pub fn idle_from(&self, call: &Call, message: &Message) -> usize {
        if self.reach > Reach::Idle {
            return 0;
        }
        if super::curator::shields(self, message) {
            return usize::MAX;
        }
        let idle = self.config.background_indexing.min_range_turns;
        let held = (idle as f64 * tune!("HELD", 2.5)) as usize;
        // Content that the model came back to is held for longer than it was away, which ends any loop of
        // removing and fetching again.
        let hold = |gap: usize| held.max((gap as f64 * tune!("GAP", 1.5)).min(tune!("GAPMAX", 1000.0)) as usize);
        let own = message.used_at.saturating_add(message.refetched_after.map_or(idle, hold));
        let files = call.files.iter().map(|&file| &self.session.transcript.files.all[file]);
        let in_use = files.filter_map(|file| {
            let gap = file.longest_gap.or(file.last_change.filter(|_| tune!("WROTE", 1.0) > 0.0).map(|_| 0))?;
            Some(file.last_step.saturating_add(hold(gap)))
        });
        in_use.fold(own, usize::max)
    }
}
