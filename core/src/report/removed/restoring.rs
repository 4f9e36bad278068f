//! Bringing removed items back into the view, and undoing that.

use std::collections::BTreeSet;

use ahash::AHashSet;

use super::{Target, items, name};
use crate::{
    error::{Refusal, Result},
    model::{
        session::Session,
        transcript::Ref,
        view::{Cause, Decision},
    },
    policy::{Settings, ceiling::Ceiling},
    report::{Reply, effect::Effect},
    text::{abbreviate, plural},
};

/// Restores refs, and every removed call on the files that a path or glob names.
pub fn restore(session: &Session, settings: &Settings, typed: &str, now: f64) -> Result<Reply> {
    let mut found = Vec::new();
    for target in Target::all(session, typed)? {
        let removed = target.removed(session)?.into_iter();
        let (reachable, mut others): (Vec<_>, Vec<_>) =
            removed.partition(|&(reference, index)| within_reach(session, reference, index).is_ok());
        if let Some((reference, index)) = others.pop().filter(|_| reachable.is_empty()) {
            within_reach(session, reference, index)?;
        }
        found.extend(reachable);
    }
    let mut seen = AHashSet::new();
    found.retain(|(reference, _)| seen.insert(*reference));
    restore_found(session, settings, &found, now)
}

pub fn restore_all(session: &Session, settings: &Settings, now: f64) -> Result<Reply> {
    let all = items(session).into_iter().map(|item| (item.reference, item.message));
    let found: Vec<_> = all.filter(|&(reference, index)| within_reach(session, reference, index).is_ok()).collect();
    if found.is_empty() {
        let is_shelf_empty = session.transcript.shelf.hidden().next().is_none();
        return Ok(Reply::info(if is_shelf_empty {
            "There is nothing that can be restored."
        } else {
            "Only shelved tools are left, and those are restored by name: /removed restore TOOL."
        }));
    }
    restore_found(session, settings, &found, now)
}

fn restore_found(session: &Session, settings: &Settings, found: &[(Ref, usize)], now: f64) -> Result<Reply> {
    let Session { transcript, view, .. } = session;
    let id = |index: usize| transcript.messages[index].id.clone();
    let (mut messages, mut thoughts) = (BTreeSet::new(), BTreeSet::new());
    for &(reference, index) in found {
        match reference {
            Ref::Step(step) => messages.extend(transcript.steps[step].messages()),
            Ref::Thinking(_) => {
                thoughts.insert(index);
                // Thinking can only be sent with its step, so a folded step comes back too.
                messages.extend(view.is_removed(transcript, index).then_some(index));
            }
            _ => messages.extend([index]),
        }
    }
    let decisions = messages.iter().map(|&index| Decision::Restore { target: id(index) });
    let decisions = decisions.chain(thoughts.iter().map(|&index| Decision::RestoreThinking { target: id(index) }));
    let subject = match *found {
        [(reference, index)] => name(session, reference, index),
        _ => plural(found.len(), "item"),
    };
    commit(session, settings, format!("Restored {subject} until you say /removed undo."), decisions.collect(), now)
}

/// Takes back the latest restore on this branch that has not been undone.
pub fn undo(session: &Session, settings: &Settings, now: f64) -> Result<Reply> {
    if session.view.restores.latest(&session.transcript).next().is_none() {
        return Ok(Reply::info("There is no restore to undo. To take a pin off, use /pcn unpin."));
    }
    commit(session, settings, "Undid the latest restore.".into(), vec![Decision::UndoRestore], now)
}

/// Refuses what no decision of ours can put into a request.
pub(super) fn within_reach(session: &Session, reference: Ref, index: usize) -> Result<()> {
    let is_bound = matches!(reference, Ref::Thinking(step) if session.transcript.steps[step].is_bound);
    let obstacle = if session.view.shapes[index].withheld.is_some() {
        "Pi or another extension changed or dropped it, and that is theirs to undo"
    } else if !session.transcript.is_live(index) {
        "Pi compacted it into a summary"
    } else if session.view.is_hidden(&session.transcript, index) {
        "a stopgap summary stands for it, because there was no room"
    } else if is_bound {
        "this model binds thinking to the exact history before it, and would refuse the request"
    } else {
        return Ok(());
    };
    let recall = format!(" The model can still read it: ask it to recall {reference}.");
    let recall = if session.may_reveal(index) { &recall } else { "" };
    Err(Refusal(format!("{reference} cannot be put back: {obstacle}.{recall}")))
}

/// The answer that stores `decisions`: `text`, then their price. It is refused if the view would no longer fit.
pub(super) fn commit(
    session: &Session,
    settings: &Settings,
    text: String,
    decisions: Vec<Decision>,
    now: f64,
) -> Result<Reply> {
    let Some(record) = session.record(Cause::Command, decisions) else { return Ok(Reply::info(text)) };
    let effect = Effect::of(session, &record, now);
    if let Some(ceiling) = Ceiling::of(session, settings).filter(|room| effect.grows() && effect.size() > room.hard) {
        let [after, room] = [effect.size(), ceiling.hard].map(|tokens| abbreviate(session.meter.calibrated(tokens)));
        return Err(Refusal(format!(
            "Nothing was changed: that would bring back about {} tokens and make the context {after}, but only {room} \
             fit. Choose less, or ask the model to recall the part that it needs.",
            abbreviate(effect.difference())
        )));
    }
    Ok(Reply::info(text + &effect.describe()).storing(Some(record)))
}

/// The answer to `/pcn disable`. The whole history comes back if it fits.
pub fn switch_off(session: &Session, settings: &Settings) -> Reply {
    if session.view.first_changed(&session.transcript, &Decision::RestoreAll).is_none() {
        return Reply::info("Off for this project.");
    }
    let raw = abbreviate(session.raw_tokens());
    match Ceiling::of(session, settings).filter(|ceiling| session.size().raw > ceiling.soft) {
        Some(ceiling) => Reply::warning(format!(
            "Off for this project: nothing more is removed. What is already out stays out, because the whole history \
             (about {raw} tokens) does not fit in {}. Use /compact or /new for a fresh start.",
            abbreviate(session.meter.calibrated(ceiling.soft))
        )),
        None => Reply::info(format!(
            "Off for this project. The next request holds the whole history again, about {raw} tokens."
        ))
        .storing(session.record(Cause::Command, vec![Decision::RestoreAll])),
    }
}
