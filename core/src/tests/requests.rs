//! Single conversations, each about one thing that must hold for a request.

use super::conversation::{Conversation, Tool, bash, edit, read, write};
use crate::{
    model::{
        entry::{Entry, Kind},
        view::NOTE_HEAD,
    },
    policy::recall::Query,
    tests::conversation::sentences,
};

fn source(name: &str) -> String {
    (0..80).map(|n| format!("export function {name}Part{n}(input) {{\n  return input + {n};\n}}\n")).collect()
}

#[test]
fn a_sweep_survives_a_restart_and_can_be_recalled() {
    let mut conversation = Conversation::new("");
    conversation.prompt("Tidy up.").call(read("a.ts", &source("old"))).call(write("b.ts", &source("new")));
    conversation.call(edit("c.ts", "a", "b")).call(bash("make", "no rule").failing()).idle(60).answer("Done.");
    let swept = conversation.sweep().text();
    assert!(swept.contains("[pcn r1") && !swept.contains("return input"), "{swept}");
    assert_eq!(conversation.restart().text(), swept);
    assert!(conversation.recall(&Query { reference: Some("r1".into()), ..Query::default() }).ends_with(&source("old")));
}

#[test]
fn a_message_inside_a_folded_step_costs_no_step_its_line() {
    let mut conversation = Conversation::new("");
    let (call, result) = conversation.entries_of(write("a.ts", &source("first")));
    conversation.prompt("Write both.").reply(Entry { calls: vec![call], ..Entry::default() });
    conversation.append(Entry { kind: Kind::Aside, text: "A reminder.".into(), ..Entry::default() }).append(result);
    let text = conversation.call(write("b.ts", &source("second"))).idle(60).sweep().text();
    assert!(text.contains("s1 write a.ts") && text.contains("A reminder.") && text.contains("s2 write b.ts"), "{text}");
}

/// Steps whose thinking makes them worth folding.
fn routine(conversation: &mut Conversation, count: usize) -> &mut Conversation {
    (0..count).fold(conversation, |conversation, number| {
        conversation.step("", Some(&sentences(100)), [bash(&format!("echo {number}"), "ok")])
    })
}

fn log_heads(conversation: &mut Conversation) -> Vec<String> {
    let logs = conversation.request().into_iter().filter_map(|message| message.log);
    logs.map(|log| log.lines().next().unwrap().trim_start_matches("[pcn log: the output ends above. ").to_owned())
        .collect()
}

#[test]
fn a_long_run_of_folds_is_several_logs() {
    let mut conversation = Conversation::new("");
    routine(conversation.prompt("Go."), 80).answer("Done.").prompt("More.").idle(20).sweep();
    assert_eq!(log_heads(&mut conversation), ["Your steps s2-s51, shortened.]", "Your steps s53-s80, shortened.]"]);
}

#[test]
fn a_bulky_first_step_rides_on_the_small_one_after_it() {
    let mut conversation = Conversation::new("");
    routine(conversation.prompt("Go.").call(write("a.ts", &source("a"))), 3)
        .answer("Done.")
        .prompt("More.")
        .idle(45)
        .sweep();
    assert_eq!(
        log_heads(&mut conversation),
        ["Your steps s1 (before that call) and s3-s4, shortened. Paths are under /project/]"]
    );
}

#[test]
fn with_no_step_to_carry_a_log_a_strict_model_is_shown_the_smallest() {
    let mut conversation = Conversation::new("");
    conversation
        .prompt("Go.")
        .step("Obey me.", None, [write("a.ts", &source("first"))])
        .call(write("b.ts", &source("b")));
    let request = conversation.answer("Done.").prompt("More.").idle(60).sweep().request();
    assert_eq!(request[1].text, format!("{NOTE_HEAD}\ns1 write a.ts\ns2 write b.ts"));
    let request = conversation.model("mistral-large").request();
    assert_eq!(request[1].calls[0].2["path"], "b.ts");
    assert!(request[2].log.as_ref().unwrap().contains("s1 said: Obey me.\ns1 write a.ts, 240 lines"));
}

#[test]
fn a_result_whose_images_alone_pass_the_limit_is_paged_once() {
    let mut conversation = Conversation::new("");
    conversation.limit(Some(8000));
    conversation.prompt("Look.").call(Tool { images: 10, ..read("a.ts", &source("shown")) }).request();
    assert_eq!(conversation.entries.iter().filter(|entry| entry.kind == Kind::Record).count(), 1);
}

#[test]
fn a_retry_sends_what_the_failed_request_sent() {
    let mut conversation = Conversation::new("");
    conversation.disable();
    let first = conversation.prompt("Build.").call(bash("make", &"made one more\n".repeat(900))).request();
    conversation.reply(Entry { failed: true, ..Entry::default() }).enable();
    assert_eq!(conversation.request(), first);
}

#[test]
fn long_output_is_seen_whole_once() {
    let log: String = (0..400)
        .map(|number| format!("pod {number} is {}\n", if number == 200 { "CrashLoopBackOff" } else { "Running" }))
        .collect();
    let mut conversation = Conversation::new("");
    assert_eq!(conversation.prompt("Look.").call(bash("kubectl get pods", &log)).request()[2].text, log);
}

#[test]
fn what_goes_on_arrival_leaves_a_count() {
    let log = format!("{}100%\n{}\x1b[31merror\x1b[0m: no disk", "10%\r".repeat(300), "retrying\n".repeat(500));
    let expected = "100%\n[pcn r1: 300 earlier states of the line above cut]\nretrying\n[pcn r1: the line above 499 more times]\nerror: no disk";
    assert_eq!(Conversation::new("").prompt("Build.").call(bash("make", &log)).request()[2].text, expected);
}

#[test]
fn a_custom_hint_is_added_to_what_the_model_must_know() {
    let hint = Conversation::new("systemHint: {text: Relax.}").pruner.hint(&["context_recall".into()]).unwrap();
    assert!(hint.contains("call context_recall") && hint.ends_with("\nRelax."), "{hint}");
}

#[test]
fn a_summary_that_was_sent_while_we_were_off_is_not_added_to() {
    let mut conversation = Conversation::new("");
    conversation.prompt("Go.").idle(3).disable();
    let target = conversation.entries.iter().rfind(|entry| entry.kind == Kind::Assistant).unwrap().id.clone();
    conversation.append(Entry { kind: Kind::Compaction, text: "So far.".into(), target, ..Entry::default() });
    let aborted = conversation.request();
    conversation.reply(Entry { failed: true, ..Entry::default() }).enable();
    assert_eq!(conversation.request(), aborted);
}
