//! `/context-map`: the report, the link to the live page, and a small map for the terminal.

use std::path::Path;

use pcn_core::{
    report::{
        Detail, Reply,
        map::{ContextMap, Status},
    },
    text::{abbreviate, one_line},
};

use super::{Forms, keywords, status, table, unknown, usage};
use crate::app::{
    dashboard::{self, Shared, Snapshot, hub, page},
    disk,
    engine::Engine,
    error::Result,
};

pub const FORMS: Forms = &[("stop", "stop the dashboard's server")];

const BAR: u32 = 30;
const HEAVIEST: usize = 5;

/// `serves` is false where Pi exits right after the command.
pub fn run(shared: &Shared, arguments: &str, serves: bool, now: f64) -> Reply {
    match keywords(arguments).iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [] | ["enable" | "show" | "status"] => show(shared, serves, now),
        ["disable"] if hub::stop_for_user() => Reply::info("The dashboard is stopped. /context-map starts it again."),
        ["disable"] => Reply::info("The dashboard is not running."),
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
    if map.total == 0 {
        return "The context is empty: nothing has been sent yet.".into();
    }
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
    lines.push("\nHeaviest".into());
    let heaviest = map.heaviest.iter().take(HEAVIEST);
    lines.extend(heaviest.map(|item| format!("  {:>5}  {}", abbreviate(item.tokens), one_line(&item.label, 66))));
    if !map.files.is_empty() {
        let count = |status| map.files.iter().filter(|file| file.status == status).count();
        let [active, stale, legacy] = [Status::Active, Status::Stale, Status::Legacy].map(count);
        lines.push(format!("\nFiles: {active} active, {stale} stale, {legacy} legacy"));
        let files = map.files.iter().take(HEAVIEST).map(|file| {
            let (status, path) = (format!("{:?}", file.status), one_line(&file.path, 120));
            format!("  {:>5}  {:5}  {status:6}  {path}", abbreviate(file.tokens), file.operation)
        });
        lines.extend(files);
    }
    if !map.insights.is_empty() {
        lines.push(String::new());
        lines.extend(map.insights.iter().map(|insight| format!("{}  {}", insight.text, insight.command)));
    }
    lines.join("\n")
}
