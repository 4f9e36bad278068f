//! The slash commands. Each takes what the user typed and gives the text to show.

pub mod context_map;
pub mod ctx;
mod doctor;
pub mod max_context;
pub mod pcn;
pub mod removed;
mod status;

pub use doctor::Surroundings;
use serde::Serialize;
use ts_rs::TS;

/// One form of a command's arguments.
#[derive(Clone, Copy, Debug, Serialize, TS)]
pub struct Completion {
    pub value: &'static str,
    pub description: &'static str,
}

/// A command's forms, each with what it does.
pub type Forms = &'static [(&'static str, &'static str)];

/// The forms of `/command` that start with what has been typed.
pub fn completions(command: &str, typed: &str) -> Vec<Completion> {
    let forms = match command {
        "pcn" => pcn::FORMS,
        "max-context" => max_context::FORMS,
        "ctx" => ctx::FORMS,
        "removed" => removed::FORMS,
        "context-map" => context_map::FORMS,
        _ => &[],
    };
    let typed = typed.trim_start().to_lowercase();
    // What follows a form in capitals stands for the user's own value.
    let literal =
        |form: &'static str| form.split_at(form.find(|c: char| c.is_ascii_uppercase()).unwrap_or(form.len())).0;
    let all = forms.iter().map(|&(form, description)| Completion { value: literal(form), description });
    // A form that is typed out needs no menu, which would swallow the Enter key.
    if all.clone().any(|completion| completion.value == typed) {
        return Vec::new();
    }
    all.filter(|completion| completion.value.starts_with(&typed)).collect()
}

pub fn usage(command: &str, forms: Forms) -> String {
    let width = forms.iter().map(|(form, _)| form.len()).max().unwrap_or(0);
    forms
        .iter()
        .map(|(form, description)| format!("/{command} {form:width$}  {description}"))
        .collect::<Vec<_>>()
        .join("\n")
}

/// Labelled lines, with the values under each other.
pub fn table(rows: &[(&str, String)]) -> String {
    let width = rows.iter().map(|(label, _)| label.len()).max().unwrap_or(0);
    rows.iter().map(|(label, value)| format!("{label:width$}  {value}")).collect::<Vec<_>>().join("\n")
}
