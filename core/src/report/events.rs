//! The event log. It is read off the session, so it is the same after a resume.

use serde::Serialize;
use ts_rs::TS;

use crate::{
    model::{
        entry::Kind,
        session::{MissCause, Session},
        view::Cause,
    },
    report::{ledger::Ledger, removed::Item},
    text::{abbreviate, dollars, one_line, plural},
};

const MOST_EVENTS: usize = 100;

#[derive(Clone, Copy, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum EventKind {
    Prompt,
    Step,
    Recall,
    Sweep,
    Compaction,
    Miss,
}

#[derive(Debug, Serialize, TS)]
pub struct Event {
    at: f64,
    kind: EventKind,
    text: String,
}

/// What the chart shows above a step.
#[derive(Clone, Copy, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum Mark {
    Sweep,
    Compaction,
    Miss,
}

/// What happened to the context before a step's request. The miss that a sweep or compaction brings is part of it.
pub fn marks(session: &Session, step: usize) -> impl Iterator<Item = Mark> {
    let call = &session.meter.calls[step];
    let swept = call.rewritten.is_some_and(|cause| cause != Cause::Neighbour);
    let marks =
        [(call.after_compaction, Mark::Compaction), (swept, Mark::Sweep), (miss(session, step).is_some(), Mark::Miss)];
    marks.into_iter().filter_map(|(happened, mark)| happened.then_some(mark))
}

/// The latest first. `removed` is in the order of time.
pub fn latest(session: &Session, ledger: &Ledger, removed: &[Item]) -> Vec<Event> {
    let Session { transcript, meter, .. } = session;
    let mut events = Vec::new();
    if let Some(cause) = meter.rewritten {
        events.extend(sweep(session, meter.calls.len(), cause, removed));
    }
    for message in transcript.messages.iter().rev() {
        let event = |kind, text| Event { at: message.at, kind, text };
        if events.len() >= MOST_EVENTS {
            break;
        } else if message.kind == Kind::User {
            events.push(event(
                EventKind::Prompt,
                format!("Prompt of {} tokens", abbreviate(meter.calibrated(message.tokens))),
            ));
        } else if message.kind == Kind::Compaction {
            let text = format!("Compacted into a summary of {} tokens", abbreviate(meter.calibrated(message.tokens)));
            events.push(event(EventKind::Compaction, text));
        } else if transcript.step_of(message).is_some() {
            let step = message.step;
            let fetches = ledger.lines[step].recalls > 0;
            let (kind, note) =
                if fetches { (EventKind::Recall, " fetches what was removed") } else { (EventKind::Step, "") };
            events.push(event(
                kind,
                format!("Step {}{note}: {}", step + 1, one_line(&transcript.describe(message), 100)),
            ));
            events.extend(miss(session, step).map(|text| event(EventKind::Miss, text)));
            events.extend(meter.calls[step].rewritten.and_then(|cause| sweep(session, step, cause, removed)));
        }
    }
    events
}

/// The change that was made to the view before a step.
fn sweep(session: &Session, step: usize, cause: Cause, removed: &[Item]) -> Option<Event> {
    let calls = &session.meter.calls;
    let why = match cause {
        Cause::Rent => "it pays",
        Cause::ColdCache => "the cache was cold",
        Cause::Limit => "the limit was near",
        Cause::Command => "you asked",
        Cause::Arrival | Cause::Neighbour | Cause::Curator | Cause::Upgrade => return None,
    };
    let until =
        |step: usize| calls.get(step).map_or(removed.len(), |call| removed.partition_point(|item| item.at <= call.at));
    let made = removed.get(step.checked_sub(1).map_or(0, until)..until(step)).unwrap_or_default();
    let at = made.last().map(|item| item.at).or(calls.get(step).or(calls.last()).map(|call| call.at))?;
    let mut text = match made.iter().filter(|item| item.rule.is_some()).count() {
        0 if cause == Cause::Command => format!("Changed what is sent, because {why}"),
        0 => format!("Swept, because {why}"),
        count => format!("Swept {}, because {why}", plural(count, "item")),
    };
    if let Some(miss) =
        session.meter.miss(step).filter(|miss| miss.cause == MissCause::Ours(cause) && miss.dollars > 0.0)
    {
        text += &format!(". The rewrite cost {}", dollars(miss.dollars));
    }
    Some(Event { at, kind: EventKind::Sweep, text })
}

fn miss(session: &Session, step: usize) -> Option<String> {
    let miss = session.meter.miss(step)?;
    let why = match miss.cause {
        MissCause::ModelSwitch => "the model changed",
        MissCause::Expiry => "the cache had expired",
        MissCause::Ours(Cause::Neighbour) => "another extension changed a message",
        MissCause::Other => "cause unknown",
        MissCause::Ours(_) | MissCause::Compaction => return None,
    };
    Some(format!("Cache miss on {} tokens: {why}", abbreviate(miss.tokens)))
}
