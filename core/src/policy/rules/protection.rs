//! What no rule may remove. Only results and steps with calls are ever candidates, so the user's prompts, the answers
//! to them, system messages and summaries are safe without a check.

use super::{Reach, Scope};
use crate::{
    model::transcript::{Call, Message, Operation, Purpose},
    text::shell_words::stages,
};

/// What was sent stays as it is for this many steps.
pub const RECENT_STEPS: usize = 4;

impl Scope<'_> {
    /// The first step whose request may go without this message, whichever rule asks.
    pub(super) fn removable_from(&self, index: usize) -> usize {
        let (message, errors) = (&self.session.transcript.messages[index], &self.config.strategies.error_purge);
        let held = match self.reach {
            Reach::Recent => 1,
            // Only `errorPurge` says when an error goes, unless there is no room for it.
            Reach::Idle if message.failed && errors.enabled => errors.max_turns_ago.max(RECENT_STEPS),
            Reach::Idle if message.failed => usize::MAX,
            _ => RECENT_STEPS,
        };
        (message.step + 1).saturating_add(held)
    }

    pub fn protects(&self, index: usize) -> bool {
        let (transcript, shape) = (&self.session.transcript, &self.session.view.shapes[index]);
        if shape.restored || shape.withheld.is_some() || self.session.view.pins.cover(transcript, index) {
            return true;
        }
        let message = &transcript.messages[index];
        let Some(call) = transcript.call_of(message) else {
            return message.oversize || message.command.as_deref().is_some_and(|call| self.is_listed(call));
        };
        let is_kept_for_its_purpose = match message.purpose {
            Purpose::UserWords => true,
            Purpose::TaskList => transcript.is_current_task_list(index),
            Purpose::Skill => message.copied_at.is_empty(),
            Purpose::Brief | Purpose::Ordinary => false,
        };
        is_kept_for_its_purpose
            || self.holds_instructions(message, call)
            || call.with_nested().any(|call| self.is_listed(call))
    }

    /// Whether the call is the newest whole copy of an instruction file, or shows or changes that file since.
    fn holds_instructions(&self, result: &Message, call: &Call) -> bool {
        call.touches.iter().any(|touch| {
            let file = &self.session.transcript.files.all[touch.file];
            let is_replaced = file.last_whole.is_some_and(|step| step > result.step)
                || (touch.operation == Operation::Read
                    && (result.covered_at.is_some() || !result.copied_at.is_empty()));
            // A command may fail after it has printed the file.
            file.instructs && !is_replaced && (!result.failed || call.command().is_some() || !call.nested.is_empty())
        })
    }

    /// Whether `protectedTools` or `protectedCommands` names the call.
    fn is_listed(&self, call: &Call) -> bool {
        let (tools, commands) =
            (&self.config.background_indexing.protected_tools, &self.config.background_indexing.protected_commands);
        let runs_one = |command: &str| {
            commands.matches(command.trim())
                || stages(command).iter().any(|stage| commands.matches(&stage.words.join(" ")))
        };
        tools.matches(&call.tool) || (!commands.is_empty() && call.command().is_some_and(runs_one))
    }
}
