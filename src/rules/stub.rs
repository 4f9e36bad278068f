//! Writing what stands in for removed content: its ref, what it was, its outline or key lines, then the names
//! that would otherwise vanish from the view.

use ahash::AHashSet;

use super::{Proposal, Remains, Scope, code_filter, excerpt, fold, truncation};
use crate::{
    text::{names, plural, tokens},
    transcript::Message,
    tune,
    view::{Decision, Form, Removal, Shown},
};

const LABEL_TOKENS: u32 = 25;
/// However large the original, a stub is for deciding whether to recall it.
const LARGEST: u32 = 1500;

/// The most tokens that the stub for this many may take.
pub fn budget(original: u32) -> u32 {
    (original / 5).min(LARGEST)
}

/// What the planner reckons with, since stubs are only written once it decides.
pub fn expected_tokens(scope: &Scope, message: &Message, remains: Remains) -> u32 {
    match remains {
        Remains::Label | Remains::Names | Remains::Summary => LABEL_TOKENS,
        Remains::HeadAndTail => truncation::expected_tokens(&scope.config.strategies.truncation, message),
        _ => LABEL_TOKENS + budget(message.tokens) / 2,
    }
}

/// The names that the model can still see.
pub struct Visible(AHashSet<u64>);

impl Visible {
    fn after(scope: &Scope, proposals: &[Proposal]) -> Self {
        let transcript = &scope.session.transcript;
        let mut going = AHashSet::new();
        for proposal in proposals {
            going.insert(proposal.message);
            going.extend(
                transcript.step_of(&transcript.messages[proposal.message]).iter().flat_map(|step| step.results()),
            );
        }
        let staying = (transcript.live_from..transcript.messages.len()).filter(|index| !going.contains(index));
        let names = staying.map(|index| match scope.session.shown(index) {
            Shown::Whole => transcript.messages[index].names(),
            Shown::Replaced(applied) | Shown::Folded(applied) => applied.names(),
            Shown::Absent => &[],
        });
        let names: Vec<&[names::Name]> = names.collect();
        let mut keys = AHashSet::with_capacity(names.iter().map(|list| list.len()).sum());
        keys.extend(names.into_iter().flatten().map(|name| name.key));
        Self(keys)
    }

    pub fn add(&mut self, text: &str) {
        self.0.extend(names::scan(text).iter().map(|name| name.key));
    }

    /// As many of the names that would vanish with `messages` as fit in `budget`, files and frequent ones first.
    pub fn rescue(&mut self, messages: &[&Message], mut budget: u32) -> String {
        let all =
            messages.iter().flat_map(|message| message.names().iter().map(|name| (*name, name.in_text(&message.text))));
        let mut vanishing: Vec<_> = all.filter(|(name, _)| !self.0.contains(&name.key)).collect();
        vanishing.sort_by_key(|(name, _)| {
            std::cmp::Reverse((name.count + 2 * u16::from(name.is_file).min(u16::MAX - name.count) / 2).min(4))
        });
        let mut list = String::new();
        for (name, text) in vanishing {
            if !self.0.contains(&name.key) {
                let Some(left) = budget.checked_sub(tokens::estimate(text)) else { break };
                budget = left;
                list.extend([" ", text]);
                self.0.insert(name.key);
                if name.is_file {
                    self.add(text);
                }
            }
        }
        list
    }
}

/// The decisions that carry out `proposals`.
pub fn write(scope: &Scope, proposals: &[Proposal]) -> Vec<Decision> {
    let transcript = &scope.session.transcript;
    let mut visible = Visible::after(scope, proposals);
    let mut decisions = Vec::new();
    let mut folded = None;
    for &Proposal { message: index, finding, .. } in proposals {
        let message = &transcript.messages[index];
        let (form, text) = match finding.remains {
            Remains::Note => {
                folded = Some(message.step);
                (Form::Fold, Some(fold::note(scope, message, &mut visible)))
            }
            Remains::HeadAndTail => {
                let cut = |reference| {
                    truncation::cut(&scope.config.strategies.truncation, &message.text, reference, message.first_line())
                };
                (Form::Cut, message.reference.and_then(cut))
            }
            // This stub shows only on a model that takes no folds.
            remains if folded == Some(message.step) => {
                (Form::Stub, stub(scope, message, remains, finding.reason, None))
            }
            remains => (Form::Stub, stub(scope, message, remains, finding.reason, Some(&mut visible))),
        };
        let smaller = |text: &String| {
            form == Form::Fold || tokens::estimate(text) + tokens::FRAME < scope.session.tokens_of(index)
        };
        decisions.extend(text.filter(smaller).map(|text| {
            Decision::Remove(Removal {
                target: message.id.clone(),
                form,
                rule: finding.rule,
                reason: finding.reason.into(),
                text,
            })
        }));
    }
    decisions
}

fn stub(
    scope: &Scope,
    message: &Message,
    remains: Remains,
    reason: &str,
    visible: Option<&mut Visible>,
) -> Option<String> {
    let transcript = &scope.session.transcript;
    let call = transcript.call_of(message)?;
    let picks = match remains {
        Remains::Outline => code_filter::outline(
            &message.text,
            code_filter::language(transcript, call)?,
            &scope.config.strategies.code_filter,
        ),
        Remains::KeyLines if call.shows_files() => excerpt::opening(&message.text),
        Remains::KeyLines => excerpt::key_lines(&message.text),
        Remains::Cause => excerpt::cause(&message.text),
        Remains::Summary => excerpt::summary(&message.text),
        _ => Vec::new(),
    };
    let (picks, remains) = match remains {
        Remains::Outline if picks.is_empty() => (excerpt::opening(&message.text), Remains::KeyLines),
        _ => (picks, remains),
    };
    let size = match message.images {
        0 => plural(message.lines, "line"),
        images => plural(images as usize, "image"),
    };
    // The call stands right above, so its tool is enough to say what this was.
    let head = format!(
        "[pcn {}: {} {}, {size}, removed",
        message.reference?,
        call.tool,
        if message.failed { "error" } else { "result" }
    );
    let budget = budget(message.tokens).saturating_sub(tokens::estimate(&head));
    let share = match remains {
        Remains::Outline if scope.config.strategies.code_filter.max_body_lines == 0 => tune!("OUTLINE", 0.3),
        Remains::KeyLines => tune!("KEY", 0.5),
        _ => 1.0,
    };
    // An error's cause is worth a line even where the error was short.
    let least = if remains == Remains::Cause { 40 } else { 0 };
    let lines = excerpt::excerpt(picks, message.first_line(), ((f64::from(budget) * share) as u32).max(least));
    let mut text = match remains {
        Remains::Label | Remains::Names if reason.ends_with("later") || message.text.trim_start().is_empty() => {
            format!("{head}: {reason}]")
        }
        _ if lines.is_empty() => format!("{head}]"),
        Remains::Outline => format!("{head}. Outline:]{lines}"),
        Remains::Summary => format!("{head}: all passed. Summary:]{lines}"),
        _ => format!("{head}. Key lines:]{lines}"),
    };
    if let Some(visible) = visible.filter(|_| !matches!(remains, Remains::Label | Remains::Summary)) {
        visible.add(&lines);
        let room =
            budget.saturating_sub(tokens::estimate(&lines)).min((f64::from(budget) * tune!("NAMES", 1.0)) as u32);
        let names = visible.rescue(&[message], room);
        if !names.is_empty() {
            text.extend(["\nAlso names:", &names]);
        }
    }
    Some(text)
}
