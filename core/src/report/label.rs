//! One-line names for messages and for the branch.

use crate::{
    model::{
        entry::Kind,
        session::Session,
        transcript::{Call, Message, Ref},
    },
    text::{one_line, plural},
};

/// How much of the conversation a screen may quote.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// Commands, arguments and the start of prompts, for a screen that only the user sees.
    Private,
    /// Only tool names and file paths, for a report that may be sent to somebody else.
    Shareable,
}

/// What a ref stands for: `read src/a.ts`, `step: bash npm test`, `prompt: Fix the build`.
pub fn of_ref(session: &Session, reference: Ref, index: usize, detail: Detail) -> String {
    let what = of_message(session, index, detail);
    match reference {
        Ref::Thinking(_) => format!("thinking: {what}"),
        Ref::Result(_) => what,
        Ref::Step(step) if !session.transcript.steps[step].calls.is_empty() => format!("step: {what}"),
        _ => quote(session, index, detail).map_or(what.clone(), |start| format!("{what}: {start}")),
    }
}

pub fn of_message(session: &Session, index: usize, detail: Detail) -> String {
    let transcript = &session.transcript;
    let message = &transcript.messages[index];
    let calls = transcript.calls_behind(message);
    if calls.is_empty() || may_quote(session, transcript.steps[message.step].message, detail) {
        return one_line(&transcript.describe(message), 200);
    }
    let tool_and_paths = |call: &Call| {
        let paths = call.files().map(|file| path(&transcript.files.all[file].path, Detail::Shareable));
        std::iter::once(call.tool.clone()).chain(paths).collect::<Vec<_>>().join(" ")
    };
    one_line(&calls.iter().map(tool_and_paths).collect::<Vec<_>>().join("; "), 200)
}

/// A tool may take a URL for a path. Only its host is shareable, since the rest may hold a password or a token.
pub fn path(path: &str, detail: Detail) -> String {
    let Some((scheme, rest)) = path.split_once("://").filter(|_| detail == Detail::Shareable) else {
        return path.into();
    };
    let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
    format!("{scheme}://{}/…", authority.rsplit('@').next().unwrap_or_default())
}

/// What another extension hides from the model is not quoted on any screen.
fn may_quote(session: &Session, index: usize, detail: Detail) -> bool {
    detail == Detail::Private && session.view.shapes[index].withheld.is_none()
}

fn quote(session: &Session, index: usize, detail: Detail) -> Option<String> {
    may_quote(session, index, detail).then(|| one_line(&session.transcript.messages[index].text, 80))
}

fn prompts(session: &Session) -> impl DoubleEndedIterator<Item = usize> {
    let is_prompt = |(index, message): (usize, &Message)| (message.kind == Kind::User).then_some(index);
    session.transcript.messages.iter().enumerate().filter_map(is_prompt)
}

/// The start of the first prompt, which is how Pi lists a session that has no name.
pub fn first_prompt(session: &Session, detail: Detail) -> Option<String> {
    quote(session, prompts(session).next()?, detail)
}

/// Tells this branch from the others in Pi's `/tree`, by its length and its latest prompt.
pub fn branch(session: &Session, detail: Detail) -> Option<String> {
    let latest = prompts(session).next_back()?;
    let length = format!("Branch of {}", plural(prompts(session).count(), "prompt"));
    Some(quote(session, latest, detail).map_or(length.clone(), |start| format!("{length}, now at “{start}”")))
}
