//! `/pcn status`.

use pcn_core::{
    model::transcript::RECALL_TOOL,
    policy::Pruning,
    report::{
        events,
        removed::{self, Tally},
    },
    text::{abbreviate, dollars, plural},
};

use super::table;
use crate::app::{dashboard, engine::Engine};

pub fn report(engine: &Engine) -> String {
    let session = engine.session();
    let sizes = format!(
        "about {} tokens, of {} without pruning",
        abbreviate(session.view_tokens()),
        abbreviate(session.raw_tokens())
    );
    let mut counts = vec![plural(session.transcript.steps.len(), "step"), plural(session.sweeps.len(), "sweep")];
    counts
        .extend(Some(events::compactions(session)).filter(|count| *count > 0).map(|count| plural(count, "compaction")));
    let mut rows = vec![
        ("Pruning", mode(engine)),
        ("Context", format!("{sizes}; {}", counts.join(", "))),
        ("Removed", removed(engine)),
        ("Saving", saving(engine)),
        ("Limit", engine.limit().map_or("none".into(), abbreviate)),
        ("Dashboard", dashboard::state(engine)),
        ("Config", config(engine)),
    ];
    if session.sweeps.is_empty() {
        rows.push(("Tip", "/pcn estimate shows what pruning would have saved in your earlier sessions".into()));
    }
    table(&rows)
}

pub fn mode(engine: &Engine) -> String {
    let transcript = &engine.session().transcript;
    if engine.settings().pruning == Pruning::Off {
        "off for this project (/pcn enable)".into()
    } else if engine.config_files().problem.is_some() {
        "paused until the config is fixed".into()
    } else if !transcript.steps.is_empty() && !engine.settings().can_recall(engine.session()) {
        format!("duplicates only, because the {RECALL_TOOL} tool is not active")
    } else {
        "on".into()
    }
}

pub fn config(engine: &Engine) -> String {
    let path = engine.place().config_file();
    match &engine.config_files().problem {
        Some(problem) => problem.clone(),
        None if engine.config_files().has_file() => path.display().to_string(),
        None => format!("defaults (there is no {})", path.display()),
    }
}

/// The saving so far, as a sentence.
pub fn saving(engine: &Engine) -> String {
    let bill = engine.bill();
    if bill.bare > 0.0 {
        let share = (100.0 * bill.saved() / bill.bare).abs().round();
        let [amount, cost, bare] = [bill.saved().abs(), bill.cost, bill.bare].map(dollars);
        let outcome = match bill.saved() {
            saved if saved.abs() < 0.0005 => "none so far".into(),
            saved if saved < 0.0 => format!("none so far, it cost about {amount} more ({share}%)"),
            _ => format!("about {amount} ({share}%)"),
        };
        format!("{outcome}: {cost} spent, against {bare} without pruning")
    } else if bill.sent > 0 {
        let reports_usage = engine.session().meter.calls.iter().any(|call| call.usage.prompt() > 0);
        let cause = if reports_usage { "the model has no prices" } else { "the provider reports no usage" };
        let [sent, bare] = [bill.sent, bill.bare_sent].map(|tokens| abbreviate(tokens.try_into().unwrap_or(u32::MAX)));
        format!("unknown, as {cause}; {sent} tokens sent, against about {bare} without pruning")
    } else {
        "nothing has been sent yet".into()
    }
}

fn removed(engine: &Engine) -> String {
    let tally = Tally::of(&removed::items(engine.session()));
    let rules = tally.rules();
    let text = if rules.is_empty() { tally.to_string() } else { format!("{tally}; by reason: {rules}") };
    removed::with_shelf(text, engine.session().transcript.shelf.hidden().count())
}
