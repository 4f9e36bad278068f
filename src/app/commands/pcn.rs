//! `/pcn`: the switches, and the way to its other parts.

use pcn_core::{
    policy::{
        recall::Fetch,
        rules::{Reach, Scope},
    },
    report::{Reply, removed, sweep},
};

use super::{Forms, Surroundings, doctor, keywords, status, subject, unknown, usage};
use crate::app::{engine::Engine, error::Result, settings::Marker};

pub const FORMS: Forms = &[
    ("status", "what is in and out of the context"),
    ("sweep", "remove what is out of use now"),
    ("sweep --dry-run", "show what a sweep would remove, and its price"),
    ("restore REF|PATH|GLOB", "bring removed items back"),
    ("undo", "take back the latest restore"),
    ("pin", "list the pins"),
    ("pin REF|PATH|GLOB|TOOL", "keep this in the context"),
    ("unpin REF|PATH|GLOB", "let sweeps remove it again"),
    ("unpin all", "remove every pin"),
    ("estimate", "replay this project's sessions, to see what pruning would have saved"),
    ("estimate all", "the same for every project"),
    ("estimate FOLDER", "the same for the sessions in a folder"),
    ("doctor", "check the installation"),
    ("export", "save the doctor's report as Markdown"),
    ("enable", "turn on for this project"),
    ("disable", "turn off for this project"),
    ("enable dashboard", "turn the dashboard on for this project"),
    ("disable dashboard", "turn the dashboard off for this project"),
    ("enable curator", "let a decision model judge this project's conversations"),
    ("disable curator", "stop sending them to it"),
];

pub fn run(engine: &mut Engine, arguments: &str, surroundings: &Surroundings, fetch: Fetch, now: f64) -> Result<Reply> {
    engine.reload_config();
    let (keywords, subject) = (keywords(arguments), subject(arguments));
    match keywords.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [] | ["status"] => Ok(Reply::info(status::report(engine))),
        ["help"] => Ok(Reply::info(usage("pcn", FORMS))),
        ["sweep"] => Ok(with_scope(engine, |scope| sweep::sweep_now(scope, now))),
        ["sweep", "--dry-run"] | ["--dry-run"] => Ok(with_scope(engine, |scope| sweep::dry_run(scope, now))),
        ["removed", ..] => Ok(super::removed::run(engine, subject, fetch, now)?),
        ["restore" | "pin" | "unpin" | "undo" | "show" | "list" | "largest", ..] => {
            Ok(super::removed::run(engine, arguments, fetch, now)?)
        }
        ["map" | "dashboard"] => {
            Ok(Reply::info("Did you mean /context-map? It draws the map and links to the dashboard."))
        }
        ["doctor"] => Ok(doctor::report(engine, surroundings)),
        ["export"] => doctor::export(engine, surroundings, now),
        [verb @ ("enable" | "disable")] => switch_pruning(engine, verb == "enable"),
        [verb @ ("enable" | "disable"), "dashboard"] | ["dashboard", verb @ ("enable" | "disable")] => {
            engine.set_marker(Marker::DashboardDisabled, verb == "disable")?;
            Ok(Reply::info(format!(
                "The dashboard is {} for this project.",
                if verb == "enable" { "on" } else { "off" }
            )))
        }
        ["enable", "curator"] | ["curator", "enable"] => engine.switch_curator(true).map(|()| Reply::default()),
        ["disable", "curator"] | ["curator", "disable"] => engine
            .switch_curator(false)
            .map(|()| Reply::info("The curator is off for this project. What it removed stays in /removed.")),
        _ => Ok(unknown("pcn", FORMS, arguments)),
    }
}

fn switch_pruning(engine: &mut Engine, on: bool) -> Result<Reply> {
    engine.set_marker(Marker::Disabled, !on)?;
    Ok(if on { Reply::info("On for this project.") } else { removed::switch_off(engine.session(), engine.settings()) })
}

fn with_scope(engine: &Engine, sweep: impl FnOnce(&Scope) -> Reply) -> Reply {
    match Scope::of(engine.session(), engine.settings(), Reach::Idle) {
        Some(scope) => sweep(&scope),
        None => Reply::warning(format!("No sweep: pruning is {}.", status::mode(engine))),
    }
}
