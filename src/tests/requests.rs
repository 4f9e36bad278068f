//! Single conversations, each about one thing that must hold for a request.

use super::conversation::{Conversation, bash, edit, read, write};
use crate::recall::Query;

fn source(name: &str) -> String {
    (0..80).map(|n| format!("export function {name}Part{n}(input) {{\n  return input + {n};\n}}\n")).collect()
}

#[test]
fn a_sweep_survives_a_restart_and_can_be_recalled() {
    let mut conversation = Conversation::new("");
    conversation.prompt("Tidy up.").call(read("a.ts", &source("old"))).call(write("b.ts", &source("new")));
    conversation.call(edit("c.ts", "a", "b")).call(bash("make", "no rule").failing()).idle(20).answer("Done.");
    let swept = conversation.sweep().text();
    assert!(swept.contains("[pcn r1") && !swept.contains("return input"), "{swept}");
    assert_eq!(conversation.restart().text(), swept);
    assert!(conversation.recall(&Query { reference: Some("r1".into()), ..Query::default() }).ends_with(&source("old")));
}
