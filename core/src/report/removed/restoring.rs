//! Bringing things back: for good by a restore, or for as long as a pin lasts.

use std::collections::BTreeSet;

use super::{describe, find, items, not_removed};
use crate::{
    error::{Refusal, Result},
    model::{
        entry::Kind,
        session::Session,
        transcript::Ref,
        view::{Cause, Decision, Pin, Pinned},
    },
    policy::{Settings, ceiling::Ceiling},
    report::Reply,
    text::{abbreviate, one_line, plural},
};

/// Far above any real path, and small enough for any glob to compile at once.
const LONGEST_PATTERN: usize = 1024;

pub fn restore(session: &Session, settings: &Settings, typed: &[&str]) -> Result<Reply> {
    let found = typed.iter().map(|text| find(session, text)).collect::<Result<Vec<_>>>()?;
    for &(reference, index) in &found {
        within_reach(session, reference, index)?;
        let is_out = match reference {
            Ref::Thinking(_) => session.view.shapes[index].thinking_omitted.is_some(),
            _ => session.view.is_removed(&session.transcript, index),
        };
        if !is_out {
            return Err(not_removed(reference));
        }
    }
    restore_found(session, settings, &found)
}

pub fn restore_all(session: &Session, settings: &Settings) -> Result<Reply> {
    let all = items(session).into_iter().map(|item| (item.reference, item.message));
    let found: Vec<_> = all.filter(|&(reference, index)| within_reach(session, reference, index).is_ok()).collect();
    if found.is_empty() {
        return Ok(Reply::info("There is nothing that can be restored."));
    }
    restore_found(session, settings, &found)
}

fn restore_found(session: &Session, settings: &Settings, found: &[(Ref, usize)]) -> Result<Reply> {
    let Session { transcript, view, .. } = session;
    let id = |index: usize| transcript.messages[index].id.clone();
    let (mut messages, mut thoughts) = (BTreeSet::new(), BTreeSet::new());
    for &(reference, index) in found {
        match reference {
            Ref::Step(step) => messages.extend(transcript.steps[step].messages()),
            Ref::Thinking(_) => {
                thoughts.insert(index);
                // A folded step has no place for thinking.
                messages.extend(view.is_removed(transcript, index).then_some(index));
            }
            _ => messages.extend([index]),
        }
    }
    let thinking: u32 = thoughts.iter().map(|&index| transcript.messages[index].thinking_tokens).sum();
    let decisions = messages.iter().map(|&index| Decision::Restore { target: id(index) });
    let decisions = decisions.chain(thoughts.iter().map(|&index| Decision::RestoreThinking { target: id(index) }));
    let subject = match found {
        [(reference, index)] => format!("{reference} ({})", describe(session, *reference, *index)),
        _ => plural(found.len(), "item"),
    };
    let tokens = regained(session, messages.iter().copied()) + thinking;
    commit(session, settings, format!("Restored {subject} for good."), decisions.collect(), tokens)
}

/// Refuses what no decision of ours can put into a request.
fn within_reach(session: &Session, reference: Ref, index: usize) -> Result<()> {
    let is_bound = matches!(reference, Ref::Thinking(step) if session.transcript.steps[step].route.binds_thinking);
    let obstacle = if session.view.shapes[index].withheld.is_some() {
        "Pi or another extension changed or dropped it, and that is theirs to undo"
    } else if !session.transcript.is_live(index) {
        "Pi compacted it into a summary"
    } else if is_bound {
        "this model binds thinking to the exact history before it, and would refuse the request"
    } else {
        return Ok(());
    };
    let recall = format!(" The model can still read it: ask it to recall {reference}.");
    let recall = if session.may_reveal(index) { &recall } else { "" };
    Err(Refusal(format!("{reference} cannot be put back: {obstacle}.{recall}")))
}

/// Estimated tokens that the view gains when these messages are whole again, and their steps unfolded.
fn regained(session: &Session, messages: impl Iterator<Item = usize>) -> u32 {
    let Session { transcript, view, .. } = session;
    let mut whole = BTreeSet::new();
    for index in messages.filter(|&index| view.is_removed(transcript, index)) {
        let step = &transcript.steps[transcript.messages[index].step];
        whole.extend([index, step.message]);
        whole.extend(step.results().filter(|&result| view.shapes[result].applied.is_none()));
    }
    whole.into_iter().map(|index| transcript.messages[index].tokens.saturating_sub(session.tokens_of(index))).sum()
}

/// Stores decisions that make the view `tokens` larger, if it still fits then.
fn commit(
    session: &Session,
    settings: &Settings,
    mut text: String,
    decisions: Vec<Decision>,
    tokens: u32,
) -> Result<Reply> {
    let shown = |tokens| abbreviate(session.meter.calibrated(tokens));
    let after = session.size().view.saturating_add(tokens);
    if let Some(ceiling) = Ceiling::of(session, settings).filter(|ceiling| tokens > 0 && after > ceiling.hard) {
        return Err(Refusal(format!(
            "Nothing was changed: that would bring back about {} tokens and make the context {}, but only {} fit. \
             Choose less, or ask the model to recall the part that it needs.",
            shown(tokens),
            shown(after),
            shown(ceiling.hard)
        )));
    }
    let record = session.record(Cause::Command, decisions);
    if tokens > 0 {
        text += &format!(" The next request grows by about {} tokens.", shown(tokens));
    }
    let mut decisions = record.iter().flat_map(|record| &record.decisions);
    if decisions.any(|decision| matches!(decision, Decision::OmitThinking { .. })) {
        text += " This model loses its thinking from there on.";
    }
    Ok(Reply::info(text).storing(record))
}

/// `r12` is a ref, and `./r12` a file.
fn is_ref(typed: &str) -> bool {
    typed.starts_with(char::is_alphabetic) && typed.chars().all(char::is_alphanumeric) && typed.parse::<Ref>().is_ok()
}

fn parse_pin(session: &Session, typed: &str) -> Result<Pin> {
    let transcript = &session.transcript;
    if is_ref(typed) {
        return Ok(Pin::Message(transcript.messages[find(session, typed)?.1].id.clone()));
    }
    if typed.len() > LONGEST_PATTERN {
        return Err(Refusal(format!("A path or glob may have at most {LONGEST_PATTERN} bytes.")));
    }
    let pattern = transcript.files.normalise(typed.trim_start_matches('@').trim_matches(['"', '\'']));
    Ok(Pin::Files(if pattern == transcript.files.normalise(".") { "**".into() } else { pattern }))
}

fn name(session: &Session, pin: &Pin) -> String {
    match pin {
        Pin::Files(pattern) => one_line(pattern, LONGEST_PATTERN),
        Pin::Message(id) => {
            let index = session.transcript.index_of(id);
            let found = index.and_then(|index| Some((session.transcript.messages[index].reference?, index)));
            found.map_or("a lost message".into(), |(reference, index)| {
                format!("{reference} ({})", describe(session, reference, index))
            })
        }
    }
}

pub fn pin(session: &Session, settings: &Settings, typed: &str) -> Result<Reply> {
    let pinned = Pinned::new(parse_pin(session, typed)?);
    let (name, covered) = (name(session, &pinned.pin), pinned.messages(&session.transcript).collect::<Vec<_>>());
    let text = match &pinned.pin {
        Pin::Files(pattern) => {
            if let Some(error) = Pinned::glob(pattern).err().filter(|_| covered.is_empty()) {
                return Err(Refusal(format!("{name} is not a valid glob: {}.", error.kind())));
            }
            format!("Pinned {name}: {} so far, and any later ones.", plural(covered.len(), "call"))
        }
        Pin::Message(_) => {
            let (reference, index) = find(session, typed)?;
            within_reach(session, reference, index)?;
            if !matches!(reference, Ref::Step(_)) && session.transcript.messages[index].kind != Kind::Result {
                return Err(Refusal(format!(
                    "Only results and steps can be pinned. Prompts and summaries always stay, \
                     and /removed restore brings thinking back. {reference} was left as it is."
                )));
            }
            format!("Pinned {name}.")
        }
    };
    let tokens = regained(session, covered.into_iter());
    commit(session, settings, text, vec![Decision::Pin { pin: pinned.pin }], tokens)
}

pub fn unpin(session: &Session, typed: &str) -> Result<Reply> {
    let only = (!typed.eq_ignore_ascii_case("all")).then(|| parse_pin(session, typed)).transpose()?;
    let all = session.view.pins.all().iter().map(|pinned| pinned.pin.clone());
    let going: Vec<Pin> = all.filter(|pin| only.as_ref().is_none_or(|only| pin == only)).collect();
    if going.is_empty() {
        return Ok(Reply::warning(format!("There is no such pin. {}", pins(session))));
    }

    let names: Vec<String> = going.iter().map(|pin| name(session, pin)).collect();
    let record = session.record(Cause::Command, going.into_iter().map(|pin| Decision::Unpin { pin }).collect());
    Ok(Reply::info(format!("Unpinned {}. The rules apply again at the next sweep.", names.join(", "))).storing(record))
}

/// The pins on this branch.
pub fn pins(session: &Session) -> String {
    let names: Vec<String> = session.view.pins.all().iter().map(|pinned| name(session, &pinned.pin)).collect();
    if names.is_empty() { "Nothing is pinned.".into() } else { format!("Pinned:\n  {}", names.join("\n  ")) }
}

/// The answer to `/pcn disable`. The raw history comes back if it fits.
pub fn switch_off(session: &Session, settings: &Settings) -> Reply {
    if session.view.first_changed(&session.transcript, &Decision::RestoreAll).is_none() {
        return Reply::info("Off for this project.");
    }
    let raw = abbreviate(session.raw_tokens());
    match Ceiling::of(session, settings).filter(|ceiling| session.size().raw > ceiling.soft) {
        Some(ceiling) => Reply::warning(format!(
            "Off for this project: nothing more is removed. The stubs in this session stay, because its whole history \
             (about {raw} tokens) does not fit in {}. Use /compact or /new to be rid of them.",
            abbreviate(session.meter.calibrated(ceiling.soft))
        )),
        None => Reply::info(format!(
            "Off for this project. The next request holds the whole history again, about {raw} tokens."
        ))
        .storing(session.record(Cause::Command, vec![Decision::RestoreAll])),
    }
}
