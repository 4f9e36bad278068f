//! Holding requests under a limit: by sweeps, then by paging, and last by compaction.

use super::{
    conversation::{Conversation, sentences},
    provider::{claude, gpt},
};
use crate::{
    model::view::Cause,
    policy::compaction::{CompactionOutcome, CompactionPlan, Occasion},
};

fn under(limit: u32) -> Conversation {
    let mut conversation = Conversation::new("");
    conversation.select(claude()).limit(Some(limit)).prompt("Go.");
    conversation
}

/// A conversation over its limit, of which no sweep can take anything.
fn full_of_answers() -> Conversation {
    let mut conversation = under(20_000);
    (0..11).fold(&mut conversation, |conversation, _| conversation.answer(&sentences(2000)).prompt("More."));
    conversation
}

fn after_step(conversation: &mut Conversation, continues: bool, pi_has_cut: bool) -> Option<CompactionPlan> {
    let occasion = Occasion::StepEnd { completed: true, is_taken: false, continues, has_queue: false };
    conversation.pruner.compaction_due(&occasion, &|| pi_has_cut, conversation.now, conversation.now)
}

#[test]
fn sweeps_hold_a_limit_and_each_lasts_several_steps() {
    for model in [claude(), gpt()] {
        let mut conversation = under(20_000);
        conversation.select(model).read_files(60, 1500);
        assert!(conversation.provider.largest() <= 20_000 && conversation.sweeps().contains(&Cause::Limit));
        assert!(conversation.sweeps().len() <= 15, "{:?}", conversation.sweeps());
        assert!(after_step(&mut conversation, true, true).is_none());
    }
}

#[test]
fn a_fresh_result_that_does_not_fit_is_paged() {
    let mut conversation = under(10_000);
    let page = conversation.read_files(1, 30_000).request().pop().unwrap().text;
    assert!(page.starts_with("There is one more thing") && page.contains("for the next page"));
    let sent = conversation.idle(1).provider.largest();
    assert!((8000..=10_000).contains(&sent), "{sent}");
}

#[test]
fn only_unfinished_work_is_told_to_continue() {
    let plan = after_step(full_of_answers().idle(1), true, true).unwrap();
    assert_eq!(plan.follow_up.as_deref(), Some("continue where you left off"));
    assert_eq!(after_step(&mut full_of_answers(), false, false).unwrap().follow_up, None);
}

#[test]
fn finished_work_is_compacted_at_the_next_prompt() {
    let mut conversation = full_of_answers();
    assert!(after_step(&mut conversation, false, true).is_none());
    let occasion = Occasion::Prompt { text: "Next.".into() };
    assert!(conversation.pruner.compaction_due(&occasion, &|| true, conversation.now, conversation.now).is_some());
}

#[test]
fn an_empty_summary_is_not_stored_and_the_next_try_waits() {
    let mut conversation = full_of_answers();
    let outcome = CompactionOutcome::Written { summary: "\n<read-files>\na.ts\n</read-files>".into() };
    assert!(!conversation.pruner.compaction_ended(&outcome, conversation.now));
    assert!(after_step(&mut conversation, true, true).is_none());
    conversation.now += 30_000.0;
    assert!(after_step(&mut conversation, true, true).is_some());
}

#[test]
fn a_stopgap_summary_stays_when_another_extension_changes_the_message_that_it_stands_in() {
    let mut conversation = full_of_answers();
    let summary = conversation.prompt(&sentences(3000)).request().remove(0);
    assert!(summary.text.contains("made without a model"), "{}", summary.text);
    conversation.altered.push(summary.id);
    assert_eq!(conversation.request()[0].text, summary.text);
}
