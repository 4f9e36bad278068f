//! What the user is told about the curator.

use serde::Serialize;

use super::{Curator, Judge, fingerprint};
use crate::{
    commands::{Check, Reply},
    config::consent,
    engine::Engine,
    error::Result,
    text::{compact, one_line, plural},
    transcript::Ref,
    view::Rule,
};

const OVERRULED: &str = "curator.enabled and curator.model are ignored in a config file that may have come with the \
    project; set them in ~/.pi-ninja/config.yaml";

/// `/pcn enable curator` and `/pcn disable curator`.
pub fn switch(engine: &mut Engine, on: bool) -> Result<Reply> {
    consent::write(&engine.place, on)?;
    engine.reload_settings();
    engine.curator = Curator { owes_answer: on, ..Curator::default() };
    // Only Pi knows where the text would go, so that answer comes from `judge_found`.
    Ok(Reply::info(if on { "" } else { "The curator is off for this project. What it removed stays in /removed." }))
}

fn model(engine: &Engine) -> String {
    let name = one_line(&engine.settings.config.curator.model, 120);
    let judge = engine.curator.judge.as_ref().filter(|_| is_looked_up(engine));
    judge.map_or_else(|| name.clone(), |judge| format!("{name} at {}", one_line(&judge.host, 120)))
}

fn is_looked_up(engine: &Engine) -> bool {
    engine.curator.looked_up == engine.settings.config.curator.model
}

pub(super) fn destination(engine: &Engine) -> String {
    format!(
        "It sends excerpts of your prompts, the model's replies, tool calls and their results to {}. \
         /pcn disable curator stops that.",
        model(engine)
    )
}

pub(super) fn usable(engine: &Engine) -> std::result::Result<&Judge, String> {
    match &engine.curator.judge {
        None => Err("Pi knows no decision model of that name (curator.model)".into()),
        Some(Judge { has_key: false, .. }) => Err("Pi has no key for its provider; add one with /login".into()),
        Some(judge) => Ok(judge),
    }
}

pub(super) fn enabled(engine: &Engine) -> Reply {
    let text = format!("The curator is on for this project. {}", destination(engine));
    match obstacle(engine).or_else(|| engine.settings.curator_overruled.then(|| OVERRULED.into())) {
        Some(caveat) => Reply::warning(format!("{text} But {caveat}.")),
        None => Reply::info(text),
    }
}

/// Why no request can be made at all.
fn obstacle(engine: &Engine) -> Option<String> {
    if !engine.settings.is_active() {
        return Some("it waits while pruning is off or paused".into());
    }
    usable(engine).err().filter(|_| is_looked_up(engine))
}

pub fn checks(engine: &Engine) -> Vec<Check> {
    let overruled = engine.settings.curator_overruled.then(|| Err(OVERRULED.into()));
    std::iter::once(health(engine)).chain(overruled).map(|finding| Check { name: "Curator", finding }).collect()
}

fn health(engine: &Engine) -> std::result::Result<String, String> {
    if !engine.settings.config.curator.enabled {
        return Ok("off, so nothing is sent to a judge (/pcn enable curator)".into());
    }
    let (curator, verdicts) = (&engine.curator, &engine.session.view.verdicts);
    let failure = curator.problem.as_ref().map(|problem| {
        format!("{problem}. {} failed in a row; it tries again later", plural(curator.failures as usize, "request"))
    });
    let distrust = verdicts.distrusted.then(|| "it rejects nearly everything, so its verdicts are ignored".into());
    if let Some(problem) = obstacle(engine).or(failure).or(distrust) {
        return Err(format!("{}: {problem}", model(engine)));
    }
    let rejected = verdicts.all.iter().filter(|judged| !judged.verdict.keep).count();
    Ok(format!("on, with {}; {} judged, {rejected} rejected", model(engine), plural(verdicts.all.len(), "unit")))
}

/// The data of a `[jev removed]` entry. This is a stored format.
#[derive(Debug, Serialize)]
pub struct Notice {
    #[serde(rename = "ref")]
    reference: String,
    label: String,
    size: String,
    reason: String,
    probability: f64,
}

/// One notice for each unit that the curator has had removed at or after this time.
pub fn removed_since(engine: &Engine, since: f64) -> Vec<Notice> {
    let (session, transcript) = (&engine.session, &engine.session.transcript);
    let curated = |index: usize| {
        let applied = session.view.shapes[index].applied.as_ref()?;
        (applied.removal.rule == Rule::Curator && applied.at >= since).then_some((index, applied))
    };
    let notice = |number: usize| {
        let step = &transcript.steps[number];
        let removed: Vec<_> = step.messages().filter_map(curated).collect();
        let (first, applied) = removed.first()?;
        let tokens = removed.iter().map(|(index, _)| transcript.messages[*index].tokens).sum();
        let refs = removed.iter().filter_map(|(index, _)| transcript.messages[*index].reference);
        let refs: Vec<String> = refs.map(|reference| reference.to_string()).collect();
        Some(Notice {
            reference: if *first == step.message { Ref::Step(number).to_string() } else { refs.join(" ") },
            label: one_line(&transcript.describe(&transcript.messages[step.message]), 120),
            size: compact(session.meter.calibrated(tokens)),
            reason: applied.removal.reason.clone(),
            probability: session.view.verdicts.get(fingerprint(transcript, step))?.verdict.probability,
        })
    };
    if session.view.verdicts.all.is_empty() { Vec::new() } else { transcript.live_steps().filter_map(notice).collect() }
}
