//! The page as one document that loads nothing else.

use serde::Serialize;
use ts_rs::TS;

use super::Snapshot;
use crate::app::store::History;

const HTML: &str = include_str!("page/index.html");
// `npm run build` bundles these from `page/`. They are committed, because an install from git has no bundler.
const STYLE: &str = include_str!("bundled/page.css");
const SCRIPT: &str = include_str!("bundled/page.js");

pub struct Page {
    pub html: String,
    /// Its content security policy.
    pub policy: String,
}

/// What the page starts from.
#[derive(Serialize, TS)]
pub struct Start<'a> {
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
<script type="module" nonce="{nonce}">{SCRIPT}</script>
</head>"#
    );
    Page { html: HTML.replacen("</head>", &embedded, 1), policy }
}
