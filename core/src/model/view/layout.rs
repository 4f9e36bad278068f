//! Where the lines of each folded step go.
//!
//! A *stretch* is a series of steps with tool calls and nothing else between them. The lines of its folded steps form
//! logs, and each log rides on the last result of a step that is shown, its *carrier*. A log therefore adds no
//! message, and fits any provider's order of roles.

use std::ops::Range;

use super::View;
use crate::model::{route::Route, transcript::Transcript};

/// A step of up to this many tokens, results included, is cheap enough to be shown just to carry a log.
const SMALL_STEP: u32 = 200;

/// How a step appears in the view.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stand {
    #[default]
    Shown,
    /// In the log that this step carries.
    Logged { carrier: usize },
    /// In a user-role note that takes the place of this step, because no step of the stretch is shown.
    Noted { head: usize },
}

impl View {
    pub fn stand(&self, step: usize) -> Stand {
        self.stands.get(step).copied().unwrap_or_default()
    }

    /// Whether a step can be part of a stretch. What another extension changes or drops is no safe place for a log.
    fn can_join(&self, transcript: &Transcript, step: usize) -> bool {
        let step = &transcript.steps[step];
        !self.logs_have_ended
            && step.message >= self.first_shown(transcript)
            && step.results().next().is_some()
            && step.messages().all(|index| self.shapes[index].withheld.is_none() && !self.shapes[index].lost_log)
    }

    /// Whether a step is in the same stretch as the one before it.
    pub fn continues_stretch(&self, transcript: &Transcript, step: usize) -> bool {
        let Some(before) = step.checked_sub(1) else { return false };
        let between = &transcript.messages[transcript.steps[before].message + 1..transcript.steps[step].message];
        between.iter().all(|message| message.call.is_some() || message.reference.is_none())
            && self.can_join(transcript, before)
            && self.can_join(transcript, step)
    }

    pub(super) fn lay_out(&mut self, transcript: &Transcript, route: &Route) {
        self.stands = vec![Stand::Shown; transcript.steps.len()];
        let mut rest = self.shown_steps(transcript);
        while !rest.is_empty() {
            let end = rest.clone().skip(1).find(|&step| !self.continues_stretch(transcript, step)).unwrap_or(rest.end);
            self.lay_out_stretch(transcript, route, rest.start..end);
            rest.start = end;
        }
    }

    fn lay_out_stretch(&mut self, transcript: &Transcript, route: &Route, stretch: Range<usize>) {
        let is_folded = |step: usize| self.shapes[transcript.steps[step].message].applied.is_some();
        let size = |step: &usize| {
            transcript.steps[*step].messages().map(|index| transcript.messages[index].tokens).sum::<u32>()
        };
        // If every step is folded, the smallest is shown after all, unless a note is both possible and much cheaper.
        let smallest =
            || stretch.clone().min_by_key(size).filter(|step| size(step) <= SMALL_STEP || !route.accepts_notes());
        let Some(mut carrier) = stretch.clone().find(|&step| !is_folded(step)).or_else(smallest) else {
            return self.stands[stretch.clone()].fill(Stand::Noted { head: stretch.start });
        };
        for step in stretch {
            if is_folded(step) && step != carrier {
                self.stands[step] = Stand::Logged { carrier };
            } else {
                carrier = step;
            }
        }
    }

    /// The steps before and after `carrier` whose lines are in its log.
    pub(super) fn carried_by(&self, carrier: usize) -> (Range<usize>, Range<usize>) {
        let is_carried = |step: &usize| self.stand(*step) == Stand::Logged { carrier };
        let (before, after) =
            ((0..carrier).rev().take_while(is_carried).count(), (carrier + 1..).take_while(is_carried).count());
        (carrier - before..carrier, carrier + 1..carrier + 1 + after)
    }

    /// The first message of the request that may differ when this step is folded or unfolded.
    pub fn refolding_starts_at(&self, transcript: &Transcript, step: usize) -> usize {
        if !self.continues_stretch(transcript, step) {
            return transcript.steps[step].message;
        }
        let is_folded = |step: usize| self.shapes[transcript.steps[step].message].applied.is_some();
        let before = match self.stand(step - 1) {
            Stand::Noted { head } => return transcript.steps[head].message,
            Stand::Logged { carrier } => carrier,
            Stand::Shown => step - 1,
        };
        // Where nothing before the step is shown by right, the choice of a carrier is made anew.
        if before >= step || is_folded(before) {
            return transcript.steps[self.carried_by(before).0.start].message;
        }
        transcript.steps[before].last_result().unwrap_or(transcript.steps[step].message)
    }
}
