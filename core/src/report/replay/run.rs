//! One side of a replay: it plays the parts of Pi, of the provider, and of a model that fetches what it lacks.

use std::collections::BTreeMap;

use serde_json::json;

use super::{
    needs::{Holder, Need, Part, strings_of},
    script::{Facts, Script},
};
use crate::{
    model::{
        bare_pi::{self, SUMMARY_TOKENS},
        entry::{Entry, EntryCall, Kind, SystemPart, Usage},
        session::{HINT_SECTION, Session},
        transcript::RECALL_TOOL,
        view::{Content, Record, Shown},
    },
    policy::{
        Host, Pruner, Settings,
        compaction::{CompactionOutcome, CompactionReason, Occasion},
        planner::Cache,
    },
    text::tokens,
};

/// A model gives up on a fact after fetching it this often, and writes this many tokens for each call that does so.
const MOST_FETCHES: usize = 2;
const FETCH_OUTPUT_TOKENS: u32 = 80;
/// About the size of the recall tool's definition.
const RECALL_TOOL_TOKENS: usize = 130;

/// What one side spent on one model.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, ts_rs::TS)]
#[ts(rename = "Spent")]
pub struct Tally {
    pub dollars: f64,
    /// Prompt tokens, summaries included.
    pub sent: u64,
    pub steps: u32,
    pub compactions: u32,
    /// Steps that first had to fetch something again.
    pub fetches: u32,
}

impl std::ops::Add for Tally {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            dollars: self.dollars + other.dollars,
            sent: self.sent + other.sent,
            steps: self.steps + other.steps,
            compactions: self.compactions + other.compactions,
            fetches: self.fetches + other.fetches,
        }
    }
}

#[derive(Debug, Default)]
pub struct Outcome {
    /// What each step cost, with all that was spent since the one before.
    pub steps: Vec<(String, Tally)>,
    pub sweeps: usize,
}

impl Outcome {
    /// The steps from `first` on.
    pub fn by_model(&self, first: usize) -> BTreeMap<&str, Tally> {
        let mut models: BTreeMap<&str, Tally> = BTreeMap::new();
        for (model, tally) in self.steps.iter().skip(first) {
            let total = models.entry(model).or_default();
            *total = *total + *tally;
        }
        models
    }
}

pub struct Run<'a> {
    script: &'a Script,
    pruner: Pruner,
    /// For each entry of the script that has been played, its message.
    messages: Vec<Option<usize>>,
    /// The messages that the script does not have: fetches and summaries.
    added: Vec<usize>,
    ids: usize,
    now: f64,
    /// What has been spent since the last step.
    tally: Tally,
    last_prompt_tokens: f64,
}

impl<'a> Run<'a> {
    pub fn new(script: &'a Script, settings: &Settings) -> Self {
        let pruner = Pruner::new(Session::new(&script.cwd, ""), settings.clone());
        let mut run = Self {
            script,
            pruner,
            messages: Vec::new(),
            added: Vec::new(),
            ids: 0,
            now: 0.0,
            tally: Tally::default(),
            last_prompt_tokens: 0.0,
        };
        let mut parts = Vec::new();
        // An older session does not hold its system prompt and tools, only their size.
        let filler = |tokens: usize| " word".repeat(tokens);
        parts.push(SystemPart {
            name: "unrecorded".into(),
            is_tool: false,
            text: filler((script.unrecorded / script.calibration.scale()) as usize),
        });
        if settings.is_active() {
            let hint = run.pruner.hint(&[RECALL_TOOL.into()]).unwrap_or_default();
            parts.push(SystemPart { name: HINT_SECTION.into(), is_tool: false, text: hint });
            parts.push(SystemPart { name: RECALL_TOOL.into(), is_tool: true, text: filler(RECALL_TOOL_TOKENS) });
        }
        run.add(Entry { kind: Kind::System, parts, ..Entry::default() });
        run
    }

    fn session(&self) -> &Session {
        self.pruner.session()
    }

    /// Adds an entry of the run's own.
    fn add(&mut self, entry: Entry) {
        self.ids += 1;
        self.added.extend(
            matches!(entry.kind, Kind::Result | Kind::Compaction)
                .then_some(self.pruner.session().transcript.messages.len()),
        );
        self.ingest(Entry { id: format!("replay-{}", self.ids), at: self.now, ..entry });
    }

    fn ingest(&mut self, entry: Entry) {
        let model = (entry.kind == Kind::Assistant).then(|| self.pruner.settings().host.model.clone());
        self.pruner.ingest([entry], &|_| model.clone());
    }

    fn store(&mut self, record: Option<Record>) {
        record
            .into_iter()
            .for_each(|record| self.add(Entry { kind: Kind::Record, data: json!(record), ..Entry::default() }));
    }

    pub fn play(mut self, stopped: &dyn Fn() -> bool) -> Option<Outcome> {
        let mut outcome = Outcome::default();
        for (entry, needs) in self.script.entries.iter().zip(&self.script.needs) {
            if let Some(facts) = self.script.facts.get(&entry.id).filter(|_| entry.kind == Kind::Assistant) {
                if stopped() {
                    return None;
                }
                self.step(entry, facts, needs);
                outcome.steps.push((entry.author.id.clone(), Tally { steps: 1, ..std::mem::take(&mut self.tally) }));
            } else {
                if entry.kind == Kind::Compaction {
                    self.pay_for_summary(self.session().transcript.message_from(&entry.target));
                }
                self.ingest(entry.clone());
            }
            self.messages.push(self.session().transcript.index_of(&entry.id));
        }
        Some(Outcome { sweeps: self.session().sweeps.len(), ..outcome })
    }

    fn step(&mut self, reply: &Entry, facts: &Facts, needs: &[Need]) {
        if self.pruner.settings().host.model != facts.route.model {
            self.pruner.set_host(Host { model: facts.route.model.clone(), ..self.pruner.settings().host.clone() });
        }
        let mut missed = self.wait(reply.at, facts);
        for attempt in 0..=MOST_FETCHES {
            self.compact_if_due();
            let (ids, now) = (&mut self.ids, self.now);
            let store = |record| {
                *ids += 1;
                Ok::<_, ()>(vec![Entry {
                    kind: Kind::Record,
                    id: format!("replay-{ids}"),
                    at: now,
                    data: json!(record),
                    ..Entry::default()
                }])
            };
            self.pruner.prepare(now, &[], store).ok();
            let fetches = if attempt < MOST_FETCHES { self.fetches_for(needs) } else { Vec::new() };
            if fetches.is_empty() {
                break;
            }
            self.tally.fetches = 1;
            let usage =
                self.bill(missed, Usage { output: FETCH_OUTPUT_TOKENS * fetches.len() as u32, ..Usage::default() });
            let (calls, results): (Vec<_>, Vec<_>) = fetches.into_iter().unzip();
            self.add(Entry { kind: Kind::Assistant, calls, usage, author: reply.author.clone(), ..Entry::default() });
            results.into_iter().for_each(|result| self.add(result));
            // The fetch has filled the cache, if there is one.
            missed = f64::from(
                self.session().cache_facts().caching(&self.session().route) != crate::model::session::Caching::Reported
                    && missed == 1.0,
            );
        }
        let said = || {
            tokens::estimate(&reply.text)
                + reply.calls.iter().map(|call| tokens::estimate(&call.arguments.to_string())).sum::<u32>()
        };
        let output = if reply.usage.output > 0 { reply.usage.output } else { said() };
        let usage = self.bill(missed, Usage { output, reasoning: reply.usage.reasoning, ..Usage::default() });
        self.ingest(Entry { usage, at: self.now, ..reply.clone() });
    }

    /// Lets the time pass until the next request, with Pi's refreshes of the cache. Gives the share of it that is lost.
    fn wait(&mut self, until: f64, facts: &Facts) -> f64 {
        let (start, tokens) = (self.now, self.last_prompt_tokens);
        let away = self.session().transcript.last_prompt > self.session().transcript.sent();
        let warming = bare_pi::warming(&facts.route, tokens, until - start, away).filter(|_| facts.may_warm);
        for refresh in
            warming.iter().flat_map(|warming| (1..=warming.refreshes).map(|count| f64::from(count) * warming.every_ms))
        {
            self.now = start + refresh;
            self.tally.dollars += tokens * facts.route.prices(tokens as u32).read;
            self.add(Entry { kind: Kind::Usage, label: "cache_warm".into(), ..Entry::default() });
        }
        self.now = self.now.max(until);
        warming.map_or(facts.missed, |warming| f64::from(!warming.bridges))
    }

    /// Bills the request that the view now is, and completes the reply's usage.
    fn bill(&mut self, missed: f64, reply: Usage) -> Usage {
        let (session, count) = (self.pruner.session(), |content| self.script.calibration.tokens_of(content));
        let prompt = count(session.view.content(&session.transcript));
        let is_same_model = session.meter.calls.last().is_some_and(|call| call.route.is_same_model(&session.route));
        let kept = session.view.sum_before(Cache::if_alive(session, true).end()).view
            + Content::text(session.transcript.system_tokens());
        let cached = if is_same_model { count(kept) * (1.0 - missed) } else { 0.0 };
        let prices = session.route.prices(prompt as u32);
        let cost = prices.of_prompt(prompt, cached) + f64::from(reply.output) * prices.output;
        self.tally = self.tally + Tally { dollars: cost, sent: prompt as u64, ..Tally::default() };
        self.last_prompt_tokens = prompt;
        Usage { input: (prompt - cached) as u32, cache_read: cached as u32, cost, ..reply }
    }

    /// A compaction of ours, or else Pi's own at its threshold, unless we cancel that.
    fn compact_if_due(&mut self) {
        let occasion = Occasion::StepEnd { completed: true, is_taken: false, continues: false, has_queue: true };
        if let Some(plan) = self.pruner.compaction_due(&occasion, &|| true, self.now, self.now) {
            self.pruner.compaction_ended(&CompactionOutcome::Written { summary: "written".into() }, self.now);
            return self.compact(plan.first_kept, plan.summary);
        }
        let (session, settings) = (self.pruner.session(), self.pruner.settings().host.compaction);
        let is_full =
            settings.threshold(session.route.model.context_window).is_some_and(|most| session.view_tokens() > most);
        let transcript = &session.transcript;
        let Some(cut) =
            is_full.then(|| settings.cut(transcript, transcript.live_from, transcript.messages.len())).flatten()
        else {
            return;
        };
        let first_kept = transcript.messages[cut].id.clone();
        let advice = self.pruner.advise_compaction(CompactionReason::Threshold, &first_kept);
        if !advice.cancel {
            self.store(advice.record);
            self.compact(first_kept, advice.plan.and_then(|plan| plan.summary));
        }
    }

    fn compact(&mut self, first_kept: String, own_summary: Option<String>) {
        let cut = self.session().transcript.message_from(&first_kept);
        self.tally.compactions += 1;
        let text = own_summary.unwrap_or_else(|| {
            self.pay_for_summary(cut);
            // What a model would write is not known. Pi's lists of files are.
            let files = self.session().transcript.files.all.iter().map(|file| file.path.as_str());
            std::iter::once(" word".repeat(SUMMARY_TOKENS as usize).as_str())
                .chain(files)
                .collect::<Vec<_>>()
                .join("\n")
        });
        self.add(Entry { kind: Kind::Compaction, text, target: first_kept, is_ours: true, ..Entry::default() });
    }

    fn pay_for_summary(&mut self, cut: Option<usize>) {
        let (session, transcript) = (self.pruner.session(), &self.pruner.session().transcript);
        let older = transcript.live_from..cut.unwrap_or(transcript.messages.len());
        let summarised =
            older.map(|index| f64::from(session.tokens_of(index).min(transcript.messages[index].summary_tokens)));
        let tokens = summarised.sum::<f64>() * self.script.calibration.scale();
        self.tally = self.tally
            + Tally {
                dollars: bare_pi::summary_cost(&session.route.prices(0), tokens),
                sent: tokens as u64,
                ..Tally::default()
            };
    }

    fn is_visible(&self, need: &Need) -> bool {
        let (session, transcript) = (self.session(), &self.session().transcript);
        let is_whole = |holder: &Holder| {
            self.messages[holder.entry].is_some_and(|index| match holder.part {
                Part::Thinking => session.view.thinking_tokens(transcript, &session.route, index) > 0,
                _ => matches!(session.shown(index), Shown::Whole),
            })
        };
        // Whatever a stub or a log quotes stands in its own original, so only the holders need be looked at.
        let quotes = |index: usize| match session.shown(index) {
            Shown::Replaced(applied) => applied.removal.text.contains(&need.fact),
            _ => session.view.fold_over(transcript, index).is_some_and(|fold| fold.removal.text.contains(&need.fact)),
        };
        let was_added = |&index: &usize| {
            let appended = session.view.shapes[index].appended.as_deref().unwrap_or_default();
            match session.shown(index) {
                Shown::Whole => transcript.messages[index].text.contains(&need.fact) || appended.contains(&need.fact),
                _ => quotes(index),
            }
        };
        let system =
            || self.script.entries.iter().flat_map(|entry| &entry.parts).any(|part| part.text.contains(&need.fact));
        need.holders.iter().any(is_whole)
            || need.holders.iter().filter_map(|holder| self.messages[holder.entry]).any(quotes)
            || self.added.iter().rev().any(was_added)
            || system()
    }

    /// The calls that bring back what a step needs and the view lacks, each with its result.
    fn fetches_for(&self, needs: &[Need]) -> Vec<(EntryCall, Entry)> {
        let mut fetches: Vec<(EntryCall, Entry)> = Vec::new();
        for need in needs {
            if self.is_visible(need) || fetches.iter().any(|(_, result)| result.text.contains(&need.fact)) {
                continue;
            }
            let (entries, id) = (&self.script.entries, format!("fetch-{}", fetches.len()));
            let source = &entries[need.source.entry];
            let (call, text) = if let Part::Call(call) = need.source.part {
                let arguments = &source.calls[call].arguments;
                (
                    Some(EntryCall {
                        id: String::new(),
                        name: "read".into(),
                        arguments: json!({ "path": arguments.get("path") }),
                    }),
                    strings_of(arguments),
                )
            } else {
                let reply = entries[..need.source.entry].iter().rfind(|entry| entry.kind == Kind::Assistant);
                (
                    reply.and_then(|reply| reply.calls.iter().find(|call| call.id == source.target)).cloned(),
                    source.text.clone(),
                )
            };
            let call = EntryCall { id: id.clone(), ..call.unwrap_or_default() };
            let result = Entry { kind: Kind::Result, text, label: call.name.clone(), target: id, ..Entry::default() };
            fetches.push((call, result));
        }
        fetches
    }
}
