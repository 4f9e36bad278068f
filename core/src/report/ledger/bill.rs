//! The ledger added up, with the saving split into parts that add up to it.

use std::collections::BTreeMap;

use serde::Serialize;
use ts_rs::TS;

use super::{Ledger, Line};
use crate::model::session::Session;

/// Money is in US dollars.
#[derive(Debug, Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Bill {
    pub cost: f64,
    /// Bare Pi's, estimated.
    pub bare: f64,
    /// Prompt tokens of all calls.
    pub sent: u64,
    pub bare_sent: u64,
    /// What each rule saved, then what we cost.
    pub parts: Vec<BillItem>,
}

#[derive(Debug, Serialize, TS)]
pub struct BillItem {
    pub name: &'static str,
    pub dollars: f64,
}

impl Bill {
    pub fn of(session: &Session, ledger: &Ledger) -> Self {
        let meter = &session.meter;
        let sum = |field: fn(&Line) -> f64| ledger.lines.iter().map(field).sum::<f64>();
        let usage = meter.calls.iter().map(|call| call.usage).chain(meter.spending.iter().map(|spent| spent.usage));
        let mut bill = Self {
            cost: usage.map(|usage| usage.cost).sum(),
            bare: sum(|line| line.bare_cost)
                + meter.spending.iter().map(|spent| ledger.bare_cost_of(spent)).sum::<f64>(),
            sent: ledger.lines.iter().map(|line| u64::from(line.sent)).sum(),
            bare_sent: ledger.lines.iter().filter(|line| !line.is_detour).map(|line| u64::from(line.bare_size)).sum(),
            parts: Vec::new(),
        };
        let curator = meter.spending.iter().filter(|spent| spent.kind == "curator").map(|spent| spent.usage.cost);
        let charges = [
            ("cache rewrites", sum(|line| line.rewrite_cost)),
            ("recalls and re-reads", sum(|line| line.recall_cost)),
            ("hint and recall tool", sum(|line| line.overhead_cost)),
            ("curator's calls", curator.sum()),
        ];
        let gross = bill.saved() + charges.iter().map(|(_, dollars)| dollars).sum::<f64>();
        bill.parts = shares(session).map(|(name, share)| BillItem { name, dollars: gross * share }).collect();
        bill.parts.sort_by(|a, b| b.dollars.total_cmp(&a.dollars));
        bill.parts.extend(charges.map(|(name, dollars)| BillItem { name, dollars: -dollars }));
        bill.parts.retain(|part| part.dollars.abs() > 1e-9);
        bill
    }

    /// Negative when we cost more than we saved.
    pub fn saved(&self) -> f64 {
        self.bare - self.cost
    }
}

/// Each rule's share of what was kept out: the tokens that it removed, times the calls that went without them.
fn shares(session: &Session) -> impl Iterator<Item = (&'static str, f64)> {
    let Session { transcript, view, meter, .. } = session;
    let compactions: Vec<usize> = (0..meter.calls.len()).filter(|&step| meter.calls[step].after_compaction).collect();
    let mut weights = BTreeMap::new();
    for (index, (message, shape)) in transcript.messages.iter().zip(&view.shapes).enumerate() {
        let removals =
            shape.stints().map(|stint| (stint.rule.name(), message.tokens.saturating_sub(stint.tokens), stint.time));
        let thinking = shape
            .thinking_omitted
            .as_ref()
            .map(|gone| ("omitted thinking", message.thinking_tokens, gone.at..f64::INFINITY));
        for (name, tokens, time) in removals.chain(thinking) {
            let [from, to] = [time.start, time.end].map(|at| meter.calls.partition_point(|call| call.at < at));
            let compacted = compactions.iter().find(|&&step| step >= from && !transcript.is_live(index));
            let calls = compacted.map_or(to, |&step| step.min(to)).saturating_sub(from);
            *weights.entry(name).or_insert(0.0) += f64::from(tokens) * calls as f64;
        }
    }
    let shelved: f64 = meter.calls.iter().map(|call| f64::from(call.shelved)).sum();
    weights.insert("shelved tools", shelved);
    // A compaction of ours can make a difference with nothing removed.
    if weights.values().all(|weight| *weight == 0.0) {
        weights = BTreeMap::from([("other", 1.0)]);
    }
    let total: f64 = weights.values().sum();
    weights.into_iter().map(move |(name, weight)| (name, weight / total))
}
