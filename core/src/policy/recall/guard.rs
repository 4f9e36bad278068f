//! Keeps a model from writing one of our markers into a file in place of the content that it stands for.

use serde_json::Value;

use crate::model::{entry::Kind, session::Session, transcript::Ref};

const OPENING: &str = "[pcn ";

/// Why a call must be blocked, if it must.
pub fn copied_marker(session: &Session, tool: &str, input: &Value) -> Option<String> {
    let command = input.get("command").and_then(Value::as_str);
    let writes = match tool.to_ascii_lowercase().as_str() {
        "write" | "edit" => true,
        _ => command.is_some_and(|command| {
            [">", "tee ", "-i", "-Content", "Out-File"].iter().any(|sign| command.contains(sign))
        }),
    };
    // A file or a prompt may really hold such text: a test of this package, a saved conversation.
    let genuine = |marker: &str| {
        let mut sources =
            session.transcript.messages.iter().filter(|message| matches!(message.kind, Kind::User | Kind::Result));
        sources.any(|message| !message.failed && message.text.contains(marker))
    };
    let marker = find(input, &|marker| !genuine(marker)).filter(|_| writes)?;
    Some(format!(
        "Blocked: \"{marker}\" starts a stub that stands for removed content, and is not that content. \
         Get the original with context_recall, then make this call again with the real text."
    ))
}

fn find<'a>(value: &'a Value, counts: &dyn Fn(&str) -> bool) -> Option<&'a str> {
    match value {
        Value::String(text) => {
            text.match_indices(OPENING).filter_map(|(at, _)| marker(&text[at..])).take(20).find(|marker| counts(marker))
        }
        Value::Array(items) => items.iter().find_map(|item| find(item, counts)),
        Value::Object(fields) => fields.values().find_map(|field| find(field, counts)),
        _ => None,
    }
}

/// `[pcn r12` or `[pcn record`, if `text` starts with one.
fn marker(text: &str) -> Option<&str> {
    let word = text[OPENING.len()..].split(|c: char| !c.is_ascii_alphanumeric()).next()?;
    let is_ref = word.starts_with(char::is_alphabetic) && word.parse::<Ref>().is_ok();
    (is_ref || word == "record").then(|| &text[..OPENING.len() + word.len()])
}
