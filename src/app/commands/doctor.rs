//! `/pcn doctor` and `/pcn export`. The report holds no text of the conversation.

use pcn_core::{
    model::session::{CacheFacts, Caching, Session},
    policy::pi_version::{self, Support},
    report::Reply,
    text::{abbreviate, one_line, plural},
};
use serde::Deserialize;
use ts_rs::TS;

use super::status;
use crate::app::{check::Check, dashboard, disk, engine::Engine, error::Result};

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
#[derive(Debug, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[ts(optional_fields)]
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
        check("Config", engine.config_files().problem.clone().map_or_else(|| Ok(status::config(engine)), Err)),
        check("Limit", limit(engine)),
        check("Session", storage(engine, around)),
        check("Neighbours", neighbours(engine, around)),
        check("Model", Ok(route(engine))),
        check("Observed", Ok(observed(engine.session()))),
    ];
    own.into_iter().chain(engine.service_checks()).chain([dashboard::check(engine)]).collect()
}

fn pi(version: &str) -> std::result::Result<String, String> {
    match pi_version::support(version) {
        Support::Full => Ok(version.to_owned()),
        Support::Untested(warning) | Support::TooOld(warning) => Err(warning),
    }
}

fn limit(engine: &Engine) -> std::result::Result<String, String> {
    let problem = engine.limit_file().problem.clone().or_else(|| engine.limit_warning());
    problem.map_or_else(|| Ok(engine.limit().map_or("none".into(), abbreviate)), Err)
}

fn storage(engine: &Engine, around: &Surroundings) -> std::result::Result<String, String> {
    if engine.session().unreadable > 0 {
        return Err(format!("{} of decisions cannot be read", plural(engine.session().unreadable, "record")));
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
    let withheld = engine.session().view.shapes.iter().filter(|shape| shape.withheld.is_some()).count();
    if !rivals.is_empty() {
        return Err(format!("{} may prune too; two pruners break each other's cache", rivals.join(", ")));
    }
    Ok(match withheld {
        0 => "no other pruning extension found".into(),
        count => format!("{} changed by Pi or another extension, which we leave alone", plural(count, "message")),
    })
}

fn route(engine: &Engine) -> String {
    let route = &engine.session().route;
    if route.model.id.is_empty() {
        return "none selected".into();
    }
    let prices = CacheFacts::default().prices(route, 0);
    let source = if route.model.cost.cache_read > 0.0 { "" } else { " (it has no price for the cache)" };
    let answered_as = Some(&route.answered_as).filter(|name| !name.is_empty() && **name != route.model.id);
    format!(
        "{}/{} ({}){}. Assumed: {}; a rewrite costs {:.0} cache reads{source}",
        route.model.provider,
        route.model.id,
        route.model.api,
        answered_as.map(|name| format!(", answered by {}", one_line(name, 80))).unwrap_or_default(),
        route.describe(),
        prices.write / prices.read,
    )
}

/// What the session's own calls have shown of the model. It outranks what is assumed.
fn observed(session: &Session) -> String {
    let (route, facts) = (&session.route, session.cache_facts());
    let calls =
        session.meter.calls.iter().filter(|call| call.route.is_same_model(route) && call.usage.prompt() > 0).count();
    if calls == 0 {
        return "nothing yet: this model has reported no usage".into();
    }
    let cache = match facts.caching(route) {
        Caching::Assumed => "too few to tell whether there is a cache, so one is assumed".into(),
        Caching::Reported => {
            format!("there is a cache, and {:.0}% of it is missed for no known reason", 100.0 * facts.miss_rate())
        }
        Caching::Unreported => "no cache is reported, but a local server may have one, so rewrites are avoided".into(),
        Caching::Absent => "there is no cache, so a sweep costs nothing".into(),
    };
    let lifetime = match facts.lifetime_ms(route) {
        same if same == route.cache_lifetime_ms() => String::new(),
        Some(ms) => format!("; the cache was gone after {:.0} min", ms / 60_000.0),
        None => "; the cache outlived its stated time".into(),
    };
    format!(
        "in {}, {cache}{lifetime}; text takes {:.2} times our estimate",
        plural(calls, "call"),
        session.meter.scale()
    )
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
    // Pi puts "Warning:" before the first line, so that line must be about the problems.
    match checks.iter().filter(|check| check.finding.is_err()).count() {
        0 => Reply::info(text),
        count => Reply::warning(format!("{} found.\n{text}", plural(count, "problem"))),
    }
}

pub fn export(engine: &Engine, around: &Surroundings, now: f64) -> Result<Reply> {
    let path = engine.place().project_dir().join("reports").join(format!("doctor-{now:.0}.md"));
    let (checks, status) = (report(engine, around).text, status::report(engine));
    let markdown =
        format!("# pi-context-native doctor\n\n## Checks\n\n```\n{checks}\n```\n\n## Status\n\n```\n{status}\n```\n");
    disk::write_private(&path, markdown.as_bytes())?;
    Ok(Reply::info(format!("Saved {}", path.display())))
}
