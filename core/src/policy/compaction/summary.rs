//! What we write into a compaction's summary: all of it when no model is asked, else only the way back.

use ahash::AHashSet;

use crate::{
    model::{
        entry::Kind,
        session::Session,
        transcript::{Action, Call, FileId, Message},
    },
    text::{failures::is_failure, one_line, quote, shell::Operation},
};

/// The messages before `cut` that may be quoted, newest first.
fn before(session: &Session, cut: usize) -> impl Iterator<Item = &Message> {
    (0..cut).rev().filter(|&index| session.may_reveal(index)).map(|index| &session.transcript.messages[index])
}

/// The results before `cut` with their calls, newest first.
pub(super) fn results(session: &Session, cut: usize) -> impl Iterator<Item = (&Call, &Message)> {
    let transcript = &session.transcript;
    let revealed =
        move |result: &&Message| result.call.is_some() && session.may_reveal(transcript.steps[result.step].message);
    before(session, cut).filter(revealed).filter_map(|result| Some((transcript.call_of(result)?, result)))
}

/// The files that were changed, or else read, before `cut`, each with the call's result. The newest come first.
fn touched(session: &Session, cut: usize, changed: bool) -> impl Iterator<Item = (FileId, &Message)> {
    results(session, cut).filter(|(_, result)| !result.failed).flat_map(move |(call, result)| {
        call.touches
            .iter()
            .filter(move |touch| (touch.operation != Operation::Read) == changed)
            .map(move |touch| (touch.file, result))
    })
}

fn reference(message: &Message) -> String {
    message.reference.map(|reference| reference.to_string()).unwrap_or_default()
}

/// A section of as many of `items`, given newest first, as fit in `bytes`. It lists them oldest first.
fn section(title: &str, items: impl Iterator<Item = String>, mut bytes: usize) -> String {
    let mut lines = Vec::new();
    for item in items {
        let Some(left) = bytes.checked_sub(item.len() + 1) else {
            lines.push("(older ones are left out)".into());
            break;
        };
        bytes = left;
        lines.push(item);
    }
    lines.reverse();
    if lines.is_empty() { String::new() } else { format!("\n\n## {title}\n{}", lines.join("\n")) }
}

/// A message's text after its ref, cut to about `bytes`.
fn quote(message: &Message, bytes: usize) -> String {
    let head = quote::passage(&message.text, bytes);
    let rest = if head.contains(quote::MARK) && head != message.text {
        format!(" (all of it is in {})", reference(message))
    } else {
        String::new()
    };
    format!("{}: {head}{rest}", reference(message))
}

/// Tells the model that a compaction lost nothing, with the refs of the latest results.
pub fn recall_notice(session: &Session, cut: usize) -> String {
    let mut seen = AHashSet::new();
    let latest = results(session, cut).filter(|(call, result)| {
        !call.changes_files() && call.action != Action::Recall && !result.failed && seen.insert(call.fingerprint)
    });
    let refs =
        latest.take(20).map(|(call, result)| format!("{} {}", reference(result), quote::start(&call.label(), 70)));
    format!(
        "\n\nEverything before this summary is still stored. Call context_recall with a pattern to search it, or with a ref to read it.{}",
        section("Refs of the latest results", refs, 1000)
    )
}

/// The files that were only read, and those that were changed, before `cut`. Pi adds both lists to a summary,
/// so each holds only the latest that fit in `bytes`.
pub fn touched_files(session: &Session, cut: usize, bytes: usize) -> (Vec<String>, Vec<String>) {
    let mut seen = AHashSet::new();
    let mut latest = |changed: bool| {
        let files = touched(session, cut, changed).map(|(file, _)| file).filter(|file| seen.insert(*file));
        let mut spent = 0;
        let paths = files.map(|file| &session.transcript.files.all[file].path).filter(|path| {
            spent += path.len() + 1;
            spent <= bytes
        });
        paths.cloned().collect()
    };
    let changed = latest(true);
    (latest(false), changed)
}

/// A summary of everything before `cut` in at most `bytes`, made without a model. None if there is nothing to say.
pub fn native_summary(session: &Session, cut: usize, bytes: usize) -> Option<String> {
    const HEAD: &str = "A record of the conversation so far, made without a model. Each item starts with its ref.";
    let transcript = &session.transcript;
    let share = |percent: usize| bytes.saturating_sub(800) * percent / 100;

    let prompts: Vec<&Message> = before(session, cut).filter(|message| message.kind == Kind::User).collect();
    // The first prompt usually states the task, so it has room of its own.
    let (first, later) = prompts.split_last()?;
    let later_bytes: usize = later.iter().map(|prompt| prompt.text.len() + 10).sum();
    let task = quote(first, share(50).saturating_sub(later_bytes).max(share(20)));
    let room = share(50).saturating_sub(task.len()) + 100;
    let each = if later_bytes <= room { room } else { (room / later.len().max(1)).max(room / 8) };
    let later = later.iter().map(|prompt| quote(prompt, each));

    let files = |changed: bool| {
        let mut seen = AHashSet::new();
        touched(session, cut, changed).filter(move |(file, _)| seen.insert(*file)).map(move |(file, result)| {
            let holder = if changed { &transcript.messages[transcript.steps[result.step].message] } else { result };
            format!("{} {}", reference(holder), one_line(&transcript.files.all[file].path, 160))
        })
    };

    // An error is resolved once the same command, or the same tool on the same file, has run again.
    let mut tried = AHashSet::new();
    let latest_tries =
        results(session, transcript.messages.len()).filter(|(call, _)| tried.insert((&call.tool, call.subject())));
    let errors = latest_tries.filter(|(_, result)| result.failed).map(|(call, result)| {
        let lines = if call.output.has_credentials { Vec::new() } else { quote::lines(&result.text) };
        let mut quotable = lines.iter().take(2000).filter_map(|line| line.text.as_deref());
        let cause = quotable.clone().find(|line| is_failure(line)).or(quotable.next()).unwrap_or("failed");
        format!("{} {}: {}", reference(result), quote::start(&call.label(), 80), quote::start(cause.trim_start(), 160))
    });

    let answers = |message: &&Message| transcript.step_of(message).is_some_and(|step| step.calls.is_empty());
    let answer = before(session, cut).find(answers).map(|answer| quote(answer, share(14)));
    let summarised = |message: &&Message| {
        matches!(message.kind, Kind::Compaction | Kind::BranchSummary) && !message.text.starts_with(HEAD)
    };
    let earlier = before(session, transcript.messages.len()).find(summarised).map(|summary| quote(summary, share(10)));

    let sections = [
        section("The user's first request", std::iter::once(task), usize::MAX),
        section("What the user said later", later, room),
        section("An earlier summary", earlier.into_iter(), usize::MAX),
        section("Files changed", files(true), share(9)),
        section("Files read", files(false), share(9)),
        section("Unresolved errors", errors, share(8)),
        section("The last answer", answer.into_iter(), usize::MAX),
    ];
    Some(HEAD.to_owned() + &sections.concat())
}
