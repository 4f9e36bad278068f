//! The map: what the next request is made of.

mod copies;
mod drift;
mod files;
mod insights;
mod sources;

use std::cmp::Reverse;

pub use drift::Modified;
pub use files::{MappedFile, Sight, Status};
pub use insights::Insight;
use serde::Serialize;
pub use sources::{Source, SourcePart};
use ts_rs::TS;

use crate::{
    model::{
        entry::Kind,
        inventory::{Habits, Inventory},
        session::Session,
        transcript::Call,
        view::Shown,
    },
    policy::{Settings, ceiling},
    report::{Detail, label},
    text::{one_line, tokens},
};

const HEAVIEST: usize = 10;
/// The section of Pi's system prompt that holds the instruction files.
const INSTRUCTIONS: &str = "project_context";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
pub enum Slice {
    System,
    /// Tool definitions, and the calls and results that are not about a file.
    Tools,
    History,
    Files,
    Summaries,
}

const SLICES: [Slice; 5] = [Slice::System, Slice::Tools, Slice::History, Slice::Files, Slice::Summaries];

#[derive(Debug, Serialize, TS)]
pub struct Share {
    pub slice: Slice,
    pub tokens: u32,
    pub percent: u32,
}

#[derive(Debug, Serialize, TS)]
pub struct HeavyItem {
    pub label: String,
    pub slice: Slice,
    pub tokens: u32,
}

/// Sizes are in the provider's tokens, and lists start with the heaviest.
#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ContextMap {
    pub total: u32,
    /// The provider has not counted this context: there is no reply yet, or it has changed since the last one.
    pub estimated: bool,
    pub window: u32,
    pub limit: Option<u32>,
    pub kept_out: u32,
    pub thinking: u32,
    pub slices: Vec<Share>,
    /// The system prompt and the tools. They are known before the first request.
    pub sources: Vec<Source>,
    pub files: Vec<MappedFile>,
    pub heaviest: Vec<HeavyItem>,
    pub insights: Vec<Insight>,
}

/// A file that the system prompt holds, such as `AGENTS.md`.
struct Instructions<'a> {
    path: String,
    text: &'a str,
    tokens: u32,
}

impl<'a> Instructions<'a> {
    fn all(session: &Session, system_prompt: &'a str) -> Vec<Self> {
        let file = |part: &'a str| {
            let (path, rest) = part.split_once("\">\n")?;
            let (text, _) = rest.split_once("</project_instructions>")?;
            Some(Self { path: session.transcript.files.normalise(path), text, tokens: tokens::estimate(text) })
        };
        system_prompt.split("<project_instructions path=\"").skip(1).filter_map(file).collect()
    }
}

impl ContextMap {
    pub fn of(
        session: &Session,
        settings: &Settings,
        (inventory, habits): (&Inventory, &Habits),
        modified: Modified,
        detail: Detail,
        now: f64,
    ) -> Self {
        let weights = Weights::of(session);
        let (total, estimated) = total(session);
        let scale =
            if total > 0 { f64::from(total) / f64::from(session.size().view.max(1)) } else { session.meter.scale() };
        let scaled = |estimate: u32| (f64::from(estimate) * scale).round() as u32;
        let (tokens, percents) = (apportion(total, weights.slices), apportion(100, weights.slices));
        // Before the first request the map is empty, and holds no instruction file either.
        let sent_prompt = if session.transcript.has_section(INSTRUCTIONS) { &inventory.system_prompt } else { "" };
        let instructions = &Instructions::all(session, sent_prompt);
        let mut files = files::of(session, instructions, modified);
        for file in &mut files {
            (file.path, file.tokens) = (label::path(&file.path, detail), scaled(file.tokens));
        }
        let mut heaviest = heaviest(session, instructions, detail);
        heaviest.iter_mut().for_each(|item| item.tokens = scaled(item.tokens));
        let mut map = Self {
            total,
            estimated,
            window: session.route.model.context_window,
            limit: ceiling::working_limit(session, settings),
            kept_out: session.raw_tokens().saturating_sub(session.view_tokens()),
            thinking: scaled(weights.thinking),
            slices: (0..5).map(|at| Share { slice: SLICES[at], tokens: tokens[at], percent: percents[at] }).collect(),
            sources: sources::of(session, inventory, habits, scale, now),
            files,
            heaviest,
            insights: Vec::new(),
        };
        map.insights = insights::of(session, settings, &map);
        map
    }
}

/// The size of the next request, and whether it is an estimate. Like Pi, this takes the last reply's usage and adds what
/// came after. When a sweep, a compaction or another model has made that usage stale, it takes the view's own size.
fn total(session: &Session) -> (u32, bool) {
    let Session { transcript, view, meter, route, .. } = session;
    let fresh = view.changed_from.is_none() && !meter.compacted;
    let counted = meter.calls.last().filter(|call| fresh && call.usage.prompt() > 0 && call.route.is_same_model(route));
    let Some(call) = counted else { return (session.view_tokens(), true) };
    let later = view.size_before(transcript.messages.len()).view - view.size_before(transcript.sent() + 1).view;
    (call.usage.prompt().saturating_add(call.usage.output).saturating_add(meter.calibrated(later)), later > 0)
}

/// Splits `whole` in proportion to `weights`, into parts that add up to it.
fn apportion(whole: u32, weights: [u32; 5]) -> [u32; 5] {
    let sum = weights.iter().map(|weight| u64::from(*weight)).sum::<u64>().max(1);
    let (mut running, mut given) = (0, 0);
    weights.map(|weight| {
        running += u64::from(weight);
        let due = ((u128::from(running) * u128::from(whole) + u128::from(sum / 2)) / u128::from(sum)) as u32;
        due - std::mem::replace(&mut given, due)
    })
}

/// Estimated tokens of the view, by what they are for.
struct Weights {
    slices: [u32; 5],
    thinking: u32,
}

impl Weights {
    fn of(session: &Session) -> Self {
        let Session { transcript, view, route, .. } = session;
        let (mut slices, mut thinking) = ([0; 5], 0);
        for ((is_tool, _), tokens) in &transcript.system {
            slices[if *is_tool { Slice::Tools } else { Slice::System } as usize] += tokens;
        }
        for (index, message) in transcript.messages.iter().enumerate().skip(transcript.live_from) {
            let mut rest = session.tokens_of(index);
            if let Some(step) = transcript.step_of(message).filter(|_| matches!(session.shown(index), Shown::Whole)) {
                for call in &step.calls {
                    let tokens = call.tokens.min(rest);
                    slices[slice_of_call(call) as usize] += tokens;
                    rest -= tokens;
                }
                thinking += view.thinking_tokens(transcript, route, index);
            }
            slices[slice_of(session, index) as usize] += rest;
        }
        Self { slices, thinking }
    }
}

fn slice_of_call(call: &Call) -> Slice {
    if call.touches.is_empty() { Slice::Tools } else { Slice::Files }
}

/// The slice of a message, apart from a step's calls.
fn slice_of(session: &Session, index: usize) -> Slice {
    let message = &session.transcript.messages[index];
    match message.kind {
        Kind::Compaction | Kind::BranchSummary => Slice::Summaries,
        Kind::Result => session.transcript.call_of(message).map_or(Slice::Tools, slice_of_call),
        _ => Slice::History,
    }
}

/// The largest messages and parts of the system prompt, in estimated tokens.
fn heaviest(session: &Session, instructions: &[Instructions], detail: Detail) -> Vec<HeavyItem> {
    let transcript = &session.transcript;
    let mut messages: Vec<usize> = (transcript.live_from..transcript.messages.len()).collect();
    if messages.len() > HEAVIEST {
        messages.select_nth_unstable_by_key(HEAVIEST, |&index| Reverse(session.tokens_of(index)));
        messages.truncate(HEAVIEST);
    }
    let messages = messages.into_iter().filter_map(|index| {
        let (message, tokens) = (&transcript.messages[index], session.tokens_of(index));
        let bulk = transcript.step_of(message).and_then(|step| step.calls.iter().find(|call| 2 * call.tokens > tokens));
        let label = format!("{} {}", message.reference?, label::of_message(session, index, detail));
        Some(HeavyItem { label, slice: bulk.map_or_else(|| slice_of(session, index), slice_of_call), tokens })
    });
    let system = transcript.system.iter().filter(|((_, name), _)| instructions.is_empty() || name != INSTRUCTIONS);
    let system = system.map(|((is_tool, name), &tokens)| {
        let (slice, what) = if *is_tool { (Slice::Tools, "tool definition") } else { (Slice::System, "system prompt") };
        HeavyItem { label: format!("{what}: {}", one_line(name, 64)), slice, tokens }
    });
    let instructions = instructions.iter().map(|file| HeavyItem {
        label: format!("instructions: {}", label::path(&file.path, detail)),
        slice: Slice::System,
        tokens: file.tokens,
    });
    let mut items: Vec<HeavyItem> = messages.chain(system).chain(instructions).filter(|item| item.tokens > 0).collect();
    items.sort_by_key(|item| Reverse(item.tokens));
    items.truncate(HEAVIEST);
    items
}
