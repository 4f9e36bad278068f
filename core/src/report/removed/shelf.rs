//! The shelf in `/removed`: counting it, and taking tools off it.

use super::Tally;
use crate::{
    model::{inventory::Inventory, session::Session},
    policy::shelf,
    report::{Reply, typing},
    text::{one_line, plural},
};

/// Adds the shelf to a count of what is out: `3 results; 2 shelved tools`.
pub fn with_shelf(summary: String, tools: usize) -> String {
    match (tools, summary.is_empty() || summary == Tally::of(&[]).to_string()) {
        (0, _) => summary,
        (_, true) => plural(tools, "shelved tool"),
        (_, false) => format!("{summary}; {}", plural(tools, "shelved tool")),
    }
}

/// The answer to `restore` or `pin`, if all that was typed are the names of tools. `./name` is a file.
pub fn unshelve(session: &Session, inventory: &Inventory, typed: &str) -> Option<Reply> {
    let transcript = &session.transcript;
    let is_tool = |name: &str| {
        transcript.shelf.tools.iter().any(|tool| tool.name == name)
            || (transcript.is_unsent() && inventory.tools.iter().any(|tool| tool.name == name))
    };
    let names: Vec<String> = typing::words(typed).into_iter().map(String::from).collect();
    if names.is_empty() || !names.iter().all(|name| is_tool(name)) {
        return None;
    }
    let mut text = format!("The model has {} for the rest of this session.", one_line(&names.join(", "), 400));
    if names.iter().any(|name| transcript.shelf.hides(name)) && !session.adds_tools_in_place() {
        text += " This model's cache is written again for that";
        text += if session.route.binds_thinking { ", and it loses its earlier thinking." } else { "." };
    }
    text += " To keep a tool in every session, list it under tools.keep in config.yaml.";
    Some(Reply::info(text).storing(shelf::load(session, names)))
}
