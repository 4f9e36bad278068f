//! What a session has to add to the database. Rows hold sizes, labels and reasons, never a conversation's text.

use pcn_core::{
    model::{entry::Usage, session::Session},
    report::ledger::Ledger,
};
use rusqlite::types::Value;

#[derive(Debug)]
pub struct Insert {
    pub table: &'static str,
    /// In the order of the table's columns.
    pub values: Vec<Value>,
}

/// How much of the branch has been handed to the store.
#[derive(Debug, Default)]
pub struct Recorded {
    steps: usize,
    spending: usize,
    /// For each message, when the removal that was recorded for it was decided.
    removals: Vec<f64>,
}

#[derive(Default)]
struct Call<'a> {
    /// The step's entry. For other spending, that of the step before.
    entry: &'a str,
    at: f64,
    kind: &'a str,
    model: &'a str,
    usage: Usage,
    bare_cost: f64,
    view: u32,
    raw: u32,
    sweep: Option<String>,
    recalls: usize,
}

fn text(text: &str) -> Value {
    text.to_owned().into()
}

impl Call<'_> {
    fn row(self, session: &str) -> Insert {
        let Usage { input, output, cache_read, cache_write, cost } = self.usage;
        let values = vec![
            text(self.entry),
            (self.at as i64).into(),
            text(self.kind),
            text(session),
            text(self.model),
            input.into(),
            output.into(),
            cache_read.into(),
            cache_write.into(),
            cost.into(),
            self.bare_cost.into(),
            self.view.into(),
            self.raw.into(),
            self.sweep.into(),
            (self.recalls as i64).into(),
        ];
        Insert { table: "calls", values }
    }
}

impl Recorded {
    /// The rows that are new since the last time. When `closing`, a step that never got its results counts too.
    pub fn take_new(&mut self, session_id: &str, session: &Session, ledger: &Ledger, closing: bool) -> Vec<Insert> {
        let mut rows = self.calls(session_id, session, ledger, closing);
        let transcript = &session.transcript;
        self.removals.resize(transcript.messages.len(), f64::NAN);
        for ((message, shape), known) in transcript.messages.iter().zip(&session.view.shapes).zip(&mut self.removals) {
            let Some((applied, reference)) = shape.applied.as_ref().zip(message.reference) else { continue };
            if std::mem::replace(known, applied.at) != applied.at {
                let values = vec![
                    text(&message.id),
                    (applied.at as i64).into(),
                    text(session_id),
                    reference.to_string().into(),
                    text(applied.removal.rule.name()),
                    text(&applied.removal.reason),
                    session.meter.calibrated(message.tokens.saturating_sub(applied.tokens)).into(),
                ];
                rows.push(Insert { table: "removals", values });
            }
        }

        rows
    }

    fn calls(&mut self, session_id: &str, session: &Session, ledger: &Ledger, closing: bool) -> Vec<Insert> {
        let Session { meter, transcript, .. } = session;
        let entry = |step: usize| transcript.messages[transcript.steps[step].message].id.as_str();
        let end = if closing { ledger.lines.len() } else { ledger.settled };
        let steps = (std::mem::replace(&mut self.steps, end)..end).map(|step| {
            let (call, line) = (&meter.calls[step], &ledger.lines[step]);
            Call {
                entry: entry(step),
                at: call.at,
                kind: "step",
                model: &call.route.model.id,
                usage: call.usage,
                bare_cost: line.bare_cost,
                view: line.sent,
                raw: (f64::from(call.size.raw) * call.scale) as u32,
                sweep: call.rewritten.and_then(|cause| Some(serde_json::to_value(cause).ok()?.as_str()?.to_owned())),
                recalls: line.recalls,
            }
        });
        let spending = meter.spending[std::mem::replace(&mut self.spending, meter.spending.len())..].iter();
        let spending = spending.map(|spent| Call {
            entry: spent.step.checked_sub(1).map_or("", entry),
            at: spent.at,
            kind: &spent.kind,
            usage: spent.usage,
            bare_cost: ledger.bare_cost_of(spent),
            ..Call::default()
        });
        steps.chain(spending).map(|call| call.row(session_id)).collect()
    }
}
