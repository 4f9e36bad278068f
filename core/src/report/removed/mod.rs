//! Everything that is out of the view on this branch, whoever took it out.

mod listing;
mod restoring;

pub use listing::{Contents, Listing, Selection, contents, describe, listing};
pub use restoring::{pin, pins, restore, restore_all, switch_off, unpin};

use crate::{
    error::{Refusal, Result},
    model::{
        entry::Kind,
        session::Session,
        transcript::Ref,
        view::{Rule, Shown, Withheld},
    },
    text::one_line,
};

#[derive(Clone, Debug)]
pub struct Item<'a> {
    pub message: usize,
    pub reference: Ref,
    /// Estimated tokens of the original, in the provider's count.
    pub tokens: u32,
    /// None if no rule of ours removed it.
    pub rule: Option<Rule>,
    pub reason: &'a str,
    /// Milliseconds since the epoch.
    pub at: f64,
    /// What the model is sent instead.
    pub stub: Option<&'a str>,
}

/// In the order of the conversation.
pub fn items(session: &Session) -> Vec<Item<'_>> {
    let Session { transcript, view, meter, .. } = session;
    let compacted_at = transcript.compaction.map_or(0.0, |index| transcript.messages[index].at);
    let mut items = Vec::new();
    for (index, message) in transcript.messages.iter().enumerate() {
        let (Some(reference), shape) = (message.reference, &view.shapes[index]) else { continue };
        let item = |reason, at| Item {
            message: index,
            reference,
            tokens: meter.calibrated(message.tokens),
            rule: None,
            reason,
            at,
            stub: None,
        };
        let applied = match session.shown(index) {
            Shown::Replaced(applied) | Shown::Folded(applied) => Some(applied),
            Shown::Absent if message.kind == Kind::Result && transcript.is_live(index) => {
                view.fold_over(transcript, index)
            }
            _ => None,
        };
        items.extend(match (applied, shape.withheld) {
            (_, Some(Withheld::ByEdit)) => Some(item("replaced or dropped by a context edit", message.at)),
            (_, Some(Withheld::ByExtension)) => Some(item("changed or dropped by another extension", message.at)),
            _ if !transcript.is_live(index) => Some(item("compacted into a summary", compacted_at)),
            (Some(applied), _) => Some(Item {
                rule: Some(applied.removal.rule),
                stub: Some(&applied.removal.text),
                ..item(&applied.removal.reason, applied.at)
            }),
            _ => None,
        });
        if let Some(omission) = shape.thinking_omitted.as_ref().filter(|_| transcript.is_live(index)) {
            let tokens = meter.calibrated(message.thinking_tokens);
            items.push(Item { reference: Ref::Thinking(message.step), tokens, ..item(&omission.reason, omission.at) });
        }
    }
    items
}

/// The ref that the user typed, and its message.
pub fn find(session: &Session, typed: &str) -> Result<(Ref, usize)> {
    session.transcript.look_up(typed).ok_or_else(|| {
        Refusal(format!("There is no ref \"{}\" on this branch. /removed lists them.", one_line(typed, 40)))
    })
}

fn not_removed(reference: Ref) -> Refusal {
    Refusal(format!("{reference} is not removed: the model is sent it as it was."))
}
