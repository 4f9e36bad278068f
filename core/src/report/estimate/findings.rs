//! An estimate in words and tables, the same for the terminal and the page.

use serde::Serialize;
use ts_rs::TS;

use super::{Comparison, Estimate};
use crate::{
    report::replay::Tally,
    text::{abbreviate, dollars, plural},
};

#[derive(Clone, Debug, Serialize, TS)]
pub struct Findings {
    pub sessions: usize,
    pub verdict: String,
    pub tables: Vec<Table>,
}

#[derive(Clone, Debug, Serialize, TS)]
#[ts(rename = "EstimateTable")]
pub struct Table {
    /// The first row, with the names of the columns.
    pub head: Row,
    pub rows: Vec<Row>,
}

#[derive(Clone, Debug, Serialize, TS)]
#[ts(rename = "EstimateRow")]
pub struct Row {
    pub name: String,
    pub figures: [String; 5],
    /// The share that is saved, for a bar.
    pub saved: f64,
}

impl Findings {
    pub fn of(estimate: &Estimate) -> Self {
        let Estimate { sessions, best, worst, .. } = estimate;
        let mut models: Vec<&Comparison> = estimate.models.values().collect();
        models.sort_by(|a, b| b.bare.dollars.total_cmp(&a.bare.dollars).then(b.bare.sent.cmp(&a.bare.sent)));
        models.extend((models.len() > 1).then_some(&estimate.total));
        let groups = [
            ("Model", models),
            ("minRangeTurns", estimate.choices.iter().collect()),
            ("Gains most", best.iter().filter(|_| *sessions > 1).collect()),
            // No session is in both lists.
            ("Gains least", worst.iter().take(sessions - best.len()).collect()),
        ];
        let table = |(name, comparisons): (&str, Vec<&Comparison>)| {
            let figures = ["Bare Pi", "Pruned", "Saved", "Compactions", "Fetches"].map(str::to_owned);
            let head = Row { name: name.into(), figures, saved: 0.0 };
            (!comparisons.is_empty()).then(|| Table { head, rows: comparisons.into_iter().map(row).collect() })
        };
        let tables = groups.into_iter().filter_map(table).collect();
        Self { sessions: *sessions, verdict: verdict(&estimate.total), tables }
    }
}

fn verdict(total: &Comparison) -> String {
    let what = if total.has_prices() { "bill" } else { "tokens sent" };
    let finding = match 100.0 * total.saved() {
        share @ ..=-1.0 => {
            format!("There is nothing to gain here: pruning would have added about {:.0}% to the {what}.", -share)
        }
        ..1.0 => format!("There is nothing to gain here: the {what} would have been about the same."),
        share => format!("Pruning would have saved about {share:.0}% of the {what}."),
    };
    match total.bare.compactions.saturating_sub(total.pruned.compactions) {
        0 => finding,
        count => format!("{finding} It would have avoided {}.", plural(count as usize, "compaction")),
    }
}

fn row(comparison: &Comparison) -> Row {
    let (Comparison { name, bare, pruned }, saved) = (comparison, comparison.saved());
    let amount = |side: &Tally| match u32::try_from(side.sent) {
        _ if comparison.has_prices() => dollars(side.dollars),
        Ok(tokens) => format!("{} tok", abbreviate(tokens)),
        Err(_) => format!("{}M tok", side.sent / 1_000_000),
    };
    let figures = [
        amount(bare),
        amount(pruned),
        format!("{}%", (100.0 * saved).round() as i64),
        format!("{} → {}", bare.compactions, pruned.compactions),
        match i64::from(pruned.fetches) - i64::from(bare.fetches) {
            0 => "0".into(),
            extra => format!("{extra:+}"),
        },
    ];
    Row { name: name.clone(), figures, saved }
}
