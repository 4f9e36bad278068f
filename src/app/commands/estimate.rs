//! `/pcn estimate`: which sessions to replay, and the answer as text.

use std::path::{Path, PathBuf};

use pcn_core::{
    error::Refusal,
    report::{
        Reply,
        estimate::{Comparison, Estimate},
        replay::Tally,
    },
    text::{abbreviate, dollars, one_line, plural},
};

use super::{keywords, subject};
use crate::app::engine::Engine;

pub fn is_asked(arguments: &str) -> bool {
    keywords(arguments).first().is_some_and(|word| word == "estimate")
}

/// The folder or file that the arguments name. `own` is where Pi keeps this project's sessions.
pub fn source(engine: &mut Engine, arguments: &str, own: &str) -> Result<PathBuf, Refusal> {
    engine.reload_config();
    if let Some(problem) = &engine.config_files().problem {
        return Err(Refusal(format!("No estimate until the config is fixed. {problem}")));
    }
    let (place, typed) = (engine.place(), subject(arguments));
    let usual = Path::new(&place.agent_dir).join("sessions");
    let source = match keywords(typed).concat().as_str() {
        "" if own.is_empty() => {
            return Err(Refusal("This Pi keeps no sessions. Name a folder, or say /pcn estimate all.".into()));
        }
        "" => own.into(),
        // A `sessionDir` of the user's own holds every project's.
        "all" if own.is_empty() || Path::new(own).starts_with(&usual) => usual,
        "all" => own.into(),
        // A terminal quotes a dropped folder, and Pi marks a completed path with `@`.
        _ => place.expand(typed.trim_start_matches('@').trim_matches(['"', '\'']), Path::new(&place.cwd)),
    };
    match source.metadata() {
        Ok(_) => Ok(source),
        Err(cause) => Err(Refusal(format!("No estimate: {}: {cause}", shown(&source)))),
    }
}

fn shown(path: &Path) -> String {
    one_line(&path.to_string_lossy(), 300)
}

/// `estimate` is None if the user stopped it.
pub fn answer(source: &Path, estimate: Option<&Estimate>) -> Reply {
    let Some(estimate) = estimate else { return Reply::info("The estimate was stopped.") };
    let skipped = estimate.skipped.iter().map(|(reason, skipped)| {
        let more = if skipped.count > skipped.examples.len() { ", …" } else { "" };
        format!("Skipped {}, {reason}: {}{more}", plural(skipped.count, "file"), skipped.examples.join(", "))
    });
    let mut notes: Vec<String> = skipped.collect();
    if estimate.sessions == 0 {
        notes.insert(0, format!("There is no session to replay in {}.", shown(source)));
        return Reply::warning(notes.join("\n"));
    }
    if estimate.damaged_lines > 0 {
        notes.push(format!("Left out {}.", plural(estimate.damaged_lines, "damaged line")));
    }
    if estimate.were_pruned > 0 {
        notes.push(format!("Already pruned, so replayed on both sides: {}.", plural(estimate.were_pruned, "session")));
    }
    notes.push("No model was asked. A fetch is counted when a step quotes something that was out of view.".into());

    let cost =
        if estimate.recorded > 0.0 { format!(", which cost {}", dollars(estimate.recorded)) } else { String::new() };
    let head = format!("{} in {}{cost}.\n{}", plural(estimate.sessions, "session"), shown(source), estimate.verdict());
    let mut models: Vec<&Comparison> = estimate.models.values().collect();
    models.sort_by(|a, b| b.bare.dollars.total_cmp(&a.bare.dollars).then(b.bare.sent.cmp(&a.bare.sent)));
    models.extend((models.len() > 1).then_some(&estimate.total));
    let is_among_best = |session: &&Comparison| estimate.best.iter().any(|best| best.name == session.name);
    let groups = [
        ("Model", models),
        ("minRangeTurns", estimate.choices.iter().collect()),
        ("Gains most", estimate.best.iter().filter(|_| estimate.sessions > 1).collect()),
        ("Gains least", estimate.worst.iter().filter(|session| !is_among_best(session)).collect()),
    ];
    Reply::info(format!("{head}\n\n{}\n\n{}", table(&groups), notes.join("\n")))
}

fn table(groups: &[(&str, Vec<&Comparison>)]) -> String {
    let mut rows = Vec::new();
    for (title, comparisons) in groups.iter().filter(|(_, comparisons)| !comparisons.is_empty()) {
        rows.push([title, "Bare Pi", "Pruned", "Saved", "Compactions", "Extra fetches"].map(str::to_owned));
        rows.extend(comparisons.iter().map(|comparison| cells(comparison)));
        rows.push(Default::default());
    }
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let line = |row: &[String; 6]| {
        let figures: String = (1..row.len()).map(|at| format!("  {:>1$}", row[at], width(at))).collect();
        format!("{:1$}{figures}", row[0], width(0)).trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n").trim_end().to_owned()
}

fn cells(comparison: &Comparison) -> [String; 6] {
    let Comparison { name, bare, pruned } = comparison;
    let amount = |side: &Tally| match u32::try_from(side.sent) {
        _ if comparison.has_prices() => dollars(side.dollars),
        Ok(tokens) => format!("{} tokens", abbreviate(tokens)),
        Err(_) => format!("{}M tokens", side.sent / 1_000_000),
    };
    [
        format!("  {name}"),
        amount(bare),
        amount(pruned),
        format!("{}%", (100.0 * comparison.saved()).round() as i64),
        format!("{} → {}", bare.compactions, pruned.compactions),
        (i64::from(pruned.fetches) - i64::from(bare.fetches)).to_string(),
    ]
}
