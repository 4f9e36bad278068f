//! Writing what stands in for removed content: its ref, what it was, its outline or key lines, then the names
//! that would otherwise vanish from the view.

use super::{
    Finding, Proposal, Remains, Scope, code_filter,
    excerpt::{self, budget},
    fold, truncation,
    visible::Visible,
};
use crate::{
    model::{
        transcript::Message,
        view::{Decision, Form, Removal, Rule},
    },
    text::{plural, tokens},
};

const LABEL_TOKENS: u32 = 25;

/// The share of a stub that its lines may take, so that names have room too.
const LINES_SHARE: f64 = 0.6;
/// Even the stub of something small shows a line of it.
const LEAST_FOR_LINES: u32 = 32;

/// What the planner reckons with, since stubs are only written once it decides.
pub fn expected_tokens(scope: &Scope, message: &Message, remains: Remains) -> u32 {
    match remains {
        Remains::Label | Remains::Names | Remains::Summary => LABEL_TOKENS,
        Remains::HeadAndTail => truncation::expected_tokens(&scope.config.strategies.truncation, message),
        _ => LABEL_TOKENS + budget(message.tokens) / 2,
    }
}

/// The decisions that carry out `proposals`.
pub fn write(scope: &Scope, proposals: &[Proposal]) -> Vec<Decision> {
    if proposals.is_empty() {
        return Vec::new();
    }
    let mut visible = Visible::after(scope, proposals);
    let mut decisions = Vec::new();
    let mut folded = None;
    for &Proposal { message: index, finding, .. } in proposals {
        let message = &scope.session.transcript.messages[index];
        let (form, text) = match finding.remains {
            Remains::Note => {
                folded = Some(message.step);
                (Form::Fold, Some(fold::note(scope, message, &mut visible)))
            }
            Remains::HeadAndTail => {
                let config = &scope.config.strategies.truncation;
                let cut = |reference| truncation::cut(config, &message.text, reference, message.first_line());
                (Form::Cut, message.reference.and_then(cut))
            }
            // The stub of a folded result shows only on a model that takes no folds.
            _ => (Form::Stub, stub(scope, message, finding, (folded != Some(message.step)).then_some(&mut visible))),
        };
        let shrinks = |text: &String| {
            form == Form::Fold || tokens::estimate(text) + tokens::FRAME < scope.session.tokens_of(index)
        };
        if let Some(text) = text.filter(shrinks) {
            let (target, reason) = (message.id.clone(), finding.reason.into());
            decisions.push(Decision::Remove(Removal { target, form, rule: finding.rule, reason, text }));
        }
    }
    decisions
}

fn stub(scope: &Scope, message: &Message, finding: Finding, visible: Option<&mut Visible>) -> Option<String> {
    let transcript = &scope.session.transcript;
    let (call, text) = (transcript.call_of(message)?, &message.text);
    let (title, picks) = match finding.remains {
        Remains::Outline => {
            let outline = code_filter::outline(
                text,
                code_filter::language(transcript, call)?,
                &scope.config.strategies.code_filter,
            );
            if outline.is_empty() { ("It starts", excerpt::opening(text)) } else { ("Outline", outline) }
        }
        Remains::KeyLines if call.shows_files() => ("It starts", excerpt::opening(text)),
        Remains::KeyLines => ("Key lines", excerpt::key_lines(text)),
        Remains::Cause => ("Cause", excerpt::cause(text)),
        Remains::Summary => ("No failures. Summary", excerpt::summary(text)),
        _ => ("", Vec::new()),
    };
    // The call stands right above, so its tool is enough to say what this was.
    let what = if message.failed { "error" } else { "result" };
    let size =
        if message.images > 0 { plural(message.images as usize, "image") } else { plural(message.lines, "line") };
    let head = format!("[pcn {}: {} {what}, {size}, removed", message.reference?, call.tool);
    let budget = budget(message.tokens).saturating_sub(tokens::estimate(&head));
    let for_lines = ((f64::from(budget) * LINES_SHARE) as u32).max(LEAST_FOR_LINES);
    let lines = excerpt::excerpt(picks, message.first_line(), for_lines);

    let mut stub = match finding.rule {
        _ if !lines.is_empty() => format!("{head}. {title}:]{lines}"),
        Rule::Deduplication | Rule::ShortCircuit => format!("{head}: {}]", finding.reason),
        _ => format!("{head}]"),
    };
    if let Some(visible) = visible.filter(|_| !matches!(finding.remains, Remains::Label | Remains::Summary)) {
        visible.add(&lines);
        let names = visible.rescue(&[message], budget.saturating_sub(tokens::estimate(&lines)));
        if !names.is_empty() {
            stub.extend(["\nAlso names:", &names]);
        }
    }
    Some(stub)
}
