//! `/pcn doctor` and `/pcn export`. The report holds no text of the conversation.

use serde::Deserialize;

use super::{Reply, status};
use crate::{
    disk,
    engine::Engine,
    error::Result,
    text::{compact, one_line, plural},
};

/// Words in the name or path of an extension that also changes what the model is sent.
const RIVALS: &[&str] = &[
    "context-ninja",
    "pi-ctx",
    "max-context",
    "context-map",
    "context-curator",
    "dcp",
    "prun",
    "rtk",
    "compact",
    "condens",
];

/// What only the extension can see of Pi.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Surroundings {
    pub pi_version: String,
    /// `Node 22.19.0`, `Bun 1.5.0`.
    pub runtime: String,
    /// None for a session that is not saved.
    pub session_file: Option<String>,
    /// The other extensions and packages, by name.
    pub neighbours: Vec<String>,
    /// The last error that the engine threw.
    pub fault: Option<String>,
}

pub struct Check {
    pub name: &'static str,
    /// What was found, or what is wrong.
    pub finding: std::result::Result<String, String>,
}

fn checks(engine: &Engine, around: &Surroundings) -> Vec<Check> {
    let check = |name, finding| Check { name, finding };
    let addon = format!(
        "{} for {}-{}, on {}",
        env!("CARGO_PKG_VERSION"),
        std::env::consts::OS,
        std::env::consts::ARCH,
        around.runtime
    );
    let mode = status::mode(engine);
    let own = [
        check(
            "Addon",
            around.fault.as_ref().map_or(Ok(addon), |fault| Err(format!("it failed in this session: {fault}"))),
        ),
        check("Pi", pi(&around.pi_version)),
        check("Pruning", if mode == "on" { Ok(mode) } else { Err(mode) }),
        check("Config", engine.settings.problem.clone().map_or_else(|| Ok(status::config(engine)), Err)),
        check("Limit", limit(engine)),
        check("Session", storage(engine, around)),
        check("Neighbours", neighbours(engine, around)),
        check("Model", Ok(route(engine))),
    ];
    own.into_iter().chain(crate::curator::checks(engine)).chain(crate::dashboard::checks(engine)).collect()
}

fn pi(version: &str) -> std::result::Result<String, String> {
    if version.starts_with("1.") {
        Ok(version.to_owned())
    } else {
        Err(format!("{version}; this package is made for 1.11 and later 1.x"))
    }
}

fn limit(engine: &Engine) -> std::result::Result<String, String> {
    let unusable = engine.limit_problem.clone().or_else(|| engine.limit_too_small());
    if let Some(problem) = unusable.or_else(|| engine.limit_above_window()) {
        return Err(problem);
    }
    if engine.pacing.is_paused() {
        return Err("compaction is paused, because three in a row did not help".into());
    }
    Ok(engine.limit.tokens.map_or("none".into(), compact))
}

fn storage(engine: &Engine, around: &Surroundings) -> std::result::Result<String, String> {
    if engine.session.unreadable > 0 {
        return Err(format!("{} of decisions cannot be read", plural(engine.session.unreadable, "record")));
    }
    let Some(path) = &around.session_file else {
        return Ok("not saved, so decisions last as long as this process".into());
    };
    match std::fs::OpenOptions::new().append(true).open(path) {
        Err(cause) if cause.kind() != std::io::ErrorKind::NotFound => {
            Err(format!("decisions cannot be stored in {path}: {cause}"))
        }
        _ => Ok(format!("decisions are stored in {path}")),
    }
}

fn neighbours(engine: &Engine, around: &Surroundings) -> std::result::Result<String, String> {
    let is_rival = |name: &&String| RIVALS.iter().any(|word| name.to_lowercase().contains(word));
    let rivals: Vec<String> = around.neighbours.iter().filter(is_rival).map(|name| one_line(name, 80)).collect();
    let withheld = engine.session.view.shapes.iter().filter(|shape| shape.withheld.is_some()).count();
    if !rivals.is_empty() {
        return Err(format!("{} may prune too; two pruners break each other's cache", rivals.join(", ")));
    }
    Ok(match withheld {
        0 => "no other pruning extension found".into(),
        count => format!("{} changed by Pi or another extension, which we leave alone", plural(count, "message")),
    })
}

fn route(engine: &Engine) -> String {
    let route = &engine.session.route;
    if route.model.id.is_empty() {
        return "none selected".into();
    }
    let prices = route.prices(0);
    let facts = [
        format!(
            "a rewrite costs {:.0} cache reads{}",
            prices.write / prices.read,
            if route.has_prices() { "" } else { " (assumed: it has no prices)" }
        ),
        if route.binds_thinking {
            "thinking is bound to its history, so a sweep omits what follows it"
        } else {
            "a sweep keeps thinking"
        }
        .into(),
        if route.accepts_folds() { "old steps are folded" } else { "no folds, as its role order may be strict" }.into(),
    ];
    format!("{}/{} ({}): {}", route.model.provider, route.model.id, route.model.api, facts.join("; "))
}

fn line(check: &Check) -> String {
    match &check.finding {
        Ok(finding) => format!("ok    {}: {finding}", check.name),
        Err(problem) => format!("WARN  {}: {problem}", check.name),
    }
}

pub fn report(engine: &Engine, around: &Surroundings) -> Reply {
    let checks = checks(engine, around);
    let text = checks.iter().map(line).collect::<Vec<_>>().join("\n");
    if checks.iter().all(|check| check.finding.is_ok()) { Reply::info(text) } else { Reply::warning(text) }
}

pub fn export(engine: &Engine, around: &Surroundings, now: f64) -> Result<Reply> {
    let path = engine.place.project_dir().join("reports").join(format!("doctor-{now:.0}.md"));
    let (checks, status) = (report(engine, around).text, status::report(engine));
    let markdown =
        format!("# pi-context-native doctor\n\n## Checks\n\n```\n{checks}\n```\n\n## Status\n\n```\n{status}\n```\n");
    disk::write_private(&path, markdown.as_bytes())?;
    Ok(Reply::info(format!("Saved {}", path.display())))
}
