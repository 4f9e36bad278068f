//! The slash commands. Each takes what the user typed and gives the text to show.

mod completion;
pub mod context_map;
pub mod ctx;
mod doctor;
pub mod estimate;
mod grammar;
pub mod max_context;
pub mod pcn;
pub mod removed;
mod sources;
mod status;

#[cfg(test)]
pub use completion::Completion;
pub use completion::completions;
pub use doctor::Surroundings;
use grammar::{Forms, keywords, subject, unknown, usage};

/// Labelled lines, with the values under each other.
fn table(rows: &[(&str, String)]) -> String {
    let width = rows.iter().map(|(label, _)| label.len()).max().unwrap_or(0);
    rows.iter().map(|(label, value)| format!("{label:width$}  {value}")).collect::<Vec<_>>().join("\n")
}
