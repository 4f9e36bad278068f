//! `/pcn`: the switches, and the way to its other parts.

use pcn_core::{
    policy::rules::{Reach, Scope},
    report::{Reply, removed, sweep::sweep_now},
    text::one_line,
};

use super::{Forms, Surroundings, doctor, status, usage};
use crate::app::{engine::Engine, error::Result, settings::Marker};

pub const FORMS: Forms = &[
    ("status", "what is in and out of the context"),
    ("sweep", "remove what is out of use now"),
    ("pin", "list the pins"),
    ("pin REF|PATH|GLOB", "keep this in the context"),
    ("unpin REF|PATH|GLOB", "let the rules have it again"),
    ("unpin all", "remove every pin"),
    ("doctor", "check the installation"),
    ("export", "save the doctor's report as Markdown"),
    ("enable", "turn on for this project"),
    ("disable", "turn off for this project"),
    ("enable dashboard", "turn the dashboard on for this project"),
    ("disable dashboard", "turn the dashboard off for this project"),
    ("enable curator", "let a decision model judge this project's conversations"),
    ("disable curator", "stop sending them to it"),
];

pub fn run(engine: &mut Engine, arguments: &str, surroundings: &Surroundings, now: f64) -> Result<Reply> {
    engine.reload_config();
    let lower = arguments.to_lowercase();
    // A path keeps its case and its spaces.
    let subject = arguments.trim().split_once(char::is_whitespace).unwrap_or_default().1.trim();
    match lower.split_whitespace().collect::<Vec<_>>()[..] {
        [] | ["status"] => Ok(Reply::info(status::report(engine))),
        ["help"] => Ok(Reply::info(usage("pcn", FORMS))),
        ["sweep"] => Ok(sweep(engine, now)),
        ["pin"] => Ok(Reply::info(removed::pins(engine.session()))),
        ["pin", ..] => Ok(removed::pin(engine.session(), engine.settings(), subject)?),
        ["unpin"] => Ok(Reply::info(format!("Name a pin, or say /pcn unpin all. {}", removed::pins(engine.session())))),
        ["unpin", ..] => Ok(removed::unpin(engine.session(), subject)?),
        ["doctor"] => Ok(doctor::report(engine, surroundings)),
        ["export"] => doctor::export(engine, surroundings, now),
        ["enable"] => engine.set_marker(Marker::Disabled, false).map(|()| Reply::info("On for this project.")),
        ["disable"] => {
            engine.set_marker(Marker::Disabled, true).map(|()| removed::switch_off(engine.session(), engine.settings()))
        }
        ["enable", "dashboard"] => engine
            .set_marker(Marker::DashboardDisabled, false)
            .map(|()| Reply::info("The dashboard is on for this project.")),
        ["disable", "dashboard"] => engine
            .set_marker(Marker::DashboardDisabled, true)
            .map(|()| Reply::info("The dashboard is off for this project.")),
        ["enable", "curator"] => engine.switch_curator(true).map(|()| Reply::default()),
        ["disable", "curator"] => engine
            .switch_curator(false)
            .map(|()| Reply::info("The curator is off for this project. What it removed stays in /removed.")),
        _ => Ok(Reply::error(format!("Unknown: /pcn {}\n{}", one_line(arguments, 60), usage("pcn", FORMS)))),
    }
}

fn sweep(engine: &Engine, now: f64) -> Reply {
    match Scope::of(engine.session(), engine.settings(), Reach::Idle) {
        Some(scope) => sweep_now(&scope, now),
        None => Reply::warning(format!("No sweep: pruning is {}.", status::mode(engine))),
    }
}
