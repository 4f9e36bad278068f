//! The replay of a session that had a shelf.

use serde_json::{Value, json};

use crate::{
    model::{bare_pi::PiCompaction, inventory::Habits, transcript::LOAD_TOOL},
    policy::{Pruning, Settings},
    report::replay::{self, Recording, Script},
};

#[test]
fn bare_pi_is_replayed_with_the_shelved_tools_and_without_the_step_that_loads() {
    let message = |message: Value| json!({ "type": "message", "message": message });
    let reply = |content: Value| message(json!({ "role": "assistant", "model": "m", "content": [content] }));
    let tool = |name: &str, words: usize| json!({ "name": name, "description": " word".repeat(words) });
    let shelve = json!({ "kind": "shelve", "tools": [{ "name": "deploy", "summary": "Deploys.", "guidelines": 0 }] });
    let entries = [
        json!({ "type": "custom", "customType": "pcn", "data": { "v": 2, "cause": "shelf", "decisions": [shelve] } }),
        message(json!({ "role": "system", "toolsAdded": [tool("deploy", 2000), tool(LOAD_TOOL, 1000)] })),
        message(json!({ "role": "user", "content": "Work." })),
        reply(json!({ "type": "toolCall", "id": "c", "name": LOAD_TOOL, "arguments": {} })),
        message(json!({ "role": "toolResult", "toolCallId": "c", "toolName": LOAD_TOOL, "content": "Nothing." })),
        reply(json!({ "type": "text", "text": "Done." })),
    ];
    let recording = Recording::read(&entries.map(|entry| entry.to_string()).join("\n"));
    let script = Script::new(recording, Habits::default(), &|_| None, PiCompaction::default(), None);
    let bare = replay::play(&script, &Settings { pruning: Pruning::Off, ..Settings::default() }, &|| false).unwrap();
    let sent: Vec<u64> = bare.steps.iter().map(|(_, tally)| tally.sent).collect();
    assert!(matches!(sent[..], [1800..2400]), "{sent:?}");
}
