//! The fixed part of a request as Pi holds it now, and how its tools were used in other sessions.

use std::collections::BTreeMap;

use serde::Deserialize;
use ts_rs::TS;

use crate::text::{lists, tokens};

/// An extension may replace one of these, and Pi's prompt still counts on it.
const CORE_TOOLS: &str = "read bash powershell edit write grep find ls codemode tool_search";

#[derive(Debug, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Inventory {
    pub system_prompt: String,
    /// The active ones.
    pub tools: Vec<ActiveTool>,
}

#[derive(Debug, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ActiveTool {
    pub name: String,
    pub description: String,
    /// Its schema, as JSON.
    pub parameters: String,
    pub guidelines: Vec<String>,
    /// As Pi names it: `builtin`, `npm:pi-web-access`, `cli`.
    pub source: String,
    /// The file of the extension that registered it.
    pub path: String,
    /// Its group, such as an MCP server.
    pub namespace: Option<String>,
    /// Other tools are called through it.
    pub reaches_tools: bool,
}

impl ActiveTool {
    pub fn is_core(&self) -> bool {
        lists(CORE_TOOLS, &self.name) || (self.source == "builtin" && self.namespace.is_none())
    }

    /// Estimated, in the form in which Pi's system message declares it.
    pub fn definition_tokens(&self) -> u32 {
        let [name, description] = [&self.name, &self.description].map(|text| serde_json::Value::from(text.as_str()));
        tokens::estimate(&format!(r#"{{"name":{name},"description":{description},"parameters":{}}}"#, self.parameters))
    }

    pub fn guideline_tokens(&self) -> u32 {
        self.guidelines.iter().map(|line| tokens::estimate(&format!("- {line}\n"))).sum()
    }
}

impl Inventory {
    /// The text of one of the system prompt's sections, or nothing.
    pub fn section(&self, name: &str) -> &str {
        let rest = self.system_prompt.split_once(&format!("<{name}>\n")).map_or("", |(_, rest)| rest);
        rest.rsplit_once(&format!("\n</{name}>")).map_or("", |(text, _)| text)
    }

    /// A tool's line in the system prompt's list of tools, after its name.
    pub fn snippet(&self, tool: &ActiveTool) -> &str {
        let opening = format!("- {}: ", tool.name);
        self.section("tools").lines().find_map(|line| line.strip_prefix(&opening)).unwrap_or_default()
    }

    /// What the user wrote of the system prompt: its opening, if they replaced Pi's, their addendum and instruction files.
    pub fn instructions(&self) -> [&str; 3] {
        let has_own_opening = self.section("tools").is_empty();
        let opening = if has_own_opening { &self.system_prompt } else { "" };
        [opening, self.section("addendum"), self.section("project_context")]
    }
}

/// What the analytics database knows of one tool.
#[derive(Clone, Copy, Debug, Default)]
pub struct ToolUse {
    /// Its last call, in milliseconds since the epoch.
    pub used_at: Option<f64>,
    /// The sessions since then that offered it, and their steps.
    pub idle_sessions: u32,
    pub idle_steps: u32,
}

/// The means of `Habits` are over this many of the latest steps.
pub const RECENT_STEPS: u32 = 5000;

/// How the user has worked in other sessions.
#[derive(Clone, Debug, Default)]
pub struct Habits {
    pub tools: BTreeMap<String, ToolUse>,
    /// Means: the steps of a session, and the tokens of a request.
    pub steps: f64,
    pub request_tokens: f64,
}
