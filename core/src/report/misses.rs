//! `/ctx diff`: the cache misses of this branch, each with its cost and cause.

use ahash::AHashMap;
use serde::Deserialize;
use ts_rs::TS;

use crate::{
    model::{
        entry::Kind,
        session::{Miss, MissCause, Session},
        transcript::Ref,
        view::Cause,
    },
    policy::{recall::Fetch, thinking::REASON},
    text::{abbreviate, dollars, one_line, plural},
};

const SHOWN: usize = 10;
const EXCERPT_BYTES: usize = 100;

/// The first place where a request does not repeat the one before.
#[derive(Clone, Debug, Deserialize, TS)]
pub struct Difference {
    pub part: RequestPart,
    /// Into the provider's payload: `messages[4].content[0].text`.
    pub path: String,
    pub was: String,
    pub now: String,
}

#[derive(Clone, Copy, Debug, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum RequestPart {
    Tools,
    System,
    Messages,
    Settings,
}

/// How the request behind a miss differed from the one before, or that it did not, by the id of its reply.
#[derive(Debug, Default)]
pub struct Comparisons(AHashMap<String, Option<Difference>>);

impl Comparisons {
    /// Whether the last step missed the cache in a way that only its request can explain.
    pub fn wants_one(&self, session: &Session) -> bool {
        let Some(step) = session.transcript.steps.len().checked_sub(1) else { return false };
        let is_open = |miss: Miss| matches!(miss.cause, MissCause::Other | MissCause::Ours(Cause::Neighbour));
        session.meter.miss(step).is_some_and(is_open) && !self.0.contains_key(reply_id(session, step))
    }

    /// Keeps how the last step's request differed from the one before, or that it did not.
    pub fn note(&mut self, session: &Session, difference: Option<Difference>) {
        if let Some(step) = session.transcript.steps.len().checked_sub(1) {
            self.0.insert(reply_id(session, step).to_owned(), difference);
        }
    }
}

fn reply_id(session: &Session, step: usize) -> &str {
    &session.transcript.messages[session.transcript.steps[step].message].id
}

pub fn report(comparisons: &Comparisons, session: &Session, fetch: Fetch, now: f64) -> String {
    let calls = &session.meter.calls;
    let misses: Vec<(usize, Miss)> =
        (0..calls.len()).filter_map(|step| Some((step, session.meter.miss(step)?))).collect();
    let counted = plural(calls.len(), "model call");
    if misses.is_empty() {
        let cached = calls.iter().any(|call| call.usage.cache_read > 0);
        return match calls.len() {
            0 | 1 => "No cache misses yet: it takes two model calls to have one.".into(),
            _ if cached => format!("No cache misses in {counted}."),
            _ => format!("The provider reported no cached tokens in {counted}, so there are no misses to tell apart."),
        };
    }
    // Money is only known for the models that have prices, so the others' tokens are counted apart.
    let (priced, unpriced): (Vec<_>, Vec<_>) = misses.iter().partition(|(step, _)| calls[*step].route.has_prices());
    let totals = [priced, unpriced].into_iter().filter(|part| !part.is_empty()).map(|part| {
        let tokens = part.iter().fold(0u32, |sum, (_, miss): &&(usize, Miss)| sum.saturating_add(miss.tokens));
        cost(tokens, part.iter().map(|(_, miss)| miss.dollars).sum())
    });
    let totals: Vec<String> = totals.collect();
    let total = totals.join("; and ") + if totals.len() > 1 { " on models with no prices" } else { "" };
    let mut lines = vec![format!("The cache missed in {} of {counted}: {total}.", misses.len())];
    if misses.len() > SHOWN {
        lines.push(format!("The last {SHOWN}:"));
    }
    for (step, miss) in &misses[misses.len().saturating_sub(SHOWN)..] {
        let when = span(now - calls[*step].at);
        lines.push(format!("Step {}, {when} ago: {}", Ref::Step(*step), cost(miss.tokens, miss.dollars)));
        let compared = comparisons.0.get(reply_id(session, *step));
        lines.push(format!("  {}", cause(session, *step, miss.cause, compared, fetch)));
        if let Some(Some(Difference { path, was, now, .. })) = compared {
            lines.push(format!("  First difference: {}", one_line(path, EXCERPT_BYTES)));
            lines.push(format!("    was: {}", one_line(was, EXCERPT_BYTES)));
            lines.push(format!("    now: {}", one_line(now, EXCERPT_BYTES)));
        }
    }
    lines.join("\n")
}

fn cost(tokens: u32, amount: f64) -> String {
    let extra = if amount > 0.0 { format!(", {} extra", dollars(amount)) } else { String::new() };
    format!("about {} tokens paid for again{extra}", abbreviate(tokens))
}

fn span(milliseconds: f64) -> String {
    match (milliseconds / 1000.0) as u64 {
        seconds @ 0..120 => format!("{seconds} s"),
        seconds @ 120..7200 => format!("{} min", seconds / 60),
        seconds @ 7200..172_800 => format!("{} h", seconds / 3600),
        seconds => format!("{} days", seconds / 86_400),
    }
}

fn cause(
    session: &Session,
    step: usize,
    cause: MissCause,
    compared: Option<&Option<Difference>>,
    fetch: Fetch,
) -> String {
    let (before, call) = (&session.meter.calls[step - 1], &session.meter.calls[step]);
    let idle = span(call.pause_ms);
    match cause {
        MissCause::ModelSwitch => {
            let [from, to] =
                [before, call].map(|call| format!("{}/{}", call.route.model.provider, call.route.model.id));
            format!("The model changed from {} to {}.", one_line(&from, 80), one_line(&to, 80))
        }
        MissCause::Compaction => "A compaction replaced the history with a summary.".into(),
        MissCause::Expiry => format!("The cache expired: it went unused for {idle}."),
        MissCause::Ours(Cause::Command) if stripped_thinking(session, step) => "/ctx think stripped thinking.".into(),
        MissCause::Ours(Cause::Command) => "Your command changed the view: a sweep, a restore or /pcn disable.".into(),
        MissCause::Ours(Cause::Limit) => "Our sweep, forced by the limit or the window.".into(),
        MissCause::Ours(Cause::Neighbour) => "Another extension changed a message that had been sent.".into(),
        MissCause::Ours(_) => "Our sweep, made to lower the cost of the calls after it.".into(),
        MissCause::Other => match compared {
            Some(None) => format!(
                "The request repeated the one {idle} before it. The provider lost its cache, \
                 or an extension loaded after this one replaced the payload."
            ),
            Some(Some(Difference { part: RequestPart::Messages, .. })) => {
                "Something else changed a message that had been sent.".into()
            }
            Some(Some(Difference { part: RequestPart::Settings, .. })) => "A setting of the request changed.".into(),
            Some(Some(Difference { part: RequestPart::Tools, .. })) => {
                system_change(session, step, fetch).unwrap_or_else(|| "The tool list changed.".into())
            }
            Some(Some(Difference { part: RequestPart::System, .. })) => {
                system_change(session, step, fetch).unwrap_or_else(|| "The system prompt changed.".into())
            }
            None => system_change(session, step, fetch).unwrap_or_else(|| {
                "Nothing in the session explains it, and the two requests are not at hand to compare.".into()
            }),
        },
    }
}

fn stripped_thinking(session: &Session, step: usize) -> bool {
    let calls = &session.meter.calls;
    let mut omissions = session.view.shapes.iter().filter_map(|shape| shape.thinking_omitted.as_deref());
    omissions
        .any(|omission| omission.reason == REASON && omission.at > calls[step - 1].at && omission.at <= calls[step].at)
}

/// What Pi recorded of a change to the system prompt or the tools, just before this step.
fn system_change(session: &Session, step: usize, fetch: Fetch) -> Option<String> {
    let transcript = &session.transcript;
    let between = &transcript.messages[transcript.steps[step - 1].message..transcript.steps[step].message];
    let entries =
        between.iter().filter(|message| message.kind == Kind::System).filter_map(|message| fetch(&message.id));
    let (mut tools, mut sections) = (Vec::new(), Vec::new());
    for entry in entries {
        for part in entry.parts {
            // A system message's own text goes by the entry's id.
            let is_text = part.name == entry.id;
            let names = if part.is_tool { &mut tools } else { &mut sections };
            let name = if is_text { "its text".to_owned() } else { part.name };
            if !(names.contains(&name) || (is_text && part.text.is_empty())) {
                names.push(name);
            }
        }
    }
    let changed =
        [("tool list", tools), ("system prompt", sections)].into_iter().filter(|(_, names)| !names.is_empty());
    let sentences: Vec<String> =
        changed.map(|(what, names)| format!("The {what} changed ({}).", one_line(&names.join(", "), 120))).collect();
    (!sentences.is_empty()).then(|| sentences.join(" "))
}
