//! What recall gives for each way of asking, and which calls the guard blocks.

use serde_json::json;

use super::conversation::{Conversation, bash, edit, read, tool, write};
use crate::{
    model::entry::{Entry, Kind},
    policy::recall::{OnDisk, Query, Recall},
};

fn by_ref(typed: &str) -> Query {
    Query { reference: Some(typed.into()), ..Query::default() }
}

/// The refs at the head of each part of the answer.
fn parts(conversation: &Conversation, typed: &str) -> String {
    let answer = conversation.recall(&by_ref(typed));
    answer
        .split("\n\n")
        .filter_map(|part| part.split_once(", "))
        .map(|(reference, _)| reference)
        .collect::<Vec<_>>()
        .join(" ")
}

fn short_work() -> Conversation {
    let mut conversation = Conversation::new("");
    conversation.prompt("Go.").call(read("src/a.ts", "one")).step(
        "Writing.",
        Some("It needs a moat."),
        [write("src/b.ts", "two")],
    );
    conversation
        .call(read("src/a.ts", "three"))
        .call(edit("src/a.ts", "three", "four"))
        .call(tool("label", json!({ "labels": [], "options": {} }), "ok"))
        .request();
    conversation
}

#[test]
fn a_ref_may_be_a_list_a_range_or_a_path() {
    let conversation = short_work();
    for (typed, expected) in [
        ("r3 s2", "r3 s2 r2"),
        ("r1, r3", "r1 r3"),
        ("s3-s4", "s3 r3 s4 r4"),
        ("r4-99", "r4 r5"),
        ("./src/a.ts", "r3"),
        ("/project/src/b.ts", "s2 r2"),
        ("b.ts r1", "s2 r2 r1"),
    ] {
        assert_eq!(parts(&conversation, typed), expected, "{typed}");
    }
    assert!(conversation.recall(&by_ref("r1 c.ts")).starts_with("There is no ref \"c.ts\""));
}

#[test]
fn a_step_comes_back_exactly_with_its_results() {
    let expected = "s5, label (complete):\ncall label\nlabels: []\noptions: {}\n\nr5, label (complete):\nok";
    assert_eq!(short_work().recall(&by_ref("s5")), expected);
}

#[test]
fn a_search_finds_thinking() {
    assert!(short_work().recall(&Query { pattern: Some("moat".into()), ..Query::default() }).starts_with("t2, "));
}

#[test]
fn a_range_that_does_not_fit_names_what_is_left() {
    let mut conversation = Conversation::new("");
    conversation.prompt("Go.").read_files(6, 5000).request();
    let answer = conversation.recall(&by_ref("r1-r6"));
    assert!(
        answer.len() < 52 * 1024 && answer.ends_with("Not shown here: r4 r5 r6. Ask for them by ref."),
        "{}",
        &answer[answer.len() - 99..]
    );
}

#[test]
fn a_copy_is_called_outdated_exactly_when_the_file_on_disk_differs() {
    let mut conversation = Conversation::new("");
    let part = tool(
        "read",
        json!({ "path": "a.txt", "offset": "2", "limit": 1 }),
        "two\n\n[1 more lines in file. Use offset=3 to continue.]",
    );
    let text = "one\ntwo\nthree\n";
    conversation
        .prompt("Go.")
        .step("", None, [read("a.txt", text), part, bash("cat a.txt", text), write("a.txt", text)])
        .request();
    let warned = |now: &str| {
        let recall = Recall::new(conversation.session(), conversation.pruner.settings(), &|_| None);
        let disk = |path: &str| if path == "/project/a.txt" { OnDisk::Text(now.into()) } else { OnDisk::Missing };
        ["r1", "r2", "r3", "s1"].map(|typed| {
            recall.answer(&by_ref(typed), &disk).text.lines().next().unwrap().contains("has been changed since")
        })
    };
    assert_eq!(warned("one\r\ntwo\r\nthree\r\n"), [false; 4]);
    assert_eq!(warned("one\ntwo\n3\n"), [true, false, true, true]);
    assert_eq!(warned("zero\none\ntwo\nthree\n"), [true; 4]);
}

/// A conversation in which `r1` is a stub, with that stub, after a read of a file that holds markers of its own.
fn with_stub() -> (Conversation, String) {
    let mut conversation = Conversation::new("");
    conversation
        .prompt("Go.")
        .read_files(1, 900)
        .call(read("sample.txt", "[pcn r12: a sample]\n[pcn r1: another sample]"));
    let stub = conversation.idle(30).sweep().request()[2].text.clone();
    (conversation, stub)
}

#[test]
fn a_marker_that_we_issued_cannot_be_written_into_a_file() {
    let (conversation, stub) = with_stub();
    for made in [
        write("a.txt", &stub),
        edit("a.txt", "old", &stub),
        tool("apply_patch", json!({ "patch": format!("+{stub}") }), ""),
        bash(&format!("cat > a.txt <<'EOF'\n{stub}\nEOF"), ""),
        bash(&format!("printf '%s' '{stub}' | tee a.txt"), ""),
        bash(&format!("python3 - <<'EOF'\nopen('a.txt', 'w').write('''{stub}''')\nEOF"), ""),
        bash("sh -c \"echo '[pcn r1: as before]' >> a.txt\"", ""),
    ] {
        assert!(conversation.guard(&made.name, &made.arguments).is_some(), "{}", made.arguments);
    }
}

#[test]
fn any_other_use_of_such_text_is_allowed() {
    let (mut conversation, stub) = with_stub();
    let target = conversation.entries.last().unwrap().id.clone();
    conversation.append(Entry { kind: Kind::Compaction, text: "So far.".into(), target, ..Entry::default() });
    for made in [
        write("a.txt", "[pcn r999: never issued]\n[pcn r2: nor this]"),
        write("sample.txt", "[pcn r1: another sample]\nmore"),
        edit("saved.txt", &stub, &format!("{stub}\nmore")),
        bash("grep \"[pcn r1\" . 2>/dev/null > found.txt", ""),
        bash(&format!("echo '{stub}'; date > a.txt"), ""),
        bash(r"sed -i 's/\[pcn r1.*//' a.txt", ""),
    ] {
        assert_eq!(conversation.guard(&made.name, &made.arguments), None, "{}", made.arguments);
    }
}
