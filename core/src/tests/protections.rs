//! What stays in the view however old it is.

use serde_json::json;

use super::conversation::{Conversation, Tool, bash, edit, read, sentences, tool, write};
use crate::model::{entry::Kind, view::Cause};

/// Which of these calls are still sent with their results once the work is long finished.
fn stay(config: &str, tools: &[Tool]) -> Vec<bool> {
    let mut conversation = Conversation::new(config);
    conversation.select(super::provider::gpt()).prompt("Go.").idle(1);
    for (at, tool) in tools.iter().enumerate() {
        conversation.step("", Some(&sentences(100)), [Tool { id: format!("mine{at}"), ..tool.clone() }]);
    }
    let request = conversation.answer("Done.").prompt("More.").idle(80).sweep().request();

    let is_sent = |(at, tool): (usize, &Tool)| {
        request
            .iter()
            .any(|sent| sent.kind == Kind::Result && sent.answers == format!("mine{at}") && sent.text == tool.output)
    };
    tools.iter().enumerate().map(is_sent).collect()
}

fn script(nested: Tool) -> Tool {
    Tool { nested: vec![nested.clone()], ..tool("codemode", json!({ "code": "run()" }), &nested.output) }
}

#[test]
fn the_users_words_stay_whichever_tool_delivers_them() {
    let tools = [
        tool("question", json!({ "question": "Drop it?" }), "User wrote: never drop the table"),
        tool("AskUserQuestion", json!({}), "Postgres"),
        tool("pick", json!({ "question": "Which?", "options": ["a", "b"] }), "b"),
        tool("gate", json!({}), "The user declined: not on a Friday"),
        bash("rm -rf data", "Blocked by user: keep the data").failing(),
        script(tool("questionnaire", json!({ "questions": [] }), "Colour: red")),
        read("people.txt", "User wrote: a line of a file"),
        tool("mask", json!({}), "done"),
    ];
    assert_eq!(stay("", &tools), [true, true, true, true, true, true, false, false]);
}

#[test]
fn the_latest_state_of_a_task_list_stays() {
    let todo =
        |action: &str, text: &str| tool("todo", json!({ "action": action, "text": text }), &format!("{action} {text}"));
    let list = tool("todo", json!({ "action": "list" }), "[ ] #1: one");
    assert_eq!(
        stay("", &[todo("add", "one"), list, todo("add", "two"), todo("toggle", "one")]),
        [false, true, true, true]
    );
    let whole = |item: &str| tool("track", json!({ "todos": [item] }), "Saved");
    assert_eq!(stay("", &[whole("one"), whole("two"), whole("three").failing()]), [false, true, false]);
}

#[test]
fn the_newest_copy_of_an_instruction_file_stays_however_it_came() {
    let rules = sentences(400);
    assert_eq!(
        stay("", &[read("AGENTS.md", &rules), write("AGENTS.md", &rules), edit("AGENTS.md", "a", &rules)]),
        [false, true, true]
    );
    assert_eq!(
        stay(
            "",
            &[script(read("deploy/SKILL.md", &rules)), bash("cd app && cat CLAUDE.md", &rules), read("a.md", &rules)]
        ),
        [true, true, false]
    );
}

#[test]
fn a_file_that_a_skill_points_to_stays() {
    let (rules, skill) = (sentences(400), read("skills/ship/SKILL.md", "Follow references/rules.md."));
    let tools =
        [skill, read("skills/ship/references/rules.md", &rules), read("skills/ship/references/other.md", &rules)];
    assert_eq!(stay("", &tools), [true, true, false]);
}

#[test]
fn protected_tools_and_commands_are_globs() {
    let output = sentences(400);
    let tools = [
        tool("mem_search", json!({}), &output),
        script(tool("MEM_get", json!({}), &output)),
        bash("cd infra && terraform plan -out a/b", &output),
        bash("terraform apply", &output),
        tool("memo", json!({}), &output),
    ];
    let config = "backgroundIndexing: {protectedTools: ['mem_*'], protectedCommands: ['terraform plan*']}";
    assert_eq!(stay(config, &tools), [true, true, true, false, false]);
    assert!(
        crate::policy::config::parse("backgroundIndexing:\n  protectedTools: ['[a']").unwrap_err().cause.contains("[a")
    );
}

#[test]
fn a_pin_covers_a_file_that_a_script_or_a_command_in_another_folder_reads() {
    let mut conversation = Conversation::new("");
    let pin = crate::model::view::Decision::Pin { pin: crate::model::view::Pin::Files("pkg/a.ts".into()) };
    let record = conversation.prompt("Go.").session().record(Cause::Command, vec![pin]);
    conversation
        .store(record)
        .call(bash("cd pkg && cat a.ts", &sentences(400)))
        .call(script(read("pkg/a.ts", &sentences(500))));
    let request = conversation.call(bash("cat a.ts", &sentences(600))).idle(30).sweep().request();
    assert_eq!([2, 4, 6].map(|at| request[at].text.starts_with("[pcn")), [false, false, true]);
}

#[test]
fn a_file_that_a_script_edits_is_in_the_working_set() {
    let mut conversation = Conversation::new("");
    conversation.prompt("Go.").call(script(read("a.ts", &sentences(900))));
    for _ in 0..6 {
        conversation.idle(5).call(script(edit("a.ts", "one", "two")));
    }
    assert_eq!(conversation.sweep().request()[2].text, sentences(900));
}

#[test]
fn only_error_purge_says_when_an_error_goes() {
    let error = [bash("make", &sentences(400)).failing()];
    let with = |keys: &str| stay(&format!("strategies: {{errorPurge: {{{keys}}}}}"), &error)[0];
    assert_eq!(["", "enabled: false", "maxTurnsAgo: 100"].map(with), [false, true, true]);
}

#[test]
fn an_instruction_file_stays_when_another_package_s_tool_has_read_it() {
    let read_with = |name: &str, path: &str| tool(name, json!({ "path": path }), &sentences(400 + path.len() * 20));
    let tools = [
        read_with("fs_read_text_file", "AGENTS.md"),
        read_with("ReadFile", "notes.txt"),
        read_with("lint", "CLAUDE.md"),
    ];
    assert_eq!(stay("", &tools), [true, false, false]);
}
