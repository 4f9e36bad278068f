//! The provider's part: it counts each request, keeps a cache, and writes the bill.

use super::Run;
use crate::{
    model::{
        bare_pi,
        entry::{Entry, Kind, Usage},
        session::{Caching, Session},
        view::{Content, Shown},
    },
    policy::planner::Cache,
    report::replay::{outcome::Tally, script::Facts},
};

/// The view up to and with one message: its estimated tokens of text, and what the provider counts beyond those.
#[derive(Clone, Copy, Default)]
pub(super) struct Total {
    text: u32,
    error: f64,
}

impl Run<'_> {
    /// Lets the time pass until the next request, with Pi's refreshes of the cache.
    pub(super) fn pause(&mut self, until: f64, facts: &Facts, is_away: bool) {
        let (start, tokens) = (self.now, self.last_prompt_tokens());
        let warming = bare_pi::warming(&facts.route, tokens, until - start, is_away).filter(|_| facts.may_warm);
        for refresh in
            warming.iter().flat_map(|warming| (1..=warming.refreshes).map(|count| f64::from(count) * warming.every_ms))
        {
            self.now = start + refresh;
            self.tally.dollars += tokens * facts.route.prices(tokens as u32).read;
            self.add(Entry { kind: Kind::Usage, label: "cache_warm".into(), ..Entry::default() }, 0.0);
        }
        self.now = self.now.max(until);
        self.missed = warming.map_or(facts.missed, |warming| f64::from(!warming.bridges));
    }

    /// A detour has filled the cache, if there is one.
    pub(super) fn note_cache_filled(&mut self) {
        let is_seen = self.session().cache_facts().caching(&self.session().route) == Caching::Reported;
        self.missed = f64::from(!is_seen && self.missed == 1.0);
    }

    /// A tool joins the list at the start of the request. A cache of any prefix keeps the tools before it.
    pub(super) fn note_new_tool_list(&mut self) {
        let Session { transcript, route, .. } = self.session();
        let tools = transcript.system.iter().filter(|((is_tool, _), _)| *is_tool && !route.caches_at_breakpoints());
        let kept = self.script.calibration.tokens_of(Content::text(tools.map(|(_, tokens)| tokens).sum()));
        self.missed = self.missed.max(1.0 - kept / self.last_prompt_tokens().max(1.0));
    }

    /// Bills the request that the view now is, and completes the reply's usage.
    pub(super) fn bill(&mut self, reply: Usage) -> Usage {
        self.add_up_errors();
        let session = self.pruner.session();
        let prompt = self.tokens_before(session.transcript.messages.len());
        let is_same_model = session.meter.calls.last().is_some_and(|call| call.route.is_same_model(&session.route));
        let kept = self.tokens_before(Cache::if_alive(session, true).end()).min(self.last_prompt_tokens());
        let cached = if is_same_model { kept * (1.0 - self.missed) } else { 0.0 };
        let prices = session.route.prices(prompt as u32);
        let cost = prices.of_prompt(prompt, cached) + f64::from(reply.output) * prices.output;
        self.tally = self.tally + Tally { dollars: cost, sent: prompt as u64, ..Tally::default() };
        Usage { input: (prompt - cached).round() as u32, cache_read: cached.round() as u32, cost, ..reply }
    }

    fn last_prompt_tokens(&self) -> f64 {
        self.session().meter.calls.last().map_or(0.0, |call| call.usage.prompt().into())
    }

    /// Brings `totals` up to date, from the first message that the view has changed at.
    fn add_up_errors(&mut self) {
        let session = self.pruner.session();
        let text_before = |index: usize| session.view.sum_before(index).view.text;
        while self.totals.last().is_some_and(|last| last.text != text_before(self.totals.len())) {
            self.totals.pop();
        }
        for index in self.totals.len()..self.errors.len() {
            let (before, text) = (self.totals.last().copied().unwrap_or_default(), text_before(index + 1));
            // A log is other text than the step that it stands for.
            let own =
                if matches!(session.shown(index), Shown::Folded(_)) { 0 } else { text.saturating_sub(before.text) };
            self.totals.push(Total { text, error: before.error + self.errors[index] * f64::from(own) });
        }
    }

    /// What the provider counts for the request up to this message.
    fn tokens_before(&self, end: usize) -> f64 {
        let (Session { transcript, view, .. }, script) = (self.session(), self.script);
        // The script's system prompt has the guidelines of every tool, and Pi leaves out those of a hidden one.
        let left_out: u32 = transcript.shelf.hidden().map(|(tool, _)| tool.guidelines).fold(0, u32::saturating_add);
        let fixed = Content::text(transcript.system_tokens().saturating_sub(left_out));
        let errors = end.checked_sub(1).map_or(0.0, |last| self.totals[last].error);
        (script.calibration.tokens_of(view.sum_before(end).view + fixed) + errors + script.unrecorded.min(0.0)).max(0.0)
    }
}
