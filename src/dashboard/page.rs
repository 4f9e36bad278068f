//! Puts the files in `page/` together into one document that loads nothing else.

use once_cell::sync::Lazy;
use regex::Regex;
use serde::Serialize;

use super::Snapshot;
use crate::store::History;

const HTML: &str = include_str!("page/index.html");
const STYLE: &str =
    concat!(include_str!("page/theme.css"), include_str!("page/layout.css"), include_str!("page/parts.css"));
/// Each module after those that it imports. They share one scope, so the imports are dropped.
const MODULES: [&str; 8] = [
    include_str!("page/dom.js"),
    include_str!("page/format.js"),
    include_str!("page/theme.js"),
    include_str!("page/chart.js"),
    include_str!("page/overview.js"),
    include_str!("page/lists.js"),
    include_str!("page/connection.js"),
    include_str!("page/main.js"),
];

static SCRIPT: Lazy<String> = Lazy::new(|| {
    Regex::new("(?m)^import [^;]*;").expect("the pattern is valid").replace_all(&MODULES.concat(), "").into_owned()
});

pub struct Page {
    pub html: String,
    /// Its content security policy.
    pub policy: String,
}

/// What the page starts from.
#[derive(Serialize)]
struct Start<'a> {
    live: bool,
    snapshot: Option<&'a Snapshot>,
    history: Option<&'a History>,
}

/// 128 random bits.
pub fn secret() -> String {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).expect("the system has a source of randomness");
    format!("{:032x}", u128::from_le_bytes(bytes))
}

/// The page that follows the server. Without `data` it is a shell.
pub fn live(data: Option<(&Snapshot, History)>) -> Page {
    let (snapshot, history) = data.unzip();
    assemble(&Start { live: true, snapshot, history: history.as_ref() })
}

/// The page as a file. It holds no token and connects to nothing.
pub fn report(snapshot: &Snapshot, history: &History) -> String {
    assemble(&Start { live: false, snapshot: Some(snapshot), history: Some(history) }).html
}

pub fn redirect(link: &str) -> String {
    format!(r#"<!doctype html><meta http-equiv="refresh" content="0;url={link}"><a href="{link}">Context map</a>"#)
}

fn assemble(start: &Start) -> Page {
    let (nonce, connects) = (secret(), if start.live { "'self'" } else { "'none'" });
    let policy = format!(
        "default-src 'none'; script-src 'nonce-{nonce}'; style-src 'nonce-{nonce}'; img-src data:; \
         connect-src {connects}; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    );
    // With no `<` in it, nothing in the data can end its element.
    let data = serde_json::to_string(start).unwrap_or_default().replace('<', "\\u003c");
    let embedded = format!(
        r#"<meta http-equiv="Content-Security-Policy" content="{policy}">
<style nonce="{nonce}">{STYLE}</style>
<script type="application/json" id="start">{data}</script>
<script type="module" nonce="{nonce}">{}</script>
</head>"#,
        *SCRIPT
    );
    Page { html: HTML.replacen("</head>", &embedded, 1), policy }
}
