//! `/removed` in text. In the terminal, `/removed` alone opens a popup, whose keys run these same forms.

use pcn_core::{
    model::transcript::Ref,
    policy::recall::Fetch,
    report::{
        Reply,
        removed::{self, Contents, Listing, Reader, Selection},
    },
    text::one_line,
};

use super::{Forms, keywords, subject, unknown, usage};
use crate::app::engine::Engine;

pub const FORMS: Forms = &[
    ("list", "what is out of the context; words after it filter the rows"),
    ("largest", "the same, by size"),
    ("show REF|PATH", "an item's original, and what is sent instead"),
    ("restore REF|PATH|GLOB|TOOL", "bring items back"),
    ("restore all", "bring back all that can be"),
    ("undo", "take back the latest restore"),
    ("pin REF|PATH|GLOB|TOOL", "bring items back until /pcn unpin"),
];

pub fn run(engine: &Engine, arguments: &str, fetch: Fetch, now: f64) -> pcn_core::error::Result<Reply> {
    let (session, settings) = (engine.session(), engine.settings());
    let (keywords, subject) = (keywords(arguments), subject(arguments));
    let list = |by_size| {
        let listing = removed::listing(&engine.recall(fetch), &Selection { filter: subject.into(), by_size }, now);
        Ok(Reply::info(table(listing)))
    };
    let tools = || removed::unshelve(session, engine.inventory(), subject);
    match keywords.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [] | ["list", ..] => list(false),
        ["largest", ..] => list(true),
        ["help"] => Ok(Reply::info(usage("removed", FORMS))),
        ["show", ..] => {
            let Contents { original, stub } =
                removed::contents(&engine.recall(fetch), engine.inventory(), subject, Reader::Terminal)?;
            Ok(Reply::info(format!("Sent instead:\n{stub}\n\nOriginal:\n{original}")))
        }
        ["restore", "all"] => removed::restore_all(session, settings, now),
        ["restore", ..] => tools().map_or_else(|| removed::restore(session, settings, subject, now), Ok),
        ["undo"] | ["undo", "restore"] => removed::undo(session, settings, now),
        ["pin"] => Ok(Reply::info(removed::pins(session))),
        ["unpin"] => Ok(Reply::info(format!("Name a pin, or say /pcn unpin all. {}", removed::pins(session)))),
        ["pin", ..] => tools().map_or_else(|| removed::pin(session, settings, subject, now), Ok),
        ["unpin", ..] => removed::unpin(session, subject),
        [word] if word.parse::<Ref>().is_ok() || word.contains(['/', '.']) => {
            run(engine, &format!("show {arguments}"), fetch, now)
        }
        _ => Ok(unknown("removed", FORMS, arguments)),
    }
}

fn table(Listing { summary, rows }: Listing) -> String {
    if summary.is_empty() {
        return "Nothing is out of the context on this branch.".into();
    }
    let width = rows.iter().map(|row| row.reference.len()).max().unwrap_or(0);
    let lines = rows.iter().map(|row| {
        format!(
            "{:width$}  {:>5}  {:8}  {}: {}\n",
            row.reference,
            row.size,
            row.when,
            one_line(&row.what, 80),
            row.reason
        )
    });
    format!(
        "Out of the context: {summary}.\n{}Read one with /removed show REF, or bring it back with /removed restore REF.",
        String::from_iter(lines)
    )
}
