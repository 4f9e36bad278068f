//! How long content is held: until the rent on it is more than the expected price of fetching it again.
//!
//! The chance that the next step needs something again is about `weight × √(tokens / 1000) / age`. The weights come
//! from replays of public sessions: `docs/benchmarks.md` has the method.

use super::{RECENT_STEPS, Reach, Scope, curator};
use crate::model::transcript::{Action, Call, Message, Purpose};

/// A fetch is priced as this many tokens read from the cache, on top of writing the content again. That is several
/// times what its request costs, because it takes the user's time, and a model may guess instead of fetching.
const DETOUR: f64 = 140_000.0;
/// Nothing is held for more steps than this, however small it is.
const LONGEST: f64 = 60.0;
/// The working set is the files that the model has changed or come back to. It stays for this many steps after each use.
const WORKING_SET: f64 = 12.0;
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
    /// The user or a ceiling wants a smaller view, so nothing ordinary is held for longer than `minRangeTurns`.
    Wanted,
    /// It may lower the bill. The next request will find its start in the cache, or else nothing.
    Saving { is_cold: bool },
}

fn weight(call: &Call) -> f64 {
    match call.action {
        Action::Write => 0.3,
        // A recall or a script may bring files too.
        Action::Recall | Action::Other if !call.touches.is_empty() => 0.13,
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
        let steps = self.break_even(weight(call), message.tokens + call.tokens) * standing;
        let is_cheap_to_drop = self.motive == Motive::Saving { is_cold: true } && self.prices.write > self.prices.read;
        let steps = match self.motive {
            _ if guides_work => steps,
            _ if is_cheap_to_drop => steps * WHEN_COLD,
            Motive::Wanted => steps.min(USUAL_SETTING),
            Motive::Saving { .. } => steps,
        };
        let least = if is_working_set && !is_replaced && !is_cheap_to_drop { WORKING_SET } else { 0.0 };
        let scale = self.config.background_indexing.min_range_turns as f64 / USUAL_SETTING;
        let hold = steps * scale;
        // What is fetched time after time is held for longer than it was away, which ends any loop of removing and
        // fetching.
        let away = message.refetched_after.filter(|_| call.shows_files() && message.earlier_copies > 1).unwrap_or(0);
        let renewed = (((steps * RENEWED).max(least) * scale) as usize).max(2 * away);
        message.step.saturating_add(hold as usize).max(last_use.saturating_add(renewed))
    }

    /// The age at which a step's rent on `tokens` equals the expected price of fetching them.
    fn break_even(&self, weight: f64, tokens: u32) -> f64 {
        let tokens = f64::from(tokens.max(1));
        let fetch = DETOUR + tokens * self.prices.write / self.prices.read;
        (weight * (tokens / 1000.0).sqrt() * fetch / tokens).min(LONGEST)
    }

    /// The first of the latest steps. A step that only fetches something again counts as part of the step that it serves.
    pub(super) fn first_recent_step(&self) -> usize {
        let transcript = &self.session.transcript;
        let fetches_again = |call: &Call| {
            let rereads = || call.shows_files() && call.files().any(|file| transcript.files.all[file].revisited);
            call.result.is_some_and(|index| transcript.messages[index].refetched_after.is_some()) || rereads()
        };
        let only_fetches = |step: &usize| {
            let calls = &transcript.steps[*step].calls;
            !calls.is_empty() && calls.iter().all(fetches_again)
        };
        let oldest = self.now().saturating_sub(2 * RECENT_STEPS);
        let first = (oldest..self.now()).rev().filter(|step| !only_fetches(step)).nth(RECENT_STEPS - 1);
        first.map_or(oldest, |first| first - (0..first).rev().take(2).take_while(only_fetches).count())
    }
}
