//! `/removed` in text. In the terminal its plain form is a popup, which acts through the same forms.

use pcn_core::{
    policy::recall::Fetch,
    report::{
        Reply,
        removed::{self, Contents, Listing, Selection},
    },
    text::one_line,
};

use super::{Forms, usage};
use crate::app::engine::Engine;

pub const FORMS: Forms = &[
    ("list", "what is out of the context; words after it filter the rows"),
    ("largest", "the same, by size"),
    ("show REF", "an item's stub and its original"),
    ("restore REF", "bring items back for good"),
    ("restore all", "bring back all that can be"),
    ("pin REF", "bring an item back until /pcn unpin"),
];

pub fn run(engine: &Engine, arguments: &str, fetch: Fetch, now: f64) -> pcn_core::error::Result<Reply> {
    let (session, settings) = (engine.session(), engine.settings());
    let lower = arguments.to_lowercase();
    let words: Vec<&str> = lower.split([' ', '\t', '\n', ',']).filter(|word| !word.is_empty()).collect();
    let list = |filter: &[&str], by_size| {
        let selection = Selection { filter: filter.join(" "), by_size };
        Ok(Reply::info(table(removed::listing(session, &selection, now), filter.is_empty())))
    };
    match words[..] {
        [] => list(&[], false),
        ["list", ref filter @ ..] => list(filter, false),
        ["largest", ref filter @ ..] => list(filter, true),
        ["help"] => Ok(Reply::info(usage("removed", FORMS))),
        ["show", reference] => {
            let Contents { original, stub } = removed::contents(&engine.recall(fetch), reference)?;
            Ok(Reply::info(format!("Sent instead:\n{stub}\n\nOriginal:\n{original}")))
        }
        ["restore", "all"] => removed::restore_all(session, settings),
        ["restore", _, ..] => removed::restore(session, settings, &words[1..]),
        ["pin", reference] => removed::pin(session, settings, &removed::find(session, reference)?.0.to_string()),
        _ => Ok(Reply::error(format!("Unknown: /removed {}\n{}", one_line(arguments, 60), usage("removed", FORMS)))),
    }
}

fn table(Listing { summary, rows }: Listing, unfiltered: bool) -> String {
    if rows.is_empty() && unfiltered {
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
        "Out of the context: {summary}.\n{}See one with /removed show REF, or /removed restore REF.",
        String::from_iter(lines)
    )
}
