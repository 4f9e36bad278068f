//! The shelf: tools that stay active in Pi, but whose definitions are left out of requests until they are loaded.

use std::{collections::BTreeMap, sync::Arc};

use serde::{Deserialize, Serialize};

use super::Transcript;
use crate::{
    model::entry::{Kind, SystemPart},
    text::tokens,
};

/// The tool that lists the shelf and loads from it. Pi hides the shelved tools only while this one is active.
pub const LOAD_TOOL: &str = "context_load_tools";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shelved {
    pub name: String,
    /// What the model is shown in place of the definition.
    pub summary: String,
    /// Estimated tokens of the guidelines that Pi leaves out of the system prompt with it.
    pub guidelines: u32,
}

#[derive(Debug, Default)]
pub struct Shelf {
    /// A tool stays in this list once it is loaded, because the list is part of the cached prefix.
    pub tools: Vec<Shelved>,
    /// When they were shelved, in milliseconds since the epoch.
    pub at: f64,
    /// The tools that were loaded or pinned, each with the number of messages that there were then.
    pub loaded: BTreeMap<String, usize>,
    /// Those loaded since the last reply, each with the time of that.
    just_loaded: Vec<(String, f64)>,
    /// Estimated tokens of each definition that is hidden now.
    hidden: BTreeMap<String, u32>,
    /// Every active tool, hidden or not.
    pub offered: Arc<[String]>,
}

impl Shelf {
    /// The tools that have not been loaded.
    pub fn waiting(&self) -> impl Iterator<Item = &Shelved> {
        self.tools.iter().filter(|tool| !self.loaded.contains_key(&tool.name))
    }

    /// The tools that requests go without, and the estimated tokens that each would add.
    pub fn hidden(&self) -> impl Iterator<Item = (&Shelved, u32)> {
        self.tools.iter().filter_map(|tool| Some((tool, self.hidden.get(&tool.name)?.saturating_add(tool.guidelines))))
    }

    pub fn hides(&self, name: &str) -> bool {
        self.hidden.contains_key(name)
    }

    /// The user may load a tool while a reply is on its way. That reply was made without it, so it comes first.
    pub(super) fn note_reply(&mut self, index: usize, requested_at: f64) {
        let overtaken = self.just_loaded.drain(..).filter(|(_, at)| *at > requested_at);
        self.loaded.extend(overtaken.map(|(name, _)| (name, index + 1)));
    }

    pub fn tokens(&self) -> u32 {
        self.hidden().map(|(_, tokens)| tokens).fold(0, u32::saturating_add)
    }
}

impl Transcript {
    /// Whether no request has been made on this branch.
    pub fn is_unsent(&self) -> bool {
        !self.messages.iter().any(|message| message.kind == Kind::Assistant)
    }

    pub fn shelve(&mut self, tools: Vec<Shelved>, at: f64) {
        (self.shelf.tools, self.shelf.at) = (tools, at);
        self.update_system(Vec::new());
    }

    pub fn load(&mut self, names: &[String], at: f64) {
        for name in names {
            if !self.shelf.loaded.contains_key(name) {
                self.shelf.loaded.insert(name.clone(), self.messages.len());
                self.shelf.just_loaded.push((name.clone(), at));
            }
        }
        self.update_system(Vec::new());
    }

    /// Pi's system messages declare hidden tools too, so those are set aside after each change.
    pub(super) fn update_system(&mut self, parts: Vec<SystemPart>) {
        let hidden = std::mem::take(&mut self.shelf.hidden);
        self.system.extend(hidden.into_iter().map(|(name, tokens)| ((true, name), tokens)));
        for SystemPart { name, is_tool, text } in parts {
            match tokens::estimate(&text) {
                0 => self.system.remove(&(is_tool, name)),
                tokens => self.system.insert((is_tool, name), tokens),
            };
        }
        self.shelf.offered = self.system.keys().filter(|(is_tool, _)| *is_tool).map(|(_, name)| name.clone()).collect();
        if self.has_tool(LOAD_TOOL) {
            let take = |tool: &Shelved| Some((tool.name.clone(), self.system.remove(&(true, tool.name.clone()))?));
            self.shelf.hidden = self.shelf.waiting().filter_map(take).collect();
        }
        self.system_tokens = self.system.values().sum();
    }
}
