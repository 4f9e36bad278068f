//! `/max-context`.

use pcn_core::{
    policy::{ceiling, limit::units},
    report::{Reply, typing},
    text::{abbreviate, tokens},
};

use super::{Forms, keywords, unknown, usage};
use crate::app::{
    engine::Engine,
    error::{Error, Result},
};

pub const FORMS: Forms = &[
    ("50k", "keep the context under 50,000 tokens"),
    ("100k", "keep the context under 100,000 tokens"),
    ("200k", "keep the context under 200,000 tokens"),
    ("40%", "keep the context under 40% of the model's window"),
    ("off", "no limit but the model's window"),
];

/// `system_prompt` stands in for the session's own before the first request.
pub fn run(engine: &mut Engine, arguments: &str, system_prompt: &str) -> Result<Reply> {
    match keywords(arguments).iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [] | ["status" | "show"] => {
            engine.reload_limit();
            engine.limit_file().problem.clone().map_or_else(|| Ok(show(engine)), |problem| Err(Error::Refused(problem)))
        }
        ["help"] => Ok(Reply::info(usage("max-context", FORMS))),
        ["disable"] => set(engine, "off", system_prompt),
        [word] if typing::closest(word, ["off", "help"]).is_some() => Ok(unknown("max-context", FORMS, arguments)),
        _ => set(engine, arguments, system_prompt),
    }
}

fn set(engine: &mut Engine, typed: &str, system_prompt: &str) -> Result<Reply> {
    let mut limit = units::parse_limit(typed)?;
    limit.follow_window(engine.session().route.model.context_window);
    let fixed = engine.session().transcript.system_tokens().max(tokens::estimate(system_prompt));
    if let Some(problem) = limit.tokens.and_then(|tokens| ceiling::too_small(tokens, fixed)) {
        return Err(Error::Refused(problem));
    }
    engine.set_limit(limit)?;
    Ok(show(engine))
}

fn show(engine: &Engine) -> Reply {
    let limit = match (engine.settings().limit.tokens, engine.settings().limit.percent) {
        (Some(tokens), None) => format!("Limit: {} tokens", abbreviate(tokens)),
        (Some(tokens), Some(percent)) => format!("Limit: {percent}% of the window, now {} tokens", abbreviate(tokens)),
        (None, Some(percent)) => format!("Limit: {percent}% of the window, which is not known yet"),
        (None, None) => "No limit".into(),
    };
    let source = engine.limit_file().source.as_ref().map_or(String::new(), |path| format!(" ({})", path.display()));
    let text = format!("{limit}{source}. The context holds about {}.", abbreviate(engine.session().view_tokens()));
    match engine.limit_warning() {
        Some(warning) => Reply::warning(format!("{text} {warning}")),
        None => Reply::info(text),
    }
}
