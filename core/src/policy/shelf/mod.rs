//! Shelving unused tools at the start of a session, and loading them again. See `docs/shelf.md`.

mod choice;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Pruning, Settings};
use crate::{
    model::{
        entry::Kind,
        inventory::{Habits, Inventory},
        session::Session,
        transcript::{Shelved, Transcript},
        view::{Cause, Decision, Record, omit_bound},
    },
    text::{one_line, tokens},
};

/// The start of the loader's description. It is paid for on every call.
const HEAD: &str = "Load more tools. Those below are installed and ready, and only their definitions are left out. \
    Whenever one fits the task, load it and call it, rather than making do with other tools.";

/// What is known as a prompt is about to be sent.
#[derive(Debug, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Opening {
    pub prompt: String,
    /// Pi's command line, and its setting of this name.
    pub arguments: Vec<String>,
    pub default_tools: Vec<String>,
    /// The tools whose definitions Pi leaves out now, for us or for another extension.
    pub hidden: Vec<String>,
    /// Pi has our loader. A list after `--tools` may leave it out.
    pub can_load: bool,
}

/// What the extension needs in order to keep the shelf out of requests.
#[derive(Debug, Default, Serialize, TS)]
pub struct ShelfFrame {
    /// The loader's description is this, then the line of each tool that is active.
    pub head: &'static str,
    pub tools: Vec<ShelfLine>,
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ShelfLine {
    pub name: String,
    pub line: String,
    pub hidden: bool,
    /// It was loaded after the first request, and is declared at that point so that what came before stays cached.
    pub is_late: bool,
    /// The first reply since then. Until there is one, that point is the end of the request.
    pub before: Option<String>,
}

fn line(tool: &Shelved) -> String {
    format!("\n- {}: {}", tool.name, tool.summary)
}

/// Estimated tokens of the loader's definition.
pub fn loader_tokens(tools: &[Shelved]) -> u32 {
    /// Its name and its schema.
    const REST: u32 = 50;
    REST + tokens::estimate(HEAD) + tools.iter().map(|tool| tokens::estimate(&line(tool))).sum::<u32>()
}

pub fn frame(transcript: &Transcript) -> Option<ShelfFrame> {
    let (shelf, steps) = (&transcript.shelf, &transcript.steps);
    let lines = shelf.tools.iter().map(|tool| {
        let loaded = shelf.loaded.get(&tool.name);
        // A compaction starts the cache afresh, and may take the point of loading with it.
        let late = loaded.filter(|&&at| transcript.compaction.is_none_or(|compaction| compaction < at));
        let next = late.map(|&at| steps.partition_point(|step| step.message < at)).filter(|&next| next > 0);
        ShelfLine {
            name: tool.name.clone(),
            line: line(tool),
            hidden: loaded.is_none(),
            is_late: next.is_some(),
            before: next.and_then(|next| Some(transcript.messages[steps.get(next)?.message].id.clone())),
        }
    });
    (!shelf.tools.is_empty()).then(|| ShelfFrame { head: HEAD, tools: lines.collect() })
}

/// The decision before a prompt. Until the first request the shelf may be chosen again; after it, only emptied.
pub fn review(
    (session, settings): (&Session, &Settings),
    inventory: &Inventory,
    opening: &Opening,
    habits: impl FnOnce() -> Habits,
) -> Option<Record> {
    let shelf = &session.transcript.shelf;
    if !session.transcript.is_unsent() {
        let is_off = settings.pruning == Pruning::Off || !settings.config.tools.shelve;
        return load(session, shelf.waiting().filter(|_| is_off).map(|tool| tool.name.clone()).collect());
    }
    // An extension that hides tools, as codemode can, presents them in its own way.
    let has_rival = opening.hidden.iter().any(|name| shelf.tools.iter().all(|tool| tool.name != *name));
    let may_shelve = settings.is_active() && settings.config.tools.shelve && opening.can_load && !has_rival;
    let tools = if may_shelve { choice::choose((session, settings), inventory, opening, habits) } else { Vec::new() };
    session.record(Cause::Shelf, Vec::from_iter((tools != shelf.tools).then_some(Decision::Shelve { tools })))
}

/// The record that takes these tools off the shelf, or keeps them from going on it.
pub fn load(session: &Session, tools: Vec<String>) -> Option<Record> {
    session.record(Cause::Shelf, Vec::from_iter((!tools.is_empty()).then_some(Decision::Load { tools })))
}

/// What the model is told when it asks for `names`, and the record that loads them. Loading switches nothing on.
pub fn answer(session: &Session, names: &[String], active: &[String]) -> (String, Option<Record>) {
    let waiting = || session.transcript.shelf.waiting().map(|tool| &tool.name).filter(|name| active.contains(name));
    let (ready, missing): (Vec<&str>, Vec<&str>) =
        names.iter().map(String::as_str).partition(|name| active.iter().any(|tool| tool == name));
    let mut lines = Vec::new();
    lines.extend((!ready.is_empty()).then(|| format!("Loaded, and ready to call: {}.", ready.join(", "))));
    lines.extend(
        (!missing.is_empty()).then(|| format!("Unknown or switched off: {}.", one_line(&missing.join(", "), 200))),
    );
    if ready.is_empty() {
        let left: Vec<&str> = waiting().map(String::as_str).collect();
        lines.push(format!("You can load: {}.", if left.is_empty() { "nothing more".into() } else { left.join(", ") }));
    }
    (lines.join("\n"), load(session, waiting().filter(|name| names.contains(name)).cloned().collect()))
}

/// How other extensions have left the system messages of a request.
#[derive(Clone, Copy, Debug, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct SystemMessages {
    pub count: usize,
    /// One has replaced the whole system prompt, so Pi will merge them all.
    pub is_forced: bool,
}

/// Omits the bound thinking, if a tool that was just loaded changes the start of the request.
pub fn omit_voided(session: &Session, system: SystemMessages) -> Option<Record> {
    let (transcript, shelf) = (&session.transcript, &session.transcript.shelf);
    let is_new = |tool: &Shelved| shelf.loaded.get(&tool.name).is_some_and(|&at| at > transcript.sent());
    if !shelf.tools.iter().any(is_new) {
        return None;
    }
    // Pi adds a loaded tool's guidelines in a new system message, which may have been merged into the first.
    let is_patched = transcript.messages[transcript.sent()..].iter().any(|message| message.kind == Kind::System);
    let is_merged = system.is_forced || (is_patched && system.count < 2);
    let mut bound = transcript.steps[transcript.live_steps()].iter().filter(|step| step.is_bound);
    let is_kept = !is_merged && session.adds_tools_in_place() && bound.all(|step| step.route.model.adds_tools_in_place);
    let omission = omit_bound(transcript, &session.view, transcript.live_from).filter(|_| !is_kept);
    session.record(Cause::Shelf, Vec::from_iter(omission))
}
