//! The ledger: what each model call cost, beside an estimate of what it would have cost bare Pi.
//!
//! Bare Pi's cost is the real one plus the price of the difference between the two requests, so the estimate is
//! only ever about that difference.

mod bill;
mod cache;

pub use bill::{Bill, BillItem};

use crate::model::{
    route::Prices,
    session::{Session, Spending},
    transcript::{Action, Call},
    view::Form,
};

/// One step. Money is in US dollars, and tokens are the provider's.
#[derive(Clone, Copy, Debug, Default)]
pub struct Line {
    pub sent: u32,
    /// The size of bare Pi's request at this point.
    pub bare_size: u32,
    /// The step only fetched what we had removed, so bare Pi would not have made it.
    pub is_detour: bool,
    /// How many of its calls did that.
    pub recalls: usize,
    pub bare_cost: f64,
    /// What we added to the cost.
    pub rewrite_cost: f64,
    pub recall_cost: f64,
    pub overhead_cost: f64,
    after: Bare,
}

/// Where bare Pi would stand after a step.
#[derive(Clone, Copy, Debug, Default)]
struct Bare {
    /// How much of its history is in the provider's cache.
    cached: f64,
    /// Estimated tokens of recalls, which its history would not hold.
    detours: u32,
}

#[derive(Debug, Default)]
pub struct Ledger {
    /// One for each step.
    pub lines: Vec<Line>,
    /// The lines before this one are final. The last one may still wait for its results.
    pub settled: usize,
}

impl Ledger {
    /// Adds the lines of the steps that are new. `reserve` is Pi's `reserveTokens`.
    pub fn advance(&mut self, session: &Session, reserve: u32) {
        let steps = &session.transcript.steps;
        self.lines.truncate(self.settled);
        for step in self.settled..steps.len() {
            let before = self.lines.last().map_or_else(Bare::default, |line| line.after);
            self.lines.push(line(session, step, before, reserve));
        }
        let waits = steps.last().is_some_and(|step| step.calls.iter().any(|call| call.result.is_none()));
        self.settled = steps.len() - usize::from(waits);
    }

    /// What bare Pi would have paid in place of this.
    pub fn bare_cost_of(&self, spending: &Spending) -> f64 {
        let last = self.lines[..spending.step].last().filter(|line| line.sent > 0);
        match (spending.kind.as_str(), last) {
            ("curator", _) => 0.0,
            ("cache_warm", Some(line)) => spending.usage.cost * f64::from(line.bare_size) / f64::from(line.sent),
            _ => spending.usage.cost,
        }
    }
}

fn line(session: &Session, step: usize, before: Bare, reserve: u32) -> Line {
    let call = &session.meter.calls[step];
    let scaled = |estimate: u32| f64::from(estimate) * call.scale;
    let reported = call.usage.prompt() > 0;
    let sent = if reported { f64::from(call.usage.prompt()) } else { scaled(call.size.view) };
    let detours = if call.after_compaction { 0 } else { before.detours };
    let overhead = scaled(session.overhead(step));
    let history = (sent + scaled(call.size.raw) - scaled(call.size.view) - scaled(detours) - overhead).max(0.0);
    // Past this size bare Pi would have compacted.
    let window = call.route.model.context_window;
    let most = if window > 0 { f64::from(window.saturating_sub(reserve)).max(sent) } else { f64::INFINITY };
    let bare_size = history.min(most);

    let cache::Outlook { hit_share, refresh_cost, rewrite_cost } =
        cache::without_us(session, step, before.cached.min(most));
    let cached = before.cached.min(history) * hit_share;
    let bare_read = if step == 0 {
        f64::from(call.usage.cache_read).min(bare_size)
    } else {
        (bare_size - (history - cached)).max(0.0)
    };
    let priced = reported && call.route.has_prices();
    let prices = |size: f64| if priced { call.route.prices(size as u32) } else { Prices { read: 0.0, write: 0.0 } };
    let price = |size: f64, read: f64| read * prices(size).read + (size - read) * prices(size).write;
    let difference = price(bare_size, bare_read) - price(sent, f64::from(call.usage.cache_read));
    let rent = if call.usage.cache_read > 0 { prices(sent).read } else { prices(sent).write };

    let (recalls, recalled_tokens) = recalls_in(session, step);
    let is_detour = recalls > 0 && recalls == session.transcript.steps[step].calls.len();
    let detours_after = detours.saturating_add(recalled_tokens);
    let line = Line {
        sent: sent as u32,
        bare_size: bare_size as u32,
        is_detour,
        recalls,
        bare_cost: (call.usage.cost + difference + refresh_cost).max(0.0),
        rewrite_cost,
        recall_cost: scaled(detours) * rent,
        overhead_cost: overhead * rent,
        after: Bare { cached: history, detours: detours_after },
    };
    if !is_detour {
        return line;
    }
    let recall_cost = call.usage.cost - rewrite_cost - line.overhead_cost;
    Line { bare_cost: refresh_cost, recall_cost, after: Bare { cached, detours: detours_after }, ..line }
}

/// How many calls of a step fetch what we had removed, and the estimated tokens that they add to the history.
fn recalls_in(session: &Session, step: usize) -> (usize, u32) {
    let transcript = &session.transcript;
    let recalls = transcript.steps[step].calls.iter().filter(|call| fetches_removed(session, step, call));
    let tokens = |call: &Call| call.tokens + call.result.map_or(0, |index| transcript.messages[index].tokens);
    recalls.fold((0, 0), |(count, sum), call| (count + 1, sum.saturating_add(tokens(call))))
}

/// A recall, or a call whose very result the model had been given before and no longer had.
fn fetches_removed(session: &Session, step: usize, call: &Call) -> bool {
    let Session { transcript, view, meter, .. } = session;
    let repeats_removed = || {
        let result = &transcript.messages[call.result?];
        let earlier = &transcript.steps[step.checked_sub(result.refetched_after?)?];
        let copy = earlier.results().find(|&index| transcript.messages[index].fingerprint == result.fingerprint)?;
        let applied = view.shapes[copy].applied.as_ref()?;
        Some(applied.removal.form == Form::Stub && applied.at <= meter.calls[step].at)
    };
    call.action == Action::Recall || repeats_removed().unwrap_or(false)
}
