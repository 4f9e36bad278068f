//! Writing what stands in for a removed result: its ref, what it was and how big, its outline or key lines, then the
//! names that would otherwise vanish from the view. It quotes and counts, and passes no verdict.

use super::{
    Finding, Remains, Scope, code_filter,
    excerpt::{self, Excerpt, budget},
    truncation,
    visible::Visible,
};
use crate::{
    model::transcript::{Call, Message},
    text::{plural, quote, tokens},
};

const LABEL_TOKENS: u32 = 25;
/// The share of a stub that its lines may take, so that names have room too.
const LINES_SHARE: f64 = 0.5;
/// Even the stub of something small shows a line of it.
const LEAST_FOR_LINES: u32 = 32;
/// A list of names is never all of them.
pub const NAMES_TITLE: &str = "Among its names:";

/// What the planner reckons with, since stubs are only written once it decides.
pub fn expected_tokens(scope: &Scope, index: usize, remains: Remains) -> u32 {
    /// What a stub's first lines take, and what each name in the original adds, with its share of an outline.
    const FIRST_LINES: u32 = 60;
    const FOR_A_NAME: u32 = 6;
    let (transcript, message) = (&scope.session.transcript, &scope.session.transcript.messages[index]);
    match remains {
        Remains::Label | Remains::Names | Remains::Summary => LABEL_TOKENS,
        Remains::HeadAndTail => truncation::expected_tokens(&scope.config.strategies.truncation, message),
        _ => {
            let most = FIRST_LINES + FOR_A_NAME * transcript.names(index).len() as u32;
            LABEL_TOKENS + (budget(message.tokens) / 2).min(most)
        }
    }
}

/// `131 lines`, `2 images`.
pub fn size(message: &Message) -> String {
    if message.images > 0 { plural(message.images as usize, "image") } else { plural(message.lines, "line") }
}

pub fn stub(scope: &Scope, message: &Message, call: &Call, finding: Finding, visible: &mut Visible) -> Option<String> {
    // The call stands right above, so its tool is enough to say what this was.
    let what = if message.failed { "error" } else { "result" };
    let head = format!("[pcn {}: {} {what}, {}, removed", message.reference?, call.tool, size(message));
    let is_bare = finding.remains == Remains::Label || call.output.has_credentials;
    let lines = if is_bare { Vec::new() } else { quote::lines(&message.text) };
    let mut budget = budget(message.tokens).saturating_sub(tokens::estimate(&head));

    let lists_files = call.output.lists_files && finding.remains == Remains::KeyLines;
    let files = lists_files
        .then(|| excerpt::files(&lines, budget.max(LEAST_FOR_LINES), |path| visible.add(path)))
        .flatten()
        .map(|files| format!("\n{files}"));
    let files = files.unwrap_or_default();

    let is_listing = !files.is_empty() && !call.output.shows_files && !call.output.is_only_files;
    budget = budget.saturating_sub(tokens::estimate(&files));

    let outline =
        code_filter::language(&scope.session.transcript, call).filter(|_| finding.remains == Remains::Outline);
    let outline = outline
        .map(|language| code_filter::outline(&message.text, &lines, language, &scope.config.strategies.code_filter));
    let (is_outline, picks) = match (finding.remains, outline.filter(|outline| !outline.is_empty())) {
        (_, Some(outline)) => (true, outline),
        _ if is_listing => (false, Vec::new()),
        (Remains::Outline | Remains::KeyLines, _) if call.output.is_only_files => (false, excerpt::opening(&lines)),
        (Remains::Outline | Remains::KeyLines, _) => (false, excerpt::key_lines(&lines, visible)),
        (Remains::Cause, _) => (false, excerpt::cause(&lines)),
        (Remains::Summary, _) => (false, excerpt::summary(&lines)),
        _ => (false, Vec::new()),
    };
    let for_lines = ((f64::from(budget) * LINES_SHARE) as u32).max(if files.is_empty() { LEAST_FOR_LINES } else { 0 });
    let mut excerpt = Excerpt::new(message.first_line());
    let is_whole = excerpt.fill(picks, for_lines);
    visible.add(&excerpt.text());

    let mut names = String::new();
    if finding.remains != Remains::Summary && (files.is_empty() || call.output.is_only_files) {
        let code = call.output.is_only_files.then_some(call.output.language);
        names = visible.rescue(&lines, code, budget.saturating_sub(excerpt.tokens));
    }
    // Outside code a name may not stand alone, so the lines that hold vanishing ones are quoted.
    if matches!(finding.remains, Remains::KeyLines | Remains::Cause) && !is_listing {
        let room = for_lines.min(budget.saturating_sub(tokens::estimate(&names)));
        for pick in excerpt::worded(&lines) {
            if visible.lacks_a_name_in(&pick.quoted()) {
                if !excerpt.add(&pick, room) {
                    break;
                }
                visible.add(&pick.quoted());
            }
        }
    }

    let title = match (is_outline, is_whole) {
        (true, true) => "Outline",
        (true, false) => "Part of its outline",
        (false, _) => "Some lines",
    };
    let mut stub = match excerpt.text() {
        quoted if quoted.is_empty() && finding.tells_reason => format!("{head}: {}]", finding.reason),
        quoted if quoted.is_empty() => format!("{head}]{files}"),
        quoted if files.is_empty() => format!("{head}. {title}:]{quoted}"),
        quoted => format!("{head}]{files}\n{title}:{quoted}"),
    };
    if !names.is_empty() {
        stub.extend(["\n", NAMES_TITLE, &names]);
    }
    Some(stub)
}
