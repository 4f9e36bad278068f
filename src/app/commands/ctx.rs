//! `/ctx`: saving requests, stripping thinking, and explaining cache misses.

use pcn_core::{
    policy::recall::Fetch,
    report::{Level, Reply, misses, thinking},
    text::one_line,
};

use super::{Forms, keywords, unknown, usage};
use crate::app::{engine::Engine, toggles::Toggles};

pub const FORMS: Forms = &[
    ("save", "write each request to ctx/, or stop; also save on and save off"),
    ("think", "strip older thinking from requests, or stop; also think on and think off"),
    ("think N", "strip it from all but the last N messages (0 to 3, default 1)"),
    ("diff", "the recent cache misses, with cost and cause"),
];

const MOST_KEPT: usize = 3;

pub fn run(engine: &mut Engine, arguments: &str, fetch: Fetch, now: f64) -> Reply {
    let Toggles { save, think, keep } = engine.toggles();
    let keywords = keywords(arguments);
    let words: Vec<&str> = keywords.iter().map(String::as_str).collect();
    // A toggle with no word after it flips.
    let flipped = |is_on: bool| if is_on { "disable" } else { "enable" };
    let words = match words[..] {
        ["save"] => vec!["save", flipped(save)],
        ["think"] => vec!["think", flipped(think)],
        [verb @ ("enable" | "disable"), toggle] => vec![toggle, verb],
        _ => words,
    };
    match words[..] {
        [] | ["help" | "status"] => {
            let save = if save { "on" } else { "off" };
            let think = if think { format!("on, keeping last {keep}") } else { "off".into() };
            Reply::info(format!("{}\nsave is {save}; think is {think}.", usage("ctx", FORMS)))
        }
        ["save", "disable"] => {
            engine.stop_saving();
            Reply::info("ctx save: off (the files stay)")
        }
        // Starting again would delete this session's captures.
        ["save", "enable"] if save => Reply::info("ctx save: already on"),
        ["save", "enable"] => start_saving(engine),
        ["think", "disable"] => {
            engine.set_thinking(false, keep);
            Reply::info("ctx think OFF — new thinking is sent; what was stripped stays out")
        }
        ["think", "enable"] => start_stripping(engine, keep, now),
        ["think", count] => match count.parse() {
            Ok(keep @ 0..=MOST_KEPT) => start_stripping(engine, keep, now),
            _ => {
                Reply::error(format!("/ctx think takes on, off or 0 to {MOST_KEPT}, not \"{}\".", one_line(count, 40)))
            }
        },
        ["diff"] => Reply::info(misses::report(engine.comparisons(), engine.session(), fetch, now)),
        _ => unknown("ctx", FORMS, arguments),
    }
}

/// Starts a session with the toggles of the one that it replaces.
pub fn inherit(engine: &mut Engine, key: &str) {
    let Some(Toggles { save, think, keep }) = Toggles::inherit(key) else { return };
    engine.set_thinking(think, keep);
    if save {
        let reply = start_saving(engine);
        if reply.level != Level::Info {
            engine.warn(reply.text);
        }
    }
}

fn start_saving(engine: &mut Engine) -> Reply {
    let folder = match engine.start_saving() {
        Ok(folder) => folder,
        Err(error) => return Reply::warning(format!("ctx save: off ({error})")),
    };
    let folder = folder.lock();
    let text = format!("ctx save: on (writing to {})", folder.path.display());
    match folder.clear() {
        Ok(()) => Reply::info(text),
        Err(error) => Reply::warning(format!("{text}\nEarlier captures were not cleared: {error}")),
    }
}

fn start_stripping(engine: &mut Engine, keep: usize, now: f64) -> Reply {
    engine.set_thinking(true, keep);
    let outlook = thinking::outlook(engine.session(), keep, now).join("\n");
    Reply::info(format!("ctx think ON — keeping last {keep}\n{outlook}"))
}
