//! `/pcn estimate`: which sessions to replay, and the answer as text.

use std::path::{Path, PathBuf};

use pcn_core::{
    error::Refusal,
    report::{
        Reply,
        estimate::{Estimate, Findings, Row, Table},
    },
    text::{dollars, one_line, plural},
};
use unicode_width::UnicodeWidthStr;

use super::{keywords, subject};
use crate::app::engine::Engine;

/// Of 80, less the margins that Pi gives a notice.
const COLUMNS: usize = 78;
const GAP: &str = "  ";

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
    match keywords(typed).concat().as_str() {
        "" if own.is_empty() => {
            Err(Refusal("This Pi keeps no sessions. Name a folder, or say /pcn estimate all.".into()))
        }
        "" => Ok(own.into()),
        "all" if own.is_empty() || Path::new(own).starts_with(&usual) => Ok(usual),
        // A `sessionDir` of the user's own holds every project's.
        "all" => Ok(own.into()),
        _ => {
            // A terminal quotes a dropped folder, and Pi marks a completed path with `@`.
            let path = place.expand(typed.trim_start_matches('@').trim_matches(['"', '\'']), Path::new(&place.cwd));
            path.metadata().map_err(|cause| Refusal(format!("No estimate: {}: {cause}", shown(&path))))?;
            Ok(path)
        }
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
        notes.push(format!(
            "Made with this package, so both bills are estimates: {}.",
            plural(estimate.were_pruned, "session")
        ));
    }
    if estimate.had_shelf > 0 {
        notes.push(format!("With unused tools on the shelf: {}.", plural(estimate.had_shelf, "session")));
    }
    if estimate.lack_tools > 0 {
        let sessions = plural(estimate.lack_tools, "session");
        notes.push(format!("With no record of the tools on offer, so replayed with no shelf: {sessions}."));
    }
    notes.push("No model was asked. Fetches are the extra steps that get back a quoted text or a shelved tool.".into());

    let cost =
        if estimate.recorded > 0.0 { format!(", which cost {}", dollars(estimate.recorded)) } else { String::new() };
    let Findings { sessions, verdict, tables } = Findings::of(estimate);
    let head = format!("{} in {}{cost}.\n{verdict}", plural(sessions, "session"), shown(source));
    Reply::info(format!("{head}\n\n{}\n\n{}", lay_out(&tables), notes.join("\n")))
}

/// The tables share their columns, and names get the room that the figures leave.
fn lay_out(tables: &[Table]) -> String {
    let rows = || tables.iter().flat_map(|table| table.rows.iter().chain([&table.head]));
    let widths: [usize; 5] = std::array::from_fn(|at| rows().map(|row| row.figures[at].width()).max().unwrap_or(0));
    let left = COLUMNS.saturating_sub(widths.iter().map(|width| GAP.len() + width).sum());
    let room = rows().map(|row| GAP.len() + row.name.width()).max().unwrap_or(0).min(left);
    let line = |row: &Row, indent: &str| {
        let figures = row.figures.iter().zip(widths).map(|(figure, width)| format!("{GAP}{figure:>width$}"));
        fit(&format!("{indent}{}", row.name), room) + &figures.collect::<String>()
    };
    let table =
        |Table { head, rows }: &Table| rows.iter().fold(line(head, ""), |text, row| text + "\n" + &line(row, GAP));
    tables.iter().map(table).collect::<Vec<_>>().join("\n\n")
}

/// Cut or padded to this many columns of a terminal.
fn fit(text: &str, columns: usize) -> String {
    let mut fitted = text.to_owned();
    if text.width() > columns {
        while fitted.width() >= columns && fitted.pop().is_some() {}
        fitted.push('…');
    }
    let padding = " ".repeat(columns.saturating_sub(fitted.width()));
    fitted + &padding
}
