//! Pins, which bring back what they cover and keep it in the view until they are taken off.

use super::{
    LONGEST_PATTERN, Target, name,
    restoring::{commit, within_reach},
    similar_file,
};
use crate::{
    error::{Refusal, Result},
    model::{
        entry::Kind,
        session::Session,
        transcript::Ref,
        view::{Cause, Decision, Pin, Pinned},
    },
    policy::Settings,
    report::{Level, Reply},
    text::{one_line, plural},
};

/// Makes one pin for each ref, path or glob. A path that matches nothing yet is pinned with a warning.
pub fn pin(session: &Session, settings: &Settings, typed: &str, now: f64) -> Result<Reply> {
    let (mut lines, mut decisions, mut level) = (Vec::new(), Vec::new(), Level::Info);
    for target in Target::all(session, typed)? {
        let pinned = Pinned::new(target.pin(session));
        let name = describe(session, &pinned.pin);
        lines.push(match (target, pinned.messages(&session.transcript).count()) {
            (Target::Ref(reference, index), _) => {
                check_pinnable(session, reference, index)?;
                format!("Pinned {name}.")
            }
            (Target::Files(pattern), 0) => {
                Pinned::glob(&pattern)
                    .map_err(|bad| Refusal(format!("{name} is not a valid glob: {}.", bad.kind())))?;
                level = Level::Warning;
                format!("Pinned {name}, but nothing matches it yet.{}", similar_file(session, &pattern))
            }
            (Target::Files(_), calls) => {
                format!("Pinned {name}: {} so far, and any later ones.", plural(calls, "call"))
            }
        });
        decisions.push(Decision::Pin { pin: pinned.pin });
    }
    Ok(Reply { level, ..commit(session, settings, lines.join("\n"), decisions, now)? })
}

fn check_pinnable(session: &Session, reference: Ref, index: usize) -> Result<()> {
    within_reach(session, reference, index)?;
    if matches!(reference, Ref::Step(_)) || session.transcript.messages[index].kind == Kind::Result {
        return Ok(());
    }
    Err(Refusal(format!(
        "Only results and steps can be pinned. Prompts and summaries always stay, \
         and /removed restore brings thinking back. {reference} was left as it is."
    )))
}

/// Takes off the pins that are named, or `all`.
pub fn unpin(session: &Session, typed: &str) -> Result<Reply> {
    let mut going: Vec<Pin> = session.view.pins.all().iter().map(|pinned| pinned.pin.clone()).collect();
    if !typed.eq_ignore_ascii_case("all") {
        let mut named: Vec<Pin> = Target::all(session, typed)?.iter().map(|target| target.pin(session)).collect();
        // A pinned path with spaces may be typed without quotes.
        named.push(Pin::Files(session.transcript.files.normalise(typed)));
        going.retain(|pin| named.contains(pin));
    }
    if going.is_empty() {
        return Ok(Reply::warning(format!("There is no such pin. {}", pins(session))));
    }
    let names: Vec<String> = going.iter().map(|pin| describe(session, pin)).collect();
    let record = session.record(Cause::Command, going.into_iter().map(|pin| Decision::Unpin { pin }).collect());
    Ok(Reply::info(format!("Unpinned {}. The rules apply again at the next sweep.", names.join(", "))).storing(record))
}

/// Lists the pins on this branch.
pub fn pins(session: &Session) -> String {
    let names: Vec<String> = session.view.pins.all().iter().map(|pinned| describe(session, &pinned.pin)).collect();
    if names.is_empty() { "Nothing is pinned.".into() } else { format!("Pinned:\n  {}", names.join("\n  ")) }
}

fn describe(session: &Session, pin: &Pin) -> String {
    let transcript = &session.transcript;
    match pin {
        Pin::Files(pattern) => one_line(pattern, LONGEST_PATTERN),
        Pin::Message(id) => transcript
            .index_of(id)
            .and_then(|index| Some(name(session, transcript.messages[index].reference?, index)))
            .unwrap_or_else(|| "a message that is not on this branch".into()),
    }
}
