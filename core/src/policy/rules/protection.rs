//! What no rule may remove. Only results and steps with calls are ever candidates, so the user's words,
//! the answers to them, system messages and summaries are safe without a check.

use super::{Reach, Scope};

/// What was sent stays as it is for this many steps.
pub const RECENT_STEPS: usize = 4;

const INSTRUCTION_FILES: &[&str] = &[
    "SKILL.md",
    "AGENTS.md",
    "AGENTS.override.md",
    "CLAUDE.md",
    "CLAUDE.local.md",
    "GEMINI.md",
    "SYSTEM.md",
    "APPEND_SYSTEM.md",
    "copilot-instructions.md",
    ".cursorrules",
];

impl Scope<'_> {
    /// The first step whose request may change this one.
    pub(super) fn unprotected_from(&self, step: usize) -> usize {
        step + 1 + if self.reach == Reach::Recent { 1 } else { RECENT_STEPS }
    }

    pub fn protects(&self, index: usize) -> bool {
        let (transcript, shape) = (&self.session.transcript, &self.session.view.shapes[index]);
        if shape.restored || shape.withheld.is_some() || self.session.view.pins.cover(transcript, index) {
            return true;
        }
        let message = &transcript.messages[index];
        let Some(call) = transcript.call_of(message) else { return message.oversize };
        let instructs =
            || call.shows_files() && call.files.iter().any(|&file| is_instruction(&transcript.files.all[file].path));
        // Of several reads of one instruction file, the newest is enough.
        let replaced = message.covered_at.is_some() || !message.copied_at.is_empty();
        lists(&self.config.background_indexing.protected_tools, &call.tool) || (!replaced && instructs())
    }
}

pub fn lists(tools: &[String], tool: &str) -> bool {
    tools.iter().any(|listed| listed.eq_ignore_ascii_case(tool))
}

fn is_instruction(path: &str) -> bool {
    let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
    // A skill may be a single Markdown file in a folder of skills.
    let is_skill = name.ends_with(".md") && (folder == "skills" || folder.ends_with("/skills"));
    is_skill || name.ends_with(".mdc") || INSTRUCTION_FILES.iter().any(|known| known.eq_ignore_ascii_case(name))
}
