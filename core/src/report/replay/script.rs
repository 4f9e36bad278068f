//! A recording made ready to be played: its steps as bare Pi would have made them, and the facts of its provider.

use std::{collections::BTreeMap, sync::Arc};

use ahash::{AHashMap, AHashSet};

use super::{
    file::Recording,
    needs::{self, Need},
    tools,
};
use crate::model::{
    bare_pi::PiCompaction,
    catalogue::{Catalogue, Model},
    entry::{Entry, Kind},
    inventory::{Habits, Inventory},
    route::Route,
    session::{Caching, Calibration, HINT_SECTION, ModelCall, SMALLEST_MISS, Session, Spending},
    transcript::{LOAD_TOOL, RECALL_TOOL},
};

/// A file may claim any size for its system prompt.
const MOST_UNRECORDED: f64 = 1e6;

/// What the provider really did for one step.
#[derive(Clone, Debug)]
pub struct Facts {
    pub route: Arc<Route>,
    /// The share of what should have been cached that was not, for reasons that have nothing to do with pruning.
    pub missed: f64,
    /// Pi kept the cache warm before this step if it was large enough, so whether it survived depends on its size.
    pub may_warm: bool,
}

pub struct Script {
    pub(super) cwd: String,
    pub(super) entries: Vec<Entry>,
    /// For each entry.
    pub(super) needs: Vec<Vec<Need>>,
    /// By the id of a reply.
    facts: AHashMap<String, Facts>,
    /// How the provider counts content, and its tokens for the part of each request that the entries do not hold.
    pub(super) calibration: Calibration,
    pub(super) unrecorded: f64,
    /// For each entry, the provider's tokens beyond that count for each estimated token of its text.
    pub(super) errors: Vec<f64>,
    /// What the shelf is chosen from, and by.
    pub(super) inventory: Inventory,
    pub(super) habits: Habits,
    /// It holds the definitions of its tools, which older versions of Pi did not store.
    pub has_tools: bool,
    /// Dollars that the session really cost, by model.
    pub recorded: BTreeMap<String, f64>,
    /// How many of its steps a fork took over from its parent.
    pub inherited: usize,
    /// It was made with this package, so what it cost is not bare Pi's bill.
    pub was_pruned: bool,
    pub steps: usize,
}

impl Script {
    /// `window` takes the place of each model's own, to see what a smaller one would do.
    pub fn new(
        recording: Recording,
        habits: Habits,
        catalogue: Catalogue,
        compaction: PiCompaction,
        window: Option<u32>,
    ) -> Self {
        let Recording { cwd, entries, forked_at, .. } = recording;
        let mut session = Session::new(&cwd, "");
        session.ingest(entries.iter().cloned(), catalogue);
        let (transcript, meter) = (&session.transcript, &session.meter);
        let was_pruned = session.redeclared_at.is_some() || !session.sweeps.is_empty();

        let routes = routes(&session, compaction, window);
        let facts = (0..meter.calls.len()).map(|step| {
            let id = transcript.messages[transcript.steps[step].message].id.clone();
            (id, facts_of(&session, step, Arc::clone(&routes[&meter.calls[step].route.model.id])))
        });
        let first_counted = meter.calls.iter().find(|call| call.usage.prompt() > 0);
        let is_shared = |spent: &&Spending| ["cache_warm", "compaction", "curator"].contains(&spent.kind.as_str());
        let extras = meter.spending.iter().filter(is_shared);
        let extras = extras.filter_map(|spent| Some((meter.calls[..spent.step].last()?, spent.usage)));
        let mut recorded = BTreeMap::new();
        for (call, usage) in meter.calls.iter().map(|call| (call, call.usage)).chain(extras) {
            *recorded.entry(call.route.model.id.clone()).or_default() +=
                if call.at < forked_at { 0.0 } else { usage.cost };
        }

        // A compaction that a full window brought about is left to each side. One that the user asked for stays.
        let was_forced = |entry: &Entry| {
            let before =
                transcript.index_of(&entry.id).and_then(|index| meter.calls[..transcript.messages[index].step].last());
            let threshold = |call: &ModelCall| compaction.threshold(routes[&call.route.model.id].model.context_window);
            entry.is_ours
                || before.is_some_and(|call| {
                    threshold(call).is_some_and(|most| f64::from(call.usage.prompt()) > 0.75 * f64::from(most))
                })
        };
        let entries = as_bare_pi(entries, was_forced);
        let unexplained = |call: &ModelCall| f64::from(call.usage.prompt()) - meter.calibration.tokens_of(call.content);
        let hidden_guidelines: f64 = transcript.shelf.waiting().map(|tool| f64::from(tool.guidelines)).sum();
        let errors = errors(&session);
        let error_of = |entry: &Entry| transcript.index_of(&entry.id).map_or(0.0, |index| errors[index]);
        Self {
            cwd,
            errors: entries.iter().map(error_of).collect(),
            inventory: tools::inventory(&entries, &transcript.shelf, &habits),
            habits,
            has_tools: entries.iter().flat_map(|entry| &entry.parts).any(|part| part.is_tool),
            needs: needs::of(&entries),
            facts: facts.collect(),
            unrecorded: (first_counted.map_or(0.0, unexplained) + hidden_guidelines * meter.scale())
                .min(MOST_UNRECORDED),
            calibration: meter.calibration.clone(),
            recorded,
            was_pruned,
            inherited: entries.iter().filter(|entry| entry.kind == Kind::Assistant && entry.at < forked_at).count(),
            steps: entries.iter().filter(|entry| entry.kind == Kind::Assistant).count(),
            entries,
        }
    }

    /// None unless the entry is a step.
    pub(super) fn facts_of(&self, entry: &Entry) -> Option<&Facts> {
        self.facts.get(&entry.id).filter(|_| entry.kind == Kind::Assistant)
    }
}

/// For each message, by how much the calibration is off for a token of its text, as the next request's usage shows.
/// A few percent decide whether Pi compacts at a step, or keeps a cache warm.
fn errors(Session { transcript, meter, .. }: &Session) -> Vec<f64> {
    let (mut errors, scale) = (vec![0.0; transcript.messages.len()], meter.scale());
    for (calls, steps) in meter.calls.windows(2).zip(transcript.steps.windows(2)) {
        let [before, after] = [&calls[0], &calls[1]];
        let is_counted = before.usage.prompt() > 0 && after.usage.prompt() > 0;
        let is_extended =
            after.rewritten.is_none() && !after.after_compaction && after.route.is_same_model(&before.route);
        if is_counted && is_extended && after.content.text > before.content.text {
            let [was, is] =
                [before, after].map(|call| f64::from(call.usage.prompt()) - meter.calibration.tokens_of(call.content));
            let error = (is - was) / f64::from(after.content.text - before.content.text);
            // More than this is not about the text: an extension may have changed the system prompt.
            errors[steps[0].message..steps[1].message].fill(error.clamp(-scale / 2.0, scale));
        }
    }
    errors
}

/// By model, its route with all the prices that the session showed.
fn routes(session: &Session, compaction: PiCompaction, window: Option<u32>) -> AHashMap<String, Arc<Route>> {
    let mut routes: AHashMap<String, Route> = AHashMap::new();
    for call in &session.meter.calls {
        let route = routes.entry(call.route.model.id.clone()).or_insert_with(|| (*call.route).clone());
        if let Some(priced) = route.priced_by(&call.usage) {
            *route = priced;
        }
        // A prompt that Pi should have compacted shows that the window was larger than the catalogue says now.
        let Model { context_window, .. } = &mut route.model;
        if compaction.threshold(*context_window).is_some_and(|_| call.usage.prompt() > *context_window) {
            *context_window = 0;
        }
    }
    let with_window = |(id, mut route): (String, Route)| {
        route.model.context_window = window.unwrap_or(route.model.context_window);
        (id, Arc::new(route))
    };
    routes.into_iter().map(with_window).collect()
}

fn facts_of(session: &Session, step: usize, route: Arc<Route>) -> Facts {
    let (meter, call) = (&session.meter, &session.meter.calls[step]);
    let Some(before) = meter.calls[..step].last() else { return Facts { route, missed: 1.0, may_warm: false } };
    let was_warmed = call.pause_ms < call.at - before.at;
    let repeated = before.usage.prompt().min(call.usage.prompt());
    let missed = if call.rewritten.is_some() || call.after_compaction || repeated == 0 {
        // The usage shows our own change, or nothing at all.
        let has_none = meter.cache_facts(&route).caching(&route) == Caching::Absent;
        f64::from(has_none || call.had_expired)
    } else {
        let shortfall = repeated.saturating_sub(call.usage.cache_read);
        if shortfall < SMALLEST_MISS && call.usage.cache_read > 0 {
            0.0
        } else {
            f64::from(shortfall) / f64::from(repeated)
        }
    };
    Facts { route, missed, may_warm: was_warmed || (call.had_expired && !session.sweeps.is_empty()) }
}

/// The entries without what this package added: its records, its hint and tools, and the steps that only called
/// those. Pi's system messages declare shelved tools too, so they count again.
fn as_bare_pi(mut entries: Vec<Entry>, was_forced: impl Fn(&Entry) -> bool) -> Vec<Entry> {
    let mut recalls = AHashSet::new();
    let is_ours = |tool: &str| tool == RECALL_TOOL || tool == LOAD_TOOL;
    for entry in &mut entries {
        entry.parts.retain(|part| part.name != HINT_SECTION && !is_ours(&part.name));
        let is_dropped = match entry.kind {
            Kind::Assistant => {
                let calls = entry.calls.len();
                recalls = entry.calls.extract_if(.., |call| is_ours(&call.name)).map(|call| call.id).collect();
                entry.failed || (calls > 0 && entry.calls.is_empty())
            }
            Kind::Result => recalls.contains(&entry.target),
            Kind::Compaction => was_forced(entry),
            Kind::Aside => entry.label == "max-context",
            Kind::Record | Kind::Usage => true,
            _ => false,
        };
        // Its id stays, since a compaction may name it.
        if is_dropped {
            *entry = Entry { kind: Kind::Unrelated, id: std::mem::take(&mut entry.id), ..Entry::default() };
        }
    }
    entries
}
