//! How long content is held: until the rent on it is more than the expected price of fetching it again.
//!
//! The chance that the next step needs something again is about `weight × √(tokens / 1000) / age`. The weights come
//! from replays of public sessions: `docs/benchmarks.md` has the method.

use super::{RECENT_STEPS, Reach, Scope, curator};
use crate::model::transcript::{Action, Call, Message, Purpose};

/// A fetch is priced as this many tokens read from the cache, on top of writing the content again. That is several
/// times what its request costs, because it takes the user's time, and a model may guess instead of fetching.
const DETOUR: f64 = 170_000.0;
/// Nothing is held for more steps than this, however small it is.
const LONGEST: f64 = 60.0;
/// A sweep that is wanted holds nothing for longer than `minRangeTurns`, and the working set for this many times that.
const WORKING_SET: f64 = 4.0;
/// The holds are for this `minRangeTurns`, and scale with it.
const USUAL_SETTING: f64 = 6.0;
/// How the chance changes once a later copy of the whole file has come, and once the work is finished.
const REPLACED: f64 = 0.3;
const FINISHED: f64 = 0.55;
/// A model follows a plan or a spec without quoting it, which no replay can see.
const BRIEF: f64 = 4.0;
/// Each later use of a file holds its content for this share of the time again.
const RENEWED: f64 = 0.5;
/// On a cold cache what stays is paid for in full, so it is held for this share of the time.
const WHEN_COLD: f64 = 1.0 / 3.0;

/// Why a sweep is being considered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Motive {
    /// The user or a ceiling wants a smaller view.
    Wanted,
    /// It may lower the bill. The next request will find its start in the cache, or else nothing.
    Saving { is_cold: bool },
}

fn weight(call: &Call) -> f64 {
    match call.action {
        Action::Write => 0.3,
        _ if call.changes_files() || call.output.is_only_files => 0.13,
        _ if call.shows_files() || call.output.lists_files => 0.08,
        _ => 0.04,
    }
}

impl Scope<'_> {
    /// The step from which a call and its result count as out of use.
    pub fn idle_from(&self, call: &Call, message: &Message) -> usize {
        if self.reach > Reach::Idle {
            return 0;
        } else if curator::shields(self, message) {
            return usize::MAX;
        }
        let transcript = &self.session.transcript;
        let file = call.files().map(|file| &transcript.files.all[file]).max_by_key(|file| file.last_step);

        let is_replaced = file.and_then(|file| file.last_whole).is_some_and(|step| step > message.step);
        let last_use = file.filter(|_| !is_replaced).map_or(message.step, |file| file.last_step);
        let guides_work = message.purpose == Purpose::Brief && last_use >= transcript.finished && !is_replaced;
        let standing = match last_use < transcript.finished {
            _ if is_replaced => REPLACED,
            _ if guides_work => BRIEF,
            true => FINISHED,
            false => 1.0,
        };
        let is_working_set = file.is_some_and(|file| file.revisited || file.last_change.is_some());
        let steps = self.break_even(weight(call), message.tokens + call.tokens);
        let steps = match self.motive {
            _ if guides_work => steps,
            Motive::Wanted => steps.min(USUAL_SETTING * if is_working_set { WORKING_SET } else { 1.0 }),
            Motive::Saving { is_cold: true } if self.prices.write > self.prices.read => steps * WHEN_COLD,
            Motive::Saving { .. } => steps,
        };
        let hold = steps * standing * self.config.background_indexing.min_range_turns as f64 / USUAL_SETTING;
        // What is fetched time after time is held for longer than it was away, which ends any loop of removing and
        // fetching.
        let away = message.refetched_after.filter(|_| call.shows_files() && message.earlier_copies > 1).unwrap_or(0);
        let renewed = ((hold * RENEWED) as usize).max(2 * away);
        message.step.saturating_add(hold as usize).max(last_use.saturating_add(renewed))
    }

    /// The age at which a step's rent on `tokens` equals the expected price of fetching them.
    fn break_even(&self, weight: f64, tokens: u32) -> f64 {
        let tokens = f64::from(tokens.max(1));
        let fetch = DETOUR + tokens * self.prices.write / self.prices.read;
        (weight * (tokens / 1000.0).sqrt() * fetch / tokens).min(LONGEST)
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
