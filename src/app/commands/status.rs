//! `/pcn status`.

use std::collections::BTreeMap;

use pcn_core::{
    model::transcript::RECALL_TOOL,
    policy::Pruning,
    report::removed,
    text::{abbreviate, dollars, plural},
};

use super::table;
use crate::app::{dashboard, engine::Engine};

pub fn report(engine: &Engine) -> String {
    let session = engine.session();
    let sweeps = session.meter.calls.iter().filter(|call| call.rewritten.is_some()).count()
        + usize::from(session.meter.rewritten.is_some());
    let sizes = format!(
        "about {} tokens, of {} without pruning",
        abbreviate(session.view_tokens()),
        abbreviate(session.raw_tokens())
    );
    table(&[
        ("Pruning", mode(engine)),
        (
            "Context",
            format!("{sizes}; {}, {}", plural(session.transcript.steps.len(), "step"), plural(sweeps, "sweep")),
        ),
        ("Removed", removed(engine)),
        ("Saving", saving(engine)),
        ("Limit", engine.settings().limit.tokens.map_or("none".into(), abbreviate)),
        ("Dashboard", dashboard::state(engine)),
        ("Config", config(engine)),
    ])
}

pub fn mode(engine: &Engine) -> String {
    let transcript = &engine.session().transcript;
    if engine.settings().pruning == Pruning::Off {
        "off for this project (/pcn enable)".into()
    } else if engine.config_files().problem.is_some() {
        "paused until the config is fixed".into()
    } else if !transcript.steps.is_empty() && !transcript.has_tool(RECALL_TOOL) {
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
        let (saved, share) = (bill.saved(), 100.0 * bill.saved() / bill.bare);
        let (cost, bare) = (dollars(bill.cost), dollars(bill.bare));
        // Rounding first, and adding zero, keeps a tiny loss from reading "-0%".
        let [saved, share] = [(saved * 1000.0).round() / 1000.0 + 0.0, share.round() + 0.0];
        format!("about {} ({share}%): {cost} spent, against {bare} without pruning", dollars(saved))
    } else if bill.sent > 0 {
        let [sent, bare] = [bill.sent, bill.bare_sent].map(|tokens| abbreviate(tokens.try_into().unwrap_or(u32::MAX)));
        format!("unknown, as the model has no prices; {sent} tokens sent, against about {bare} without pruning")
    } else {
        "nothing has been sent yet".into()
    }
}

fn removed(engine: &Engine) -> String {
    let mut counts = BTreeMap::new();
    for rule in removed::items(engine.session()).iter().filter_map(|item| item.rule) {
        *counts.entry(rule).or_insert(0) += 1;
    }
    let parts: Vec<String> = counts.iter().map(|(rule, count)| format!("{count} by {}", rule.name())).collect();
    if parts.is_empty() { "nothing".into() } else { parts.join(", ") }
}
