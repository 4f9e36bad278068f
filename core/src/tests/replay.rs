//! Bare Pi's side of a replay.

use serde_json::{Value, json};

use crate::{
    model::{bare_pi::PiCompaction, inventory::Habits, transcript::LOAD_TOOL},
    policy::{Pruning, Settings},
    report::replay::{self, Recording, Script},
};

fn message(message: Value) -> Value {
    json!({ "type": "message", "message": message })
}

/// The tokens of each request.
fn sent_by_bare_pi(entries: &[Value]) -> Vec<u64> {
    let recording = Recording::read(&entries.iter().map(Value::to_string).collect::<Vec<_>>().join("\n"));
    let script = Script::new(recording, Habits::default(), &|_| None, PiCompaction::default(), None);
    let bare = replay::play(&script, &Settings { pruning: Pruning::Off, ..Settings::default() }, &|| false).unwrap();
    bare.steps.iter().map(|(_, tally)| tally.sent).collect()
}

#[test]
fn each_request_has_its_recorded_size_though_the_estimate_is_off_by_turns() {
    let counted = [5000, 14_000, 19_000, 28_500, 33_000];
    let turn = |input: u64| {
        let reply = json!({ "role": "assistant", "model": "m", "content": "Yes.", "usage": { "input": input } });
        [message(json!({ "role": "user", "content": " word".repeat(6000) })), message(reply)]
    };
    let sent = sent_by_bare_pi(counted.map(turn).as_flattened());
    assert!(sent.len() == 5 && sent.iter().zip(counted).all(|(sent, counted)| sent.abs_diff(counted) < 30), "{sent:?}");
}

#[test]
fn bare_pi_does_not_fetch_a_line_again_however_often_its_name_has_come_up_since() {
    let line = "const lineTotal = price * count + shipping - discount;";
    let reply = |content| message(json!({ "role": "assistant", "model": "m", "content": content }));
    let prompt = || message(json!({ "role": "user", "content": "What of lineTotal?" }));
    let mut entries = vec![
        prompt(),
        reply(json!([{ "type": "toolCall", "id": "1", "name": "read", "arguments": { "path": "a.js" } }])),
        message(json!({ "role": "toolResult", "toolCallId": "1", "toolName": "read", "content": line })),
    ];
    entries.extend((0..60).flat_map(|_| [reply(json!("Soon.")), prompt()]));
    entries.push(reply(json!(line)));
    let sent = sent_by_bare_pi(&entries);
    assert!(sent[61] < sent[60] + 30, "{sent:?}");
}

#[test]
fn bare_pi_is_replayed_with_the_shelved_tools_and_without_the_step_that_loads() {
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
    let sent = sent_by_bare_pi(&entries);
    assert!(matches!(sent[..], [1800..2400]), "{sent:?}");
}
