//! `/max-context`.

use super::{Forms, Reply};
use crate::{
    engine::Engine,
    error::{Error, Result},
    limit::{self, units},
    text::{compact, tokens},
};

pub const FORMS: Forms = &[
    ("50k", "keep the context under 50,000 tokens"),
    ("100k", "keep the context under 100,000 tokens"),
    ("200k", "keep the context under 200,000 tokens"),
    ("off", "no limit but the model's window"),
];

/// `system_prompt` stands in for the session's own before the first request.
pub fn run(engine: &mut Engine, arguments: &str, system_prompt: &str) -> Result<Reply> {
    if arguments.trim().is_empty() {
        engine.reload_limit();
        return engine.limit_problem.clone().map_or_else(|| Ok(show(engine)), |problem| Err(Error::Refused(problem)));
    }
    let tokens = units::parse(arguments)?;
    let fixed = engine.session.transcript.system_tokens().max(tokens::estimate(system_prompt));
    if let Some(problem) = tokens.and_then(|tokens| limit::too_small(tokens, fixed)) {
        return Err(Error::Refused(problem));
    }
    (engine.limit, engine.limit_problem) = (engine.limit.save(&engine.place, tokens)?, None);
    engine.pacing.resume();
    if let Some(warning) = engine.limit_above_window() {
        engine.notices.mute(warning);
    }
    Ok(show(engine))
}

fn show(engine: &Engine) -> Reply {
    let limit = engine.limit.tokens.map_or("No limit".into(), |tokens| format!("Limit: {} tokens", compact(tokens)));
    let source = engine.limit.source.as_ref().map_or(String::new(), |path| format!(" ({})", path.display()));
    let text = format!("{limit}{source}. The context holds about {}.", compact(engine.session.view_tokens()));
    match engine.limit_too_small().or_else(|| engine.limit_above_window()) {
        Some(warning) => Reply::warning(format!("{text} {warning}")),
        None if engine.pacing.is_paused() => Reply::warning(format!("{text} Compaction is paused.")),
        None => Reply::info(text),
    }
}
