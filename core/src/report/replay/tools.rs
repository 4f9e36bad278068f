//! The tools that a recording began with, in the form in which the shelf is told of a live session's.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::{
    model::{
        entry::{Entry, Kind},
        inventory::{ActiveTool, Habits, Inventory},
        json::Json,
        transcript::Shelf,
    },
    text::{find_word, tokens::filler},
};

/// A file may claim any size.
const MOST_GUIDELINE_TOKENS: u32 = 10_000;

/// It has only the tools that `habits` know, since no other can be shelved. `shelf` is the one that was recorded.
pub fn inventory(entries: &[Entry], shelf: &Shelf, habits: &Habits) -> Inventory {
    let opening = entries.iter().take_while(|entry| entry.kind != Kind::Assistant).flat_map(|entry| &entry.parts);
    let parts: BTreeMap<_, _> = opening.map(|part| ((part.is_tool, &part.name), part.text.as_str())).collect();
    let sections: Vec<&str> = parts.iter().filter(|((is_tool, _), _)| !is_tool).map(|(_, text)| *text).collect();
    let known = parts.iter().filter(|((is_tool, name), _)| *is_tool && habits.tools.contains_key(*name));
    let mut tools: Vec<ActiveTool> = known.filter_map(|(_, definition)| tool(definition)).collect();
    tools.retain(|tool| !tool.is_core());
    let mut inventory = Inventory { system_prompt: sections.join("\n"), tools: Vec::new() };
    // Pi does not record whose a guideline is, but asks that each names its tool.
    for guideline in inventory.section("rules").lines().filter_map(|line| line.strip_prefix("- ")) {
        let named = tools.iter_mut().filter_map(|tool| Some((find_word(guideline, &tool.name)?, tool)));
        if let Some((_, tool)) = named.min_by_key(|(at, _)| *at) {
            tool.guidelines.push(guideline.to_owned());
        }
    }
    // Of a tool that stayed on the shelf, the recording has only their size.
    for tool in &mut tools {
        if let Some(shelved) = shelf.waiting().find(|shelved| shelved.name == tool.name) {
            tool.guidelines =
                Vec::from_iter((shelved.guidelines > 0).then(|| filler(shelved.guidelines.min(MOST_GUIDELINE_TOKENS))));
        }
    }
    inventory.tools = tools;
    inventory
}

fn tool(definition: &str) -> Option<ActiveTool> {
    let definition = &serde_json::from_str::<Value>(definition).ok()?;
    Some(ActiveTool {
        name: definition.string_at("name"),
        description: definition.string_at("description"),
        parameters: definition.value_at("parameters").to_string(),
        ..ActiveTool::default()
    })
}
