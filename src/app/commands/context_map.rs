//! `/context-map`: the report, the link to the live page, and a small map for the terminal.

use std::path::Path;

use pcn_core::{
    report::{
        Detail, Reply,
        map::{ContextMap, MappedFile, Sight},
        typing::Filter,
    },
    text::{abbreviate, one_line},
};

use super::{Forms, keywords, sources, status, subject, table, unknown, usage};
use crate::app::{
    dashboard::{self, Shared, Snapshot, hub, page},
    disk,
    engine::Engine,
    error::Result,
};

pub const FORMS: Forms = &[
    ("files", "every file, and how much of it the model sees; words after it filter the rows"),
    ("sources", "what each tool and each part of the system prompt costs, and when it was last used"),
    ("stop", "stop the dashboard's server"),
];

const BAR: u32 = 30;
const HEAVIEST: usize = 5;

/// `serves` is false where Pi exits right after the command.
pub fn run(shared: &Shared, arguments: &str, serves: bool, now: f64) -> Reply {
    match keywords(arguments).iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [] | ["enable" | "show" | "status"] => show(shared, serves, now),
        ["disable"] if hub::stop_for_user() => Reply::info("The dashboard is stopped. /context-map starts it again."),
        ["disable"] => Reply::info("The dashboard is not running."),
        ["files" | "list", ..] => list_files(&shared.lock(), subject(arguments)),
        ["sources" | "tools" | "system"] => Reply::info(sources::in_full(&shared.lock().map(Detail::Private).sources)),
        ["help"] => Reply::info(usage("context-map", FORMS)),
        _ => unknown("context-map", FORMS, arguments),
    }
}

fn show(shared: &Shared, serves: bool, now: f64) -> Reply {
    let mut engine = shared.lock();
    engine.reload_config();
    let report = write_report(&engine, now);
    let link = match dashboard::why_off(&engine) {
        Some(off) => Ok(off.to_string()),
        None if serves => dashboard::serve(shared, &engine),
        None => Ok("not started, as Pi is about to exit".into()),
    };
    let failed = report.is_err() || link.is_err();
    let rows = [
        ("Saving", status::saving(&engine)),
        ("Report", report.unwrap_or_else(|error| format!("not written: {error}"))),
        ("Live", link.unwrap_or_else(|error| error.to_string())),
    ];
    let text = format!("{}\n\n{}", draw(&engine.map(Detail::Private)), table(&rows));
    if failed { Reply::warning(text) } else { Reply::info(text) }
}

/// Every Pi overwrites `report.html`, so the path that is given back is that of a copy named for this session.
fn write_report(engine: &Engine, now: f64) -> Result<String> {
    let html = page::report(&Snapshot::of(engine, Detail::Shareable, now));
    write(engine, "report.html", &html)?;
    let id = engine.place().session_id.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    write(engine, &format!("report-{id}.html"), &html)
}

/// Writes a file that redirects a browser to the live page, once for each process. The browser is started with this
/// file because the link itself, on a command line, would show the token to every local user.
pub fn doorway(engine: &Engine) -> Option<String> {
    let link = dashboard::why_off(engine).is_none().then(hub::link_to_open)??;
    write(engine, "open.html", &page::redirect(&link)).ok()
}

/// Writes a file into `~/.pi/context-map/`, and gives its path.
fn write(engine: &Engine, name: &str, html: &str) -> Result<String> {
    let path = Path::new(&engine.place().home).join(&engine.place().config_dir_name).join("context-map").join(name);
    disk::write_private(&path, html.as_bytes())?;
    Ok(path.display().to_string())
}

fn draw(map: &ContextMap) -> String {
    let mut parts = Vec::new();
    parts.push(if map.total == 0 {
        "The context is empty: nothing has been sent yet.".into()
    } else {
        draw_slices(map)
    });
    parts.push(sources::in_short(&map.sources));
    let heaviest = map.heaviest.iter().take(HEAVIEST);
    let heaviest: String =
        heaviest.map(|item| format!("\n  {:>5}  {}", abbreviate(item.tokens), one_line(&item.label, 66))).collect();
    parts.extend((!heaviest.is_empty()).then(|| format!("Heaviest{heaviest}")));
    parts.extend((!map.files.is_empty()).then(|| draw_files(&map.files, HEAVIEST)));
    let insights: Vec<String> =
        map.insights.iter().map(|insight| format!("{}  {}", insight.text, insight.command)).collect();
    parts.extend((!insights.is_empty()).then(|| insights.join("\n")));
    parts.join("\n\n")
}

fn draw_slices(map: &ContextMap) -> String {
    let mut head = format!("Context: {}{} tokens", if map.estimated { "about " } else { "" }, abbreviate(map.total));
    if map.window > 0 {
        head +=
            &format!(", {:.1}% of {}", 100.0 * f64::from(map.total) / f64::from(map.window), abbreviate(map.window));
    }
    if map.kept_out > 0 {
        head += &format!("; about {} kept out", abbreviate(map.kept_out));
    }
    let mut lines = vec![head];
    lines.extend(map.slices.iter().map(|share| {
        let filled = (share.percent * BAR).div_ceil(100) as usize;
        let (name, bar) = (format!("{:?}", share.slice), "█".repeat(filled) + &"·".repeat(BAR as usize - filled));
        format!("  {name:9}  {bar}  {:>5}  {:>3}%", abbreviate(share.tokens), share.percent)
    }));
    lines.join("\n")
}

/// The heaviest `most` of these files, under a count of all of them.
fn draw_files(files: &[MappedFile], most: usize) -> String {
    let count = |sight: Sight| {
        let count = files.iter().filter(|file| file.sight == sight).count();
        (count > 0).then(|| format!("{count} {}", sight.to_string().to_lowercase()))
    };
    let counts: Vec<String> =
        [Sight::Whole, Sight::Part, Sight::Outline, Sight::Nothing].into_iter().filter_map(count).collect();
    let mut lines = vec![format!("Files that the model sees: {}", counts.join(", "))];
    lines.extend(files.iter().take(most).map(file_row));
    if files.len() > most {
        lines.push(format!("  and {} more: /context-map files", files.len() - most));
    }
    lines.push("  Active, Stale and Legacy say when a file was last touched: lately, midway or early on.".into());
    lines.join("\n")
}

fn file_row(file: &MappedFile) -> String {
    let MappedFile { operation, status, note, .. } = file;
    let size = format!("{}{}", if file.is_share_guessed { "~" } else { "" }, abbreviate(file.tokens));
    let (sight, path) = (file.sight.to_string(), one_line(&file.path, 120));
    format!("  {size:>5}  {sight:10}  {path}  ({operation} · {status:?} · {note})")
}

/// The answer to `/context-map files WORDS`.
fn list_files(engine: &Engine, filter: &str) -> Reply {
    let mut files = engine.map(Detail::Private).files;
    let wanted = Filter::new(engine.session(), filter);
    files.retain(|file| wanted.matches(&format!("{} {}", file_row(file), file.path)));
    Reply::info(if files.is_empty() { "No file matches.".into() } else { draw_files(&files, usize::MAX) })
}
