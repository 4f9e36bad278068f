//! Which tools go on the shelf: those that are out of use and safe to leave out, if that clearly pays.

use std::cmp::Reverse;

use super::{Opening, line, loader_tokens};
use crate::{
    model::{
        inventory::{ActiveTool, Habits, Inventory, ToolUse},
        session::Session,
        transcript::{LOAD_TOOL, RECALL_TOOL, Shelved, asks_user},
    },
    policy::Settings,
    text::{find_word, lists, name_words, one_line, tokens},
};

/// A tool is out of use once it was on offer, and not called, for this many sessions and this many steps.
const IDLE_SESSIONS: u32 = 10;
const IDLE_STEPS: u32 = 300;
/// The saving must be this many times the expected price of loading.
const MARGIN: f64 = 2.0;
/// A smaller saving on each request is not worth a detour for the model.
const LEAST_TOKENS: f64 = 300.0;
/// A call of the loader.
const CALL_TOKENS: u32 = 50;
const SUMMARY_BYTES: usize = 240;
const LEAST_WORDS: usize = 5;

/// Pi learns that a tool ends a run only from its result, so this goes by the words of its name.
const ENDING: &str =
    "submit finish finished done complete completion exit terminate final finalize yield handoff structured";
/// What the description of a tool that asks the user or ends a run tends to say.
const TELLTALES: &[&str] = &[
    "ask the user",
    "asks the user",
    "prompt the user",
    "final answer",
    "final action",
    "last action",
    "end the run",
    "ends the run",
    "end the turn",
    "ends the turn",
    "end your turn",
    "ends your turn",
];

fn is_idle(used: &ToolUse) -> bool {
    used.idle_sessions >= IDLE_SESSIONS && used.idle_steps >= IDLE_STEPS
}

fn is_essential(tool: &ActiveTool) -> bool {
    let summary = first_sentence(&tool.description).to_lowercase();
    tool.is_core()
        || tool.reaches_tools
        || [RECALL_TOOL, LOAD_TOOL].contains(&tool.name.as_str())
        || asks_user(&tool.name)
        || name_words(&tool.name).iter().any(|word| lists(ENDING, word))
        || TELLTALES.iter().any(|phrase| summary.contains(phrase))
}

fn first_sentence(description: &str) -> String {
    let paragraph = description.trim().split("\n\n").next().unwrap_or_default();
    let is_end = |&at: &usize| {
        paragraph[at + 1..].starts_with(char::is_whitespace)
            && !["e.g", "i.e", " vs"].iter().any(|short| paragraph[..at].ends_with(short))
    };
    let end = paragraph.match_indices(['.', '!', '?']).map(|(at, _)| at).find(is_end);
    one_line(end.map_or(paragraph, |at| &paragraph[..=at]), SUMMARY_BYTES)
}

/// None for a tool that says nothing about itself, since the model could not tell when to load it.
fn label(tool: &ActiveTool, snippet: &str) -> Option<Shelved> {
    let sentence = first_sentence(&tool.description);
    // Some descriptions open with a fragment of usage, such as "One child: {agent,task}."
    let is_fragment = sentence.split_whitespace().count() < LEAST_WORDS && !snippet.is_empty();
    let summary = if is_fragment { first_sentence(snippet) } else { sentence };
    let guidelines = tool.guideline_tokens() + tokens::estimate(snippet);
    (!summary.is_empty()).then(|| Shelved { name: tool.name.clone(), summary, guidelines })
}

struct Candidate {
    shelved: Shelved,
    /// Estimated tokens that each request saves.
    saving: u32,
    idle_sessions: u32,
}

/// `habits` reads the database, so it is not called for bare Pi's tools.
pub fn choose(
    (session, settings): (&Session, &Settings),
    inventory: &Inventory,
    opening: &Opening,
    habits: impl FnOnce() -> Habits,
) -> Vec<Shelved> {
    let asked_for = opening.arguments.windows(2).filter(|pair| lists("--tools -t", &pair[0])).map(|pair| &pair[1]);
    let texts = asked_for.chain(&opening.default_tools).chain([&opening.prompt]).map(String::as_str);
    let earlier = session.transcript.messages.iter().map(|message| message.text.as_str());
    let texts: Vec<&str> = texts.chain(inventory.instructions()).chain(earlier).collect();
    let is_wanted = |name: &str| {
        settings.config.tools.keep.matches(name)
            || session.transcript.shelf.loaded.contains_key(name)
            || texts.iter().any(|text| find_word(text, name).is_some())
    };
    let free: Vec<_> = inventory.tools.iter().filter(|tool| !is_essential(tool) && !is_wanted(&tool.name)).collect();
    if free.is_empty() {
        return Vec::new();
    }
    let habits = habits();
    let candidate = |tool: &ActiveTool| {
        let idle_sessions = habits.tools.get(&tool.name).filter(|used| is_idle(used))?.idle_sessions;
        // Once a tool is hidden, the system prompt no longer shows its snippet.
        let known = session.transcript.shelf.tools.iter().find(|shelved| shelved.name == tool.name).cloned();
        let shelved = known.or_else(|| label(tool, inventory.snippet(tool)))?;
        let (whole, listed) = (tool.definition_tokens() + shelved.guidelines, tokens::estimate(&line(&shelved)));
        (whole > 2 * listed).then(|| Candidate { shelved, saving: whole - listed, idle_sessions })
    };
    let mut candidates: Vec<Candidate> = free.into_iter().filter_map(candidate).collect();
    // The tool with the shortest record sets the risk, so the best shelf is some number of those idle for longest.
    candidates.sort_by_key(|candidate| Reverse(candidate.idle_sessions));
    let gains = (1..=candidates.len()).map(|count| (count, gain(session, &habits, &candidates[..count])));
    let best = gains.filter(|(_, gain)| *gain > 0.0).max_by(|a, b| a.1.total_cmp(&b.1));
    candidates.truncate(best.map_or(0, |(count, _)| count));
    let mut tools: Vec<Shelved> = candidates.into_iter().map(|candidate| candidate.shelved).collect();
    // In a fixed order, sessions with the same shelf share a cached prefix.
    tools.sort_by(|a, b| a.name.cmp(&b.name));
    tools
}

/// What this shelf saves in a session of the user's usual length, less `MARGIN` times the expected price of loading.
fn gain(session: &Session, habits: &Habits, shelf: &[Candidate]) -> f64 {
    let prices = session.prices();
    let saved = shelf.iter().map(|candidate| f64::from(candidate.saving)).sum::<f64>() - f64::from(loader_tokens(&[]));
    if saved < LEAST_TOKENS {
        return 0.0;
    }
    let rewrites = match (session.adds_tools_in_place(), session.route.binds_thinking) {
        (true, _) => 0.0,
        (false, false) => 1.0,
        // Lost thinking is priced as a second rewrite.
        (false, true) => 2.0,
    };
    let loading =
        habits.request_tokens * (prices.read + rewrites * prices.rewrite()) + f64::from(CALL_TOKENS) * prices.output;
    // Laplace's rule of succession: what did not happen in n sessions has a chance of 1 in n + 2.
    let chance = 1.0 / (f64::from(shelf.last().map_or(0, |last| last.idle_sessions)) + 2.0);
    saved * (prices.write + (habits.steps - 1.0).max(0.0) * prices.read) - MARGIN * chance * loading
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_first_sentence_does_not_end_at_an_abbreviation_or_inside_a_name() {
        assert_eq!(first_sentence("Runs a file, e.g. a.ts, once. Then stops."), "Runs a file, e.g. a.ts, once.");
        assert_eq!(first_sentence("No full stop\n\nUsage: x. y."), "No full stop");
    }
}
