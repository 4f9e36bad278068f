//! Where the fixed part of every request comes from: Pi, each package and server, each instruction file, the skills.

use std::cmp::Reverse;

use serde::Serialize;
use ts_rs::TS;

use super::{Instructions, Slice};
use crate::{
    model::{
        inventory::{ActiveTool, Habits, Inventory},
        session::{HINT_SECTION, Session},
        transcript::{LOAD_TOOL, RECALL_TOOL},
    },
    report::removed::ago,
    text::{lists, one_line, plural, tokens},
};

const PI: &str = "Pi";
const PI_SECTIONS: &str = "preamble tools rules docs addendum project_context skills model cwd";
const OURS: &str = "pi-context-native";

/// One row. Tokens are the provider's, estimated.
#[derive(Debug, Serialize, TS)]
pub struct SourcePart {
    pub name: String,
    pub slice: Slice,
    pub tokens: u32,
    /// For 100 calls. None if the model has no prices.
    pub dollars: Option<f64>,
    /// When it was last used, in words. Empty for text, whose use cannot be seen.
    pub used: String,
}

#[derive(Debug, Serialize, TS)]
pub struct Source {
    /// The sum of its parts.
    #[serde(flatten)]
    pub whole: SourcePart,
    /// The heaviest first.
    pub parts: Vec<SourcePart>,
    /// If none of its tools was ever called: in how many sessions, and the command that turns it off.
    #[serde(skip)]
    pub unused: Option<(u32, String)>,
}

/// A part before it is priced, in estimated tokens.
struct Piece<'a> {
    source: String,
    name: String,
    tokens: u32,
    tool: Option<&'a ActiveTool>,
}

/// The name of the package, server or file that a tool comes from.
fn origin(tool: &ActiveTool) -> String {
    if [RECALL_TOOL, LOAD_TOOL].contains(&tool.name.as_str()) {
        return OURS.into();
    }
    if let Some(server) = server(tool) {
        return format!("MCP server {server}");
    }
    let mut folders = tool.path.rsplit(['/', '\\']);
    let is_telling = |name: &&str| !name.starts_with("index.") && !lists("src dist extension extensions", name);
    match tool.source.strip_prefix("npm:") {
        _ if tool.source == "builtin" => PI.into(),
        Some(package) => package.into(),
        None => folders.find(is_telling).unwrap_or(&tool.source).into(),
    }
}

fn server(tool: &ActiveTool) -> Option<&str> {
    tool.namespace.as_deref()?.strip_prefix("mcp__")
}

/// The command that turns off these tools, which have one source.
fn switch_for(tools: &[&ActiveTool]) -> String {
    let (tool, names) = (tools[0], tools.iter().map(|tool| one_line(&tool.name, 64)).collect::<Vec<_>>());
    match server(tool) {
        Some(_) => "/mcp".into(),
        // These were given for one run, on the command line or by a program that embeds Pi.
        None if lists("cli sdk inline", &tool.source) => format!("pi --exclude-tools {}", names.join(",")),
        None => "pi config".into(),
    }
}

fn pieces<'a>(session: &Session, inventory: &'a Inventory) -> Vec<Piece<'a>> {
    let (transcript, prompt) = (&session.transcript, &inventory.system_prompt);
    let text =
        |source: &str, name: &str, tokens| Piece { source: source.into(), name: name.into(), tokens, tool: None };
    let mut pieces = Vec::new();
    for file in Instructions::all(session, prompt) {
        pieces.push(text(&file.path, "instructions", file.tokens));
    }
    let skills = inventory.section("skills");
    let listed = plural(skills.matches("<skill>").count(), "description");
    pieces.push(text("Skills", &listed, tokens::estimate(skills)));
    pieces.push(text("Appended prompt", "instructions", tokens::estimate(inventory.section("addendum"))));
    // Extensions add their sections for each run, so only the session shows them.
    let sections = || transcript.system.iter().filter(|((is_tool, _), _)| !is_tool);
    for ((_, name), &tokens) in sections().filter(|((_, name), _)| !lists(PI_SECTIONS, name)) {
        pieces.push(if name == HINT_SECTION {
            text(OURS, "hint", tokens)
        } else {
            text("Added by extensions", name, tokens)
        });
    }
    for tool in inventory.tools.iter().filter(|tool| origin(tool) != PI) {
        let rules = tool.guidelines.iter().map(String::as_str).filter(|line| prompt.contains(line.trim()));
        let (source, tokens) =
            (origin(tool), rules.chain([inventory.snippet(tool)]).map(tokens::estimate).sum::<u32>());
        match pieces.iter_mut().find(|piece| piece.source == source && piece.name == "guidelines") {
            Some(piece) => piece.tokens += tokens,
            None => pieces.push(text(&source, "guidelines", tokens)),
        }
    }
    let sent = sections().map(|(_, tokens)| *tokens).reduce(u32::saturating_add);
    let rest =
        sent.unwrap_or_else(|| tokens::estimate(prompt)).saturating_sub(pieces.iter().map(|piece| piece.tokens).sum());
    pieces.push(text(PI, "system prompt", rest));
    pieces.retain(|piece| piece.tokens > 0);
    pieces.extend(inventory.tools.iter().map(|tool| {
        let declared = transcript.system.get(&(true, tool.name.clone())).copied();
        let is_shelved = transcript.shelf.hides(&tool.name);
        let tokens = if is_shelved { 0 } else { declared.unwrap_or_else(|| tool.definition_tokens()) };
        let name = format!("{}{}", tool.name, if is_shelved { " (shelved)" } else { "" });
        Piece { source: origin(tool), name, tokens, tool: Some(tool) }
    }));
    pieces
}

/// The last call of any of these tools, or else in how many other sessions all of them were on offer.
fn last_use(session: &Session, habits: &Habits, tools: &[&ActiveTool]) -> Result<f64, u32> {
    let transcript = &session.transcript;
    let here = transcript.steps.iter().rfind(|step| tools.iter().any(|tool| step.calls_of(&tool.name) > 0));
    let uses = || tools.iter().map(|tool| habits.tools.get(&tool.name).copied().unwrap_or_default());
    let times = uses().filter_map(|used| used.used_at).chain(here.map(|step| transcript.messages[step.message].at));
    times.reduce(f64::max).ok_or_else(|| uses().map(|used| used.idle_sessions).min().unwrap_or(0))
}

/// The heaviest first. `scale` turns estimated tokens into the provider's.
pub fn of(session: &Session, inventory: &Inventory, habits: &Habits, scale: f64, now: f64) -> Vec<Source> {
    // The first call writes the cache, and the others read it as far as this route has one.
    let prices = session.cache_facts().prices(&session.route, session.view_tokens());
    let price = session.route.has_prices().then_some(prices.write + 99.0 * prices.read);
    let part = |name: &str, tokens: u32, tools: &[&ActiveTool]| SourcePart {
        name: one_line(name, 120),
        slice: if tools.is_empty() { Slice::System } else { Slice::Tools },
        tokens,
        dollars: price.map(|price| price * f64::from(tokens)),
        used: match (!tools.is_empty()).then(|| last_use(session, habits, tools)) {
            None => String::new(),
            Some(Ok(at)) => format!("used {}", ago(now - at)),
            Some(Err(0)) => "not used yet".into(),
            Some(Err(sessions)) => format!("not used in {}", plural(sessions as usize, "session")),
        },
    };
    let mut pieces = pieces(session, inventory);
    pieces.sort_by(|a, b| a.source.cmp(&b.source).then(b.tokens.cmp(&a.tokens)));
    let source = |pieces: &[Piece]| {
        let scaled = |piece: &Piece| (f64::from(piece.tokens) * scale).round() as u32;
        let tools: Vec<&ActiveTool> = pieces.iter().filter_map(|piece| piece.tool).collect();
        let name = pieces[0].source.as_str();
        let is_optional = !tools.is_empty() && name != PI && name != OURS;
        Source {
            whole: part(name, pieces.iter().map(scaled).sum(), &tools),
            parts: pieces.iter().map(|piece| part(&piece.name, scaled(piece), piece.tool.as_slice())).collect(),
            unused: last_use(session, habits, &tools)
                .err()
                .filter(|_| is_optional)
                .map(|idle| (idle, switch_for(&tools))),
        }
    };
    let mut sources: Vec<Source> = pieces.chunk_by(|a, b| a.source == b.source).map(source).collect();
    sources.sort_by_key(|source| Reverse(source.whole.tokens));
    sources
}
