//! The event log and the chart's marks. They are read off the session, so they are the same after a resume.

use serde::Serialize;
use ts_rs::TS;

use super::{Detail, label, ledger::Ledger, sweep};
use crate::{
    model::{
        entry::Kind,
        session::{MissCause, Session, Sweep},
        view::Cause,
    },
    text::{abbreviate, dollars, one_line},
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

/// What happened just before a step's request. A cache miss that a sweep or a compaction caused gets no mark of its own.
pub fn marks(session: &Session, step: usize) -> impl Iterator<Item = Mark> {
    let marks = [
        (session.meter.calls[step].after_compaction, Mark::Compaction),
        (!sweeps_before(session, step).is_empty(), Mark::Sweep),
        (miss(session, step).is_some(), Mark::Miss),
    ];
    marks.into_iter().filter_map(|(happened, mark)| happened.then_some(mark))
}

/// How often the branch was compacted, also since its last step.
pub fn compactions(session: &Session) -> usize {
    session.transcript.messages.iter().filter(|message| message.kind == Kind::Compaction).count()
}

/// The latest first.
pub fn latest(session: &Session, ledger: &Ledger, detail: Detail) -> Vec<Event> {
    let Session { transcript, meter, .. } = session;
    let sweeps = |step| sweeps_before(session, step).iter().rev().map(|sweep| swept(session, sweep));
    let mut events: Vec<Event> = sweeps(transcript.steps.len()).collect();
    for (index, message) in transcript.messages.iter().enumerate().rev() {
        if events.len() >= MOST_EVENTS {
            break;
        }
        let event = |kind, text| Event { at: message.at, kind, text };
        let size = || abbreviate(meter.calibrated(message.tokens));
        let what = || one_line(&label::of_message(session, index, detail), 100);
        match message.kind {
            Kind::User => events.push(event(EventKind::Prompt, format!("Prompt of {} tokens", size()))),
            Kind::Aside => events.push(event(EventKind::Prompt, format!("Added {} tokens: {}", size(), what()))),
            Kind::Compaction => {
                events.push(event(EventKind::Compaction, format!("Compacted into a summary of {} tokens", size())));
            }
            Kind::Assistant if !message.failed => {
                let step = message.step;
                let (kind, note) = match ledger.lines[step].recalls {
                    0 => (EventKind::Step, ""),
                    _ => (EventKind::Recall, " fetches what was removed"),
                };
                events.push(event(kind, format!("Step {}{note}: {}", step + 1, what())));
                events.extend(miss(session, step).map(|text| event(EventKind::Miss, text)));
                events.extend(sweeps(step));
            }
            _ => {}
        }
    }
    events
}

/// The sweeps that this step's request was the first to be sent with.
fn sweeps_before(session: &Session, step: usize) -> &[Sweep] {
    let first_from = |step| session.sweeps.partition_point(|sweep| sweep.step < step);
    &session.sweeps[first_from(step)..first_from(step + 1)]
}

fn swept(session: &Session, sweep: &Sweep) -> Event {
    let mut text = sweep::summary(session, sweep);
    let rewrite = session.meter.miss(sweep.step).filter(|miss| miss.cause == MissCause::Ours(sweep.cause));
    if let Some(miss) = rewrite.filter(|miss| miss.dollars > 0.0) {
        text += &format!(". The rewrite cost {}", dollars(miss.dollars));
    }
    Event { at: sweep.at, kind: EventKind::Sweep, text }
}

fn miss(session: &Session, step: usize) -> Option<String> {
    let miss = session.meter.miss(step)?;
    let why = match miss.cause {
        MissCause::ModelSwitch => "the model changed",
        MissCause::Expiry => "the cache had expired",
        MissCause::Ours(Cause::Neighbour) => "another extension changed a message",
        MissCause::Ours(Cause::Shelf) => "a shelved tool was loaded",
        MissCause::Ours(_) if sweeps_before(session, step).is_empty() => "a restore, a pin or /ctx think",
        MissCause::Other => "cause unknown",
        MissCause::Ours(_) | MissCause::Compaction => return None,
    };
    Some(format!("Cache miss on {} tokens: {why}", abbreviate(miss.tokens)))
}
