//! The page as one document that loads nothing else.

use serde::Serialize;
use ts_rs::TS;

use super::Snapshot;

const HTML: &str = include_str!("page/index.html");
// `npm run build` bundles these from `page/`. They are committed, because an install from git has no bundler.
const STYLE: &str = include_str!("bundled/page.css");
const SCRIPT: &str = include_str!("bundled/page.js");

pub struct Page {
    pub html: String,
    /// Its content security policy.
    pub policy: String,
}

/// The data that is embedded in the page. A page can be saved and passed on, so this is always `Detail::Shareable`:
/// the live page gets the rest from its event stream.
#[derive(Serialize, TS)]
pub struct Start<'a> {
    live: bool,
    snapshot: Option<&'a Snapshot>,
}

/// 128 random bits.
pub fn secret() -> String {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).expect("the system has a source of randomness");
    format!("{:032x}", u128::from_le_bytes(bytes))
}

/// The page that follows the server. Without a `snapshot` it is an empty shell.
pub fn live(snapshot: Option<&Snapshot>) -> Page {
    assemble(&Start { live: true, snapshot })
}

/// The page as a file. It holds no token and connects to nothing.
pub fn report(snapshot: &Snapshot) -> String {
    assemble(&Start { live: false, snapshot: Some(snapshot) }).html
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
