//! How long content stays before a rule may take it.

use super::{
    conversation::{Conversation, Tool, bash, edit, read, write},
    provider::uncached,
    rules::{lines, prose, source},
};
use crate::model::{catalogue::Model, view::Cause};

#[test]
fn a_file_that_is_being_edited_stays() {
    let mut conversation = Conversation::new("");
    conversation.prompt("Go.").call(read("kept.ts", &source())).call(read("other.ts", &source()));
    for round in 0..6 {
        conversation.idle(5).call(edit("./kept.ts", &format!("items[{round}]"), "first"));
    }
    let request = conversation.sweep().request();
    assert_eq!(request[2].text, source());
    assert!(request[4].text.starts_with("[pcn r2"));
}

/// The steps after which a read is a stub, where there is no cache to spare. `step` makes each step from its number.
fn held_for(step: impl Fn(usize) -> Tool) -> usize {
    let mut conversation = Conversation::new("");
    let text = lines(150, |number| format!("export const limitOfPlan{number} = {number};"));
    conversation.select(uncached()).prompt("Go.").call(read("limits.ts", &text));
    (1..200).find(|&number| conversation.call(step(number)).request()[2].text != text).unwrap()
}

#[test]
fn a_file_is_held_longer_while_the_model_draws_on_it() {
    let unused = held_for(|number| bash(&format!("echo {number}"), "ok"));
    let naming = |number| bash(&format!("./show limitOfPlan{number}"), "ok");
    let copying = |number| write(&format!("{number}.ts"), &format!("export const limitOfPlan{number} = {number};"));
    let held = [held_for(naming), held_for(copying)];
    assert!(held.iter().all(|&steps| steps > unused + 5), "{held:?} against {unused}");
}

#[test]
fn a_file_whose_lines_have_come_again_goes_sooner() {
    let again = lines(145, |number| format!("export const limitOfPlan{number} = {number};"));
    let step = |number| bash(&format!("./print {number}"), if number == 3 { &again } else { "ok" });
    let unused = held_for(|number| bash(&format!("echo {number}"), "ok"));
    assert!(held_for(step) + 2 < unused);
}

#[test]
fn a_document_that_the_user_named_is_held_long_while_the_work_goes_on() {
    let mut conversation = Conversation::new("");
    conversation
        .prompt("Carry out @docs/plan.md.")
        .call(read("docs/plan.md", &prose("the plan", 80)))
        .call(read("docs/other.md", &prose("the rest", 80)));
    let text = conversation.idle(60).sweep().text();
    assert!(
        text.contains("Paragraph 40 says something plain about the plan")
            && !text.contains("40 says something plain about the rest")
    );
    assert!(!conversation.answer("Done.").prompt("Thanks.").sweep().text().contains("Paragraph 40"));
}

#[test]
fn the_latest_steps_stay_whatever_the_config() {
    let mut conversation = Conversation::new("backgroundIndexing: {minRangeTurns: 0}");
    conversation.prompt("Go.").call(bash("./report", &prose("sales", 80)));
    // Running a command again fetches nothing new, and does not count.
    for command in ["one", "two", "two", "three"] {
        assert!(conversation.call(bash(command, "ok")).sweep().text().contains("Paragraph 40"));
    }
    assert!(!conversation.call(bash("four", "ok")).sweep().text().contains("Paragraph 40"));
}

#[test]
fn where_bare_pi_would_have_compacted_holds_end_early_but_the_working_set_stays() {
    let mut conversation = Conversation::new("");
    let plans: Vec<String> = (0..55).map(|number| format!("plan{number}.md")).collect();
    conversation.select(Model { context_window: 100_000, ..uncached() }).prompt(&plans.join(" "));
    conversation.step("", None, plans.iter().map(|path| read(path, &prose(path, 80)))).call(read("kept.ts", &source()));
    for round in 0..16 {
        conversation.call(edit("kept.ts", &format!("items[{round}]"), "first")).read_files(2, 1500);
    }
    let text = conversation.text();
    assert!(!text.contains("Paragraph 40") && !conversation.sweeps().contains(&Cause::Limit));
    assert!(text.contains(&source()));
}
