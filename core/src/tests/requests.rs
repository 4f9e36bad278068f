//! Single conversations, each about one thing that must hold for a request.

use super::conversation::{Conversation, Tool, bash, edit, read, write};
use crate::{
    model::{
        entry::{Entry, Kind},
        view::NOTE_HEAD,
    },
    policy::recall::Query,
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

#[test]
fn a_long_run_of_folds_is_several_notes() {
    let mut conversation = Conversation::new("");
    conversation.prompt("Write them all.");
    for number in 0..120 {
        conversation.call(write(&format!("{number}.txt"), &"some words ".repeat(150)));
    }
    let request = conversation.idle(60).sweep().request();
    let notes = request.iter().filter_map(|message| message.text.strip_prefix(NOTE_HEAD));
    assert_eq!(notes.map(|note| note.trim().lines().count()).collect::<Vec<_>>(), [100, 20]);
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
fn lines_that_were_drawn_over_leave_a_marker() {
    let rows: String = (0..40).map(|number| format!("{number},north,12.50\r")).collect();
    let request = Conversation::new("").prompt("Export.").call(bash("./export", &rows)).request();
    assert_eq!(request[2].text, "39,north,12.50\n[pcn r1: lines that were drawn over are cut]");
}

#[test]
fn a_coloured_failure_after_a_progress_bar_is_kept() {
    let (bar, filler) = ("10% of all\r".repeat(300), "made one more\n".repeat(500));
    let log = format!("{bar}\n{filler}\x1b[31merror\x1b[0m: no disk\n{filler}");
    let text = Conversation::new("").prompt("Build.").call(bash("make", &log)).text();
    assert!(text.contains("error: no disk") && text.contains("[pcn r1: lines"), "{text}");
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
