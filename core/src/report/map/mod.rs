//! The map: what the next request is made of.

mod insights;

use std::cmp::Reverse;

pub use insights::Insight;
use serde::Serialize;
use ts_rs::TS;

use crate::{
    model::{
        entry::Kind,
        session::Session,
        transcript::{Call, Operation},
        view::Shown,
    },
    policy::Settings,
    report::{Detail, label},
    text::{one_line, tokens},
};

const HEAVIEST: usize = 10;
/// The section of Pi's system prompt that holds the instruction files.
const INSTRUCTIONS: &str = "project_context";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
pub enum Slice {
    System,
    /// Their definitions, and the calls and results that are not about a file.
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

/// Where a file was last touched: in the last 30% of the messages, the middle, or the first 30%.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
pub enum Status {
    Active,
    Stale,
    Legacy,
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct MappedFile {
    pub path: String,
    pub tokens: u32,
    pub kept_out: u32,
    #[ts(type = r#""Read" | "Write" | "Edit""#)]
    pub operation: &'static str,
    pub status: Status,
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
    /// The total rests on no count by the provider, or the context has changed since the last.
    pub estimated: bool,
    pub window: u32,
    pub limit: Option<u32>,
    pub kept_out: u32,
    pub thinking: u32,
    pub slices: Vec<Share>,
    pub files: Vec<MappedFile>,
    pub heaviest: Vec<HeavyItem>,
    pub insights: Vec<Insight>,
}

/// The instruction files in a system prompt, with their estimated tokens.
pub fn instruction_files(system_prompt: &str) -> Vec<(String, u32)> {
    let file = |part: &str| {
        let (path, rest) = part.split_once("\">\n")?;
        Some((path.to_owned(), tokens::estimate(rest.split_once("</project_instructions>")?.0)))
    };
    system_prompt.split("<project_instructions path=\"").skip(1).filter_map(file).collect()
}

impl ContextMap {
    /// `instructions` are the `instruction_files` of the system prompt.
    pub fn of(session: &Session, settings: &Settings, instructions: &[(String, u32)], detail: Detail) -> Self {
        let weights = Weights::of(session);
        let (total, estimated) = total(session);
        let scale = f64::from(total) / f64::from(session.size().view.max(1));
        let scaled = |estimate: u32| (f64::from(estimate) * scale).round() as u32;
        let (tokens, percents) = (apportion(total, weights.slices), apportion(100, weights.slices));
        let mut heaviest = heaviest(session, instructions, detail);
        heaviest.iter_mut().for_each(|item| item.tokens = scaled(item.tokens));
        let mut map = Self {
            total,
            estimated,
            window: session.route.model.context_window,
            limit: settings.limit.tokens,
            kept_out: session.raw_tokens().saturating_sub(session.view_tokens()),
            thinking: scaled(weights.thinking),
            slices: (0..5).map(|at| Share { slice: SLICES[at], tokens: tokens[at], percent: percents[at] }).collect(),
            files: files(session, &weights, scaled),
            heaviest,
            insights: Vec::new(),
        };
        map.insights = insights::of(session, settings, &map);
        map
    }
}

/// As Pi counts it: the last reply's usage and whatever came after. Where that is stale, the view's own size.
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

#[derive(Clone, Copy, Default)]
struct FileWeight {
    view: u32,
    raw: u32,
    last_message: Option<usize>,
}

/// Estimated tokens of the view, by what they are for.
struct Weights {
    slices: [u32; 5],
    thinking: u32,
    files: Vec<FileWeight>,
}

impl Weights {
    fn of(session: &Session) -> Self {
        let Session { transcript, view, route, .. } = session;
        let files = vec![FileWeight::default(); transcript.files.all.len()];
        let mut weights = Self { slices: [0; 5], thinking: 0, files };
        for ((is_tool, _), tokens) in &transcript.system {
            weights.slices[if *is_tool { Slice::Tools } else { Slice::System } as usize] += tokens;
        }
        for (index, message) in transcript.messages.iter().enumerate().skip(transcript.live_from) {
            let mut rest = session.tokens_of(index);
            if let Some(call) = transcript.call_of(message) {
                weights.add(call, std::mem::take(&mut rest), message.tokens, index);
            } else if let Some(step) = transcript.step_of(message) {
                let whole = matches!(session.shown(index), Shown::Whole);
                for call in &step.calls {
                    let tokens = if whole { call.tokens.min(rest) } else { 0 };
                    weights.add(call, tokens, call.tokens, index);
                    rest -= tokens;
                }
                weights.thinking += view.thinking_tokens(transcript, route, index);
            }
            weights.slices[slice_of(session, index) as usize] += rest;
        }
        weights
    }

    fn add(&mut self, call: &Call, view: u32, raw: u32, message: usize) {
        self.slices[slice_of_call(call) as usize] += view;
        // A command that prints several files does not say where one ends.
        let count = call.touches.len() as u32;
        for file in call.files() {
            let weight = &mut self.files[file];
            weight.view += view / count;
            weight.raw += raw / count;
            weight.last_message = Some(message);
        }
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

fn files(session: &Session, weights: &Weights, scaled: impl Fn(u32) -> u32) -> Vec<MappedFile> {
    let transcript = &session.transcript;
    let live = transcript.messages.len() - transcript.live_from;
    let file = |(file, weight): (&crate::model::transcript::File, &FileWeight)| {
        let status = match 10 * (weight.last_message? + 1 - transcript.live_from) {
            tenths if tenths > 7 * live => Status::Active,
            tenths if tenths > 3 * live => Status::Stale,
            _ => Status::Legacy,
        };
        let operation = match file.last_operation {
            Operation::Read => "Read",
            Operation::Write => "Write",
            Operation::Edit => "Edit",
        };
        let (tokens, kept_out) = (scaled(weight.view), scaled(weight.raw.saturating_sub(weight.view)));
        Some(MappedFile { path: file.path.clone(), tokens, kept_out, operation, status })
    };
    let mut files: Vec<MappedFile> = transcript.files.all.iter().zip(&weights.files).filter_map(file).collect();
    files.sort_by_key(|file| Reverse((file.tokens, file.kept_out)));
    files
}

/// In estimated tokens.
fn heaviest(session: &Session, instructions: &[(String, u32)], detail: Detail) -> Vec<HeavyItem> {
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
    let instructions = if transcript.has_section(INSTRUCTIONS) { instructions } else { &[] };
    let system = transcript.system.iter().filter(|((_, name), _)| instructions.is_empty() || name != INSTRUCTIONS);
    let system = system.map(|((is_tool, name), &tokens)| {
        let (slice, what) = if *is_tool { (Slice::Tools, "tool definition") } else { (Slice::System, "system prompt") };
        HeavyItem { label: format!("{what}: {}", one_line(name, 64)), slice, tokens }
    });
    let instructions = instructions.iter().map(|(path, tokens)| HeavyItem {
        label: format!("instructions: {}", one_line(&transcript.files.normalise(path), 160)),
        slice: Slice::System,
        tokens: *tokens,
    });
    let mut items: Vec<HeavyItem> = messages.chain(system).chain(instructions).filter(|item| item.tokens > 0).collect();
    items.sort_by_key(|item| Reverse(item.tokens));
    items.truncate(HEAVIEST);
    items
}
