//! The ledger: what each model call cost, beside an estimate of what it would have cost bare Pi.
//!
//! Bare Pi is taken to make the same steps, apart from our detours, with the whole history, and to compact whenever
//! that fills the window. Its cost is the real one plus the price of the difference between the two requests, so the
//! estimate is only ever about that difference.

mod bill;
mod cache;
mod detours;

pub use bill::{Bill, BillItem};

use crate::model::{
    bare_pi::{PiCompaction, Summary},
    entry::Kind,
    session::{ModelCall, Session, Spending},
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
    /// With the summary that bare Pi would have had written before this step, if any.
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
    /// The first message that its last compaction kept, and the estimated tokens of that summary.
    from: usize,
    summary: u32,
    /// How much of its history is in the provider's cache.
    cached: f64,
    /// Estimated tokens of all detours so far, which its history would not hold.
    detours: u32,
}

#[derive(Debug, Default)]
pub struct Ledger {
    /// One for each step.
    pub lines: Vec<Line>,
    /// The lines before this one are final. The last one may still wait for its results.
    pub settled: usize,
    /// For each message, the estimated tokens of all before it: as bare Pi sends them, and as its summariser gets them.
    before: Vec<[f64; 2]>,
}

impl Ledger {
    /// Adds the lines of the steps that are new.
    pub fn advance(&mut self, session: &Session, compaction: PiCompaction) {
        let steps = &session.transcript.steps;
        self.lines.truncate(self.settled);
        for step in self.settled..steps.len() {
            self.measure(session, step);
            self.lines.push(self.line(session, step, compaction));
        }
        let waits = steps.last().is_some_and(|step| step.calls.iter().any(|call| call.result.is_none()));
        self.settled = steps.len() - usize::from(waits);
    }

    /// What bare Pi would have paid in place of this.
    pub fn bare_cost_of(&self, spending: &Spending) -> f64 {
        match (spending.kind.as_str(), self.lines[..spending.step].last().filter(|line| line.sent > 0)) {
            _ if spending.is_ours => 0.0,
            ("cache_warm", Some(line)) => spending.usage.cost * f64::from(line.bare_size) / f64::from(line.sent),
            _ => spending.usage.cost,
        }
    }

    fn measure(&mut self, session: &Session, step: usize) {
        let (Session { transcript, view, .. }, call) = (session, &session.meter.calls[step]);
        while self.before.len() <= transcript.steps[step].message {
            let Some((index, [raw, summary])) = self.before.len().checked_sub(1).map(|last| (last, self.before[last]))
            else {
                self.before.push([0.0; 2]);
                continue;
            };
            let message = &transcript.messages[index];
            let tokens = [call.weights.weigh(view.raw_content(transcript, &call.route, index)), message.summary_tokens];
            let [own, summarised] = if message.kind == Kind::Compaction { [0.0; 2] } else { tokens.map(f64::from) };
            self.before.push([raw + own, summary + summarised]);
        }
    }

    /// The estimated tokens of the detours that bare Pi's history would otherwise hold.
    fn detours_in(&self, session: &Session, bare: Bare) -> f64 {
        let first_step =
            session.transcript.messages.get(bare.from).map_or(0, |message| message.step).min(self.lines.len());
        f64::from(bare.detours - self.lines[..first_step].last().map_or(0, |line| line.after.detours))
    }

    /// By how many estimated tokens bare Pi's request would be larger than this one.
    fn excess(&self, session: &Session, call: &ModelCall, bare: Bare) -> f64 {
        let real_summary = call.compaction.map_or(0, |index| session.transcript.messages[index].tokens);
        let other_history = self.before[call.live_from][0] - self.before[bare.from][0];
        f64::from(call.size.raw) + f64::from(call.shelved) - f64::from(call.size.view)
            + other_history
            + f64::from(bare.summary)
            - f64::from(real_summary + call.overhead)
            - self.detours_in(session, bare)
    }

    fn line(&self, session: &Session, step: usize, compaction: PiCompaction) -> Line {
        let (transcript, call) = (&session.transcript, &session.meter.calls[step]);
        let reported = call.usage.prompt() > 0;
        let sent = if reported { f64::from(call.usage.prompt()) } else { f64::from(call.size.view) * call.scale };
        let size_of = |bare: Bare| (sent + self.excess(session, call, bare) * call.scale).max(0.0);
        let prices = |size: f64| Some(call.route.prices(size as u32)).filter(|_| reported).unwrap_or_default();

        let mut bare = self.lines.last().map_or_else(Bare::default, |line| line.after);
        let spending = &session.meter.spending[session.meter.spending.partition_point(|spent| spent.step < step)..];
        let is_shared = |spent: &Spending| spent.kind == "compaction" && !spent.is_ours;
        let shares_compaction = spending.iter().take_while(|spent| spent.step == step).any(is_shared);
        // After a compaction only the system prompt and the tools stay cached.
        let fixed = (f64::from(transcript.system_tokens()) + f64::from(call.shelved)) * call.scale;
        if shares_compaction {
            (bare.from, bare.summary) =
                (call.live_from, call.compaction.map_or(0, |index| transcript.messages[index].tokens));
            bare.cached = bare.cached.min(fixed);
        }
        let window = call.route.model.context_window;
        let is_full = compaction.threshold(window).is_some_and(|most| size_of(bare) > f64::from(most).max(sent));
        let mut summary_cost = 0.0;
        if let Some(cut) =
            is_full.then(|| compaction.cut(transcript, bare.from, transcript.steps[step].message)).flatten()
        {
            let summary = Summary::of(transcript, bare.from..cut, bare.summary);
            let summarised = self.before[cut][1] - self.before[bare.from][1] + f64::from(summary.previous);
            summary_cost = summary.cost(&prices(0.0), summarised * call.scale);
            bare = Bare { from: cut, summary: summary.tokens, cached: bare.cached.min(fixed), ..bare };
        }
        // With compaction off, bare Pi could not have gone on past the window.
        let bare_size = size_of(bare).min(if window > 0 { f64::from(window).max(sent) } else { f64::INFINITY });

        let cache::Outlook { hit_share, refresh_cost, rewrite_cost } =
            cache::without_us(session, step, bare.cached, shares_compaction);
        let cached = if step == 0 { f64::from(call.usage.cache_read) } else { bare.cached * hit_share }.min(bare_size);
        let difference =
            prices(bare_size).of_prompt(bare_size, cached) - prices(sent).of_prompt(sent, call.usage.cache_read.into());
        let rent = call.scale * if call.usage.cache_read > 0 { prices(sent).read } else { prices(sent).write };

        let (recalls, recalled_tokens) = detours::in_step(session, step, bare.from);
        let is_detour = recalls > 0 && recalls == transcript.steps[step].calls.len();
        let (overhead_cost, between_steps) = (f64::from(call.overhead) * rent, refresh_cost + summary_cost);
        Line {
            sent: sent as u32,
            bare_size: bare_size as u32,
            is_detour,
            recalls,
            bare_cost: between_steps + if is_detour { 0.0 } else { (call.usage.cost + difference).max(0.0) },
            rewrite_cost,
            recall_cost: if is_detour {
                call.usage.cost - rewrite_cost - overhead_cost
            } else {
                self.detours_in(session, bare) * rent
            },
            overhead_cost,
            after: Bare {
                cached: if is_detour { cached } else { bare_size },
                detours: bare.detours.saturating_add(recalled_tokens),
                ..bare
            },
        }
    }
}
