//! How long content is held: until keeping it costs more than the expected price of fetching it again.
//!
//! The chance that the next step needs something again is about `weight × √(tokens / 1000) × unique share / idle steps`.
//! `docs/benchmarks.md` says how that was fitted.

use super::{RECENT_STEPS, Reach, Scope, curator};
use crate::model::transcript::{Action, Call, File, Message, Purpose};

/// A fetch costs another request, and writing the content again. It also takes the user's time, and a model may guess
/// instead of fetching. That is priced as so many more tokens read and written.
const DETOUR_READ: f64 = 85_000.0;
const DETOUR_WRITTEN: f64 = 9_000.0;
/// Sweeps are rarer where they cost more: about this many steps apart for each read that rewriting a token costs.
const SWEEP_SPACING: f64 = 1.5;
/// Nothing ordinary is held for more steps than this, however small it is.
const LONGEST: f64 = 60.0;
/// The working set is the files that the model has changed or come back to. A sweep that cuts holds short leaves it for
/// this many steps after each touch.
const WORKING_SET: f64 = 12.0;
/// The holds are for this `minRangeTurns`, and scale with it.
const USUAL_SETTING: f64 = 6.0;
/// How the chance changes once a later copy of the whole file has come, and once the work is finished.
const REPLACED: f64 = 0.3;
const FINISHED: f64 = 0.5;
/// A model follows a plan or a spec without quoting it, which no replay can see.
const BRIEF: f64 = 4.0;

/// Why a sweep is being considered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Motive {
    /// The user or a ceiling wants a smaller view, so nothing ordinary is held for longer than `minRangeTurns`.
    Wanted,
    /// It may lower the bill.
    Saving,
}

fn weight(call: &Call) -> f64 {
    match call.action {
        _ if call.changes_files() => 0.18,
        // A recall or a script may bring files too.
        Action::Recall | Action::Other if !call.touches.is_empty() => 0.15,
        _ if call.output.is_only_files => 0.15,
        _ if call.shows_files() || call.output.lists_files => 0.08,
        _ => 0.04,
    }
}

impl Scope<'_> {
    /// The step from which a call and its result count as out of use.
    pub fn idle_from(&self, call: &Call, message: &Message) -> usize {
        let transcript = &self.session.transcript;
        let file = call.files().map(|file| &transcript.files.all[file]).max_by_key(|file| file.last_step);
        let is_replaced = file.and_then(|file| file.last_whole).is_some_and(|step| step > message.step);
        let current = file.filter(|_| !is_replaced);
        let (last_touch, least) =
            current.map_or((message.step, 0), |file| (file.last_step, self.least_after_touch(file)));
        if self.reach > Reach::Idle {
            // Only a lack of room takes the working set.
            return if self.motive == Motive::Saving && least > 0 { last_touch.saturating_add(least) } else { 0 };
        } else if curator::shields(self, message) {
            return usize::MAX;
        }
        let bulk = call.result.filter(|_| message.tokens > call.tokens);
        let used = transcript.use_of(bulk.unwrap_or(transcript.steps[message.step].message));
        let last_uses = [used.of_line, used.of_name, last_touch];
        let last_use = last_uses.into_iter().fold(0, usize::max);
        let idle = last_uses.map(|step| (self.now() - step).max(1) as f64).iter().product::<f64>().cbrt();

        let guides_work = message.purpose == Purpose::Brief && last_touch >= transcript.finished && !is_replaced;
        let standing = match last_use < transcript.finished {
            _ if is_replaced => REPLACED,
            _ if guides_work => BRIEF,
            true => FINISHED,
            false => 1.0,
        };
        let longest = match self.motive {
            _ if guides_work => LONGEST * BRIEF,
            Motive::Wanted => USUAL_SETTING,
            Motive::Saving => LONGEST,
        };
        let steps = self.break_even(weight(call) * standing * used.unique_share(), message.tokens + call.tokens);
        let from = (self.now() as f64 + steps.min(longest) * self.patience() - idle).round() as usize;

        let youngest = message.step.saturating_add(self.config.background_indexing.min_range_turns);
        // What is fetched time after time is held for longer than it was away, which ends any loop of removing and
        // fetching.
        let away = message.refetched_after.filter(|_| call.shows_files() && message.earlier_copies > 1).unwrap_or(0);
        from.max(youngest).max(last_use).max(last_touch.saturating_add(least.max(2 * away)))
    }

    /// The steps for which a file's content stays after it was last touched, whatever that costs.
    fn least_after_touch(&self, file: &File) -> usize {
        let cuts_holds = self.motive == Motive::Wanted || self.reach > Reach::Idle;
        if cuts_holds && (file.revisited || file.last_change.is_some()) {
            (WORKING_SET * self.patience()) as usize
        } else if file.last_change == Some(file.last_step) {
            // Edits come in bursts.
            RECENT_STEPS + 1
        } else {
            0
        }
    }

    /// By how much the user has lengthened or shortened all holds.
    pub(super) fn patience(&self) -> f64 {
        self.config.background_indexing.min_range_turns as f64 / USUAL_SETTING
    }

    /// The idle steps after which it is cheaper to remove `tokens` than to keep them until the sweep after this one.
    ///
    /// Prices are in reads of one token. Keeping costs a rewrite, and rent until then. Over those steps the chance of a
    /// need adds up to its first step's × idle × ln(1 + steps / idle).
    fn break_even(&self, weight: f64, tokens: u32) -> f64 {
        let (tokens, write) = (f64::from(tokens.max(1)), self.prices.write / self.prices.read);
        let rewrite = (write - 1.0).max(0.0);
        let steps = 1.0 + SWEEP_SPACING * rewrite;
        let fetch = f64::from(self.size) + DETOUR_READ + (tokens + DETOUR_WRITTEN) * write;
        steps / (tokens * (rewrite + steps) / (weight * (tokens / 1000.0).sqrt() * fetch)).exp_m1()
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
