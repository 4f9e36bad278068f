//! Which files are replayed. No real session comes near these limits, and they bound the time that any file can take.

use ahash::AHashSet;

use crate::{model::entry::Kind, report::replay::Recording};

const MOST_LINES: usize = 200_000;
const MOST_STEPS: usize = 20_000;
const MOST_SYSTEM_MESSAGES: usize = 5000;
const MOST_TOOLS: usize = 2000;

/// The session in this text, or why it is skipped.
pub fn screen(text: &str) -> Result<Recording, String> {
    let within = |count, most: usize, what| if count > most { Err(format!("more than {most} {what}")) } else { Ok(()) };
    within(text.lines().count(), MOST_LINES, "lines")?;
    let recording = Recording::read(text);
    let entries = || recording.entries.iter();
    if entries().all(|entry| entry.kind == Kind::Unrelated) && recording.cwd.is_empty() {
        return Err("not a Pi session".into());
    }
    let count = |kind| entries().filter(|entry| entry.kind == kind).count();
    within(count(Kind::Assistant), MOST_STEPS, "steps")?;
    within(count(Kind::System), MOST_SYSTEM_MESSAGES, "system messages")?;
    let tools = entries().flat_map(|entry| &entry.parts).filter(|part| part.is_tool);
    within(tools.map(|tool| &tool.name).collect::<AHashSet<_>>().len(), MOST_TOOLS, "tools")?;
    Ok(recording)
}
