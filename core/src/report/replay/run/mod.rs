//! One side of a replay: the script's entries go through the engine, with all that would happen between them.

mod compaction;
mod fetches;
mod provider;
mod shelf;

use std::collections::BTreeSet;

use serde_json::json;

use super::{
    needs::Need,
    outcome::{Outcome, Tally},
    script::{Facts, Script},
};
use crate::{
    model::{
        entry::{Entry, EntryCall, Kind, SystemPart, Usage},
        session::{HINT_SECTION, Session},
        transcript::RECALL_TOOL,
        view::Record,
    },
    policy::{Host, Pruner, Settings},
    text::tokens::{self, filler},
};

/// A model gives up on a fact after fetching it this often.
const MOST_FETCHES: usize = 2;
/// What it writes for a call that the script does not have.
const DETOUR_OUTPUT_TOKENS: u32 = 80;
/// About the size of the recall tool's definition.
const RECALL_TOOL_TOKENS: u32 = 130;

/// A call that the script does not have.
struct Detour {
    call: EntryCall,
    result: String,
    /// As in `Script::errors`.
    error: f64,
}

pub struct Run<'a> {
    script: &'a Script,
    pruner: Pruner,
    /// For each entry of the script that has been played, its message.
    messages: Vec<Option<usize>>,
    /// The messages that the script does not have: detours and summaries.
    added: Vec<usize>,
    /// For each message, as in `Script::errors`.
    errors: Vec<f64>,
    totals: Vec<provider::Total>,
    /// The paths that Pi lists at the end of its summaries.
    listed_files: BTreeSet<String>,
    ids: usize,
    now: f64,
    /// The share of the cache that the next request finds gone.
    missed: f64,
    /// What has been spent since the last step.
    tally: Tally,
}

impl<'a> Run<'a> {
    pub fn new(script: &'a Script, settings: &Settings) -> Self {
        let mut run = Self {
            script,
            pruner: Pruner::new(Session::new(&script.cwd, ""), settings.clone()),
            messages: Vec::new(),
            added: Vec::new(),
            errors: Vec::new(),
            totals: Vec::new(),
            listed_files: BTreeSet::new(),
            ids: 0,
            now: 0.0,
            missed: 1.0,
            tally: Tally::default(),
        };
        // An older session does not hold its system prompt and tools, only their size.
        run.declare("unrecorded", false, filler((script.unrecorded / script.calibration.scale()) as u32));
        if !run.is_bare() {
            run.declare(HINT_SECTION, false, run.pruner.hint(&[RECALL_TOOL.into()]).unwrap_or_default());
            run.declare(RECALL_TOOL, true, filler(RECALL_TOOL_TOKENS));
        }
        run
    }

    pub fn play(mut self, stopped: &dyn Fn() -> bool) -> Option<Outcome> {
        let (script, mut outcome) = (self.script, Outcome::default());
        let mut replies = script.entries.iter().filter_map(|entry| Some((entry, script.facts_of(entry)?))).peekable();
        let (mut has_waited, mut last_at) = (false, 0.0);
        for (place, entry) in script.entries.iter().enumerate() {
            if stopped() {
                return None;
            }
            // A message that was typed while a step ran joins that run.
            let is_prompt = entry.kind == Kind::User && entry.at >= last_at;
            let is_reply = script.facts_of(entry).is_some();
            if let Some((reply, facts)) = replies.peek().filter(|_| !has_waited && (is_prompt || is_reply)) {
                self.wait_for(reply, facts, is_prompt.then_some(&entry.text));
                has_waited = true;
            }
            if is_reply {
                self.step(entry, &script.needs[place], script.errors[place]);
                outcome.steps.push((entry.author.id.clone(), Tally { steps: 1, ..std::mem::take(&mut self.tally) }));
                (has_waited, _) = (false, replies.next());
            } else {
                if entry.kind == Kind::Compaction {
                    self.pay_for_own_compaction(entry);
                }
                self.ingest(entry.clone(), script.errors[place]);
            }
            last_at = if entry.kind == Kind::Result {
                entry.at
            } else if is_reply {
                0.0
            } else {
                last_at
            };
            self.messages.push(self.session().transcript.index_of(&entry.id));
        }
        let Session { sweeps, transcript, .. } = self.session();
        Some(Outcome { sweeps: sweeps.len(), has_shelf: !transcript.shelf.tools.is_empty(), ..outcome })
    }

    /// All that happens between a step and the request for `reply`, or the `prompt` that leads to it.
    fn wait_for(&mut self, reply: &Entry, facts: &Facts, prompt: Option<&str>) {
        if prompt.is_some() {
            self.end_run();
        }
        if self.pruner.settings().host.model != facts.route.model {
            self.pruner.set_host(Host { model: facts.route.model.clone(), ..self.pruner.settings().host.clone() });
        }
        self.pause(reply.at, facts, prompt.is_some());
        match prompt {
            Some(text) => self.start_run(text),
            None => self.end_step(),
        }
    }

    fn step(&mut self, reply: &Entry, needs: &[Need], error: f64) {
        self.choose_shelf();
        self.prepare();
        self.load_tools_of(reply);
        for _ in 0..MOST_FETCHES {
            let fetches = self.fetches_for(needs);
            if fetches.is_empty() {
                break;
            }
            self.take_detour(reply, fetches);
            self.end_step();
            self.prepare();
        }
        let said = || {
            tokens::estimate(&reply.text)
                + reply.calls.iter().map(|call| tokens::estimate(&call.arguments.to_string())).sum::<u32>()
        };
        let output = if reply.usage.output > 0 { reply.usage.output } else { said() };
        let usage = self.bill(Usage { output, reasoning: reply.usage.reasoning, ..Usage::default() });
        self.ingest(Entry { usage, at: self.now, ..reply.clone() }, error);
    }

    /// A step that the model makes before it can write `reply`.
    fn take_detour(&mut self, reply: &Entry, detours: Vec<Detour>) {
        self.tally.fetches = 1;
        let usage = self.bill(Usage { output: DETOUR_OUTPUT_TOKENS * detours.len() as u32, ..Usage::default() });
        let numbered = |(number, detour): (usize, &Detour)| EntryCall { id: number.to_string(), ..detour.call.clone() };
        let calls = detours.iter().enumerate().map(numbered).collect();
        self.add(Entry { kind: Kind::Assistant, calls, usage, author: reply.author.clone(), ..Entry::default() }, 0.0);
        for (number, Detour { call, result, error }) in detours.into_iter().enumerate() {
            let (label, target) = (call.name, number.to_string());
            self.add(Entry { kind: Kind::Result, text: result, label, target, ..Entry::default() }, error);
        }
        self.note_cache_filled();
    }

    /// With pruning off the engine would still act now and then, which bare Pi does not.
    fn is_bare(&self) -> bool {
        !self.pruner.settings().is_active()
    }

    fn prepare(&mut self) {
        if self.is_bare() {
            return;
        }
        let (ids, at) = (&mut self.ids, self.now);
        let store = |record| Ok::<_, ()>(vec![Entry { id: next_id(ids), at, ..stored(&record) }]);
        self.pruner.prepare(at, &[], store).ok();
    }

    fn session(&self) -> &Session {
        self.pruner.session()
    }

    fn ingest(&mut self, entry: Entry, error: f64) {
        let model = (entry.kind == Kind::Assistant).then(|| self.pruner.settings().host.model.clone());
        self.pruner.ingest([entry], &|_| model.clone());
        self.errors.resize(self.pruner.session().transcript.messages.len(), error);
    }

    /// Adds an entry of the run's own.
    fn add(&mut self, entry: Entry, error: f64) {
        if matches!(entry.kind, Kind::Assistant | Kind::Result | Kind::Compaction) {
            self.added.push(self.errors.len());
        }
        let id = next_id(&mut self.ids);
        self.ingest(Entry { id, at: self.now, ..entry }, error);
    }

    fn store(&mut self, record: Option<Record>) {
        record.inspect(|record| self.add(stored(record), 0.0));
    }

    /// Adds a section to the system prompt, or a tool.
    fn declare(&mut self, name: &str, is_tool: bool, text: String) {
        let parts = vec![SystemPart { name: name.into(), is_tool, text }];
        self.add(Entry { kind: Kind::System, parts, ..Entry::default() }, 0.0);
    }
}

fn next_id(ids: &mut usize) -> String {
    *ids += 1;
    format!("replay-{ids}")
}

fn stored(record: &Record) -> Entry {
    Entry { kind: Kind::Record, data: json!(record), ..Entry::default() }
}
