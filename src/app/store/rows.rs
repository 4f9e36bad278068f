//! The rows that a session adds to the database. They hold sizes, costs and the names of tools, never a conversation's text.

use pcn_core::{model::session::Session, report::ledger::Ledger};

/// A row of the table `calls`.
#[derive(Debug)]
pub struct CallRow {
    /// The id of the step's entry. For spending outside a step, that of the step before.
    pub entry: String,
    pub at: i64,
    pub kind: String,
    pub model: String,
    pub cost: f64,
    pub bare_cost: f64,
    pub view_tokens: u32,
    /// For the table `tools`: each that was on offer, and how often the step called it.
    pub tools: Vec<(String, u32)>,
}

/// How much of the branch has been handed to the writer.
#[derive(Debug, Default)]
pub struct Recorded {
    steps: usize,
    spending: usize,
}

impl Recorded {
    /// The rows that are new since the last time. When `closing`, a step that never got its results counts too.
    pub fn take_new(&mut self, session: &Session, ledger: &Ledger, closing: bool) -> Vec<CallRow> {
        let Session { meter, transcript, .. } = session;
        let entry = |step: usize| transcript.messages[transcript.steps[step].message].id.clone();
        let end = if closing { ledger.lines.len() } else { ledger.settled };
        let steps = (std::mem::replace(&mut self.steps, end)..end).map(|step| {
            let (call, line) = (&meter.calls[step], &ledger.lines[step]);
            CallRow {
                entry: entry(step),
                at: call.at as i64,
                kind: "step".into(),
                model: call.route.model.id.clone(),
                cost: call.usage.cost,
                bare_cost: line.bare_cost,
                view_tokens: line.sent,
                tools: call.tools.iter().map(|name| (name.clone(), transcript.steps[step].calls_of(name))).collect(),
            }
        });
        let spending = meter.spending[std::mem::replace(&mut self.spending, meter.spending.len())..].iter();
        let spending = spending.map(|spent| CallRow {
            entry: spent.step.checked_sub(1).map(entry).unwrap_or_default(),
            at: spent.at as i64,
            kind: spent.kind.clone(),
            model: String::new(),
            cost: spent.usage.cost,
            bare_cost: ledger.bare_cost_of(spent),
            view_tokens: 0,
            tools: Vec::new(),
        });
        steps.chain(spending).collect()
    }
}
