//! `/pcn`: the switches, and the way to its other parts.

use super::{Forms, Reply, Surroundings, doctor, status, sweep, usage};
use crate::{
    config::Marker,
    curator, disk,
    engine::Engine,
    error::Result,
    removed,
    text::{compact, one_line},
    view::{Cause, Decision},
};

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
    engine.reload_settings();
    let lower = arguments.to_lowercase();
    // A path keeps its case and its spaces.
    let subject = arguments.trim().split_once(char::is_whitespace).unwrap_or_default().1.trim();
    match lower.split_whitespace().collect::<Vec<_>>()[..] {
        [] | ["status"] => Ok(Reply::info(status::report(engine))),
        ["help"] => Ok(Reply::info(usage("pcn", FORMS))),
        ["sweep"] => Ok(sweep::run(engine, now)),
        ["pin"] => Ok(Reply::info(removed::pins(&engine.session))),
        ["pin", ..] => removed::pin(engine, subject),
        ["unpin"] => Ok(Reply::info(format!("Name a pin, or say /pcn unpin all. {}", removed::pins(&engine.session)))),
        ["unpin", ..] => removed::unpin(engine, subject),
        ["doctor"] => Ok(doctor::report(engine, surroundings)),
        ["export"] => doctor::export(engine, surroundings, now),
        ["enable"] => mark(engine, Marker::Disabled, false).map(|()| Reply::info("On for this project.")),
        ["disable"] => mark(engine, Marker::Disabled, true).map(|()| disabled(engine)),
        ["enable", "dashboard"] => mark(engine, Marker::DashboardDisabled, false)
            .map(|()| Reply::info("The dashboard is on for this project.")),
        ["disable", "dashboard"] => mark(engine, Marker::DashboardDisabled, true)
            .map(|()| Reply::info("The dashboard is off for this project.")),
        ["enable", "curator"] => curator::switch(engine, true),
        ["disable", "curator"] => curator::switch(engine, false),
        _ => Ok(Reply::error(format!("Unknown: /pcn {}\n{}", one_line(arguments, 60), usage("pcn", FORMS)))),
    }
}

fn mark(engine: &mut Engine, marker: Marker, present: bool) -> Result<()> {
    let path = engine.place.marker(marker);
    if present { disk::write_private(&path, b"") } else { disk::remove(&path) }?;
    engine.reload_settings();
    Ok(())
}

/// Goes back to the raw history where that fits.
fn disabled(engine: &Engine) -> Reply {
    let session = &engine.session;
    if session.view.first_changed(&session.transcript, &Decision::RestoreAll).is_none() {
        return Reply::info("Off for this project.");
    }
    let raw = compact(session.raw_tokens());
    match engine.ceiling().filter(|ceiling| session.size().raw > ceiling.soft) {
        Some(ceiling) => Reply::warning(format!(
            "Off for this project: nothing more is removed. The stubs in this session stay, because its whole history \
             (about {raw} tokens) does not fit in {}. Use /compact or /new to be rid of them.",
            compact(session.meter.calibrated(ceiling.soft))
        )),
        None => Reply::info(format!(
            "Off for this project. The next request holds the whole history again, about {raw} tokens."
        ))
        .storing(session.record(Cause::Command, vec![Decision::RestoreAll])),
    }
}
