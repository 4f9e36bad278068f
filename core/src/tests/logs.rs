//! What a log quotes of a step, and what it passes by.

use serde_json::json;

use super::{
    conversation::{Conversation, Tool, bash, edit, read, tool, write},
    rules::{aged, prose},
};

#[test]
fn a_log_quotes_the_cause_of_a_failure_before_its_banners() {
    let output = format!(
        "F     [100%]\n==== FAILURES ====\n\"\"\"A failed save must keep the cart.\"\"\"\n>   assert saved\n{}\
         E   KeyError: 'tenant_id'\n{}",
        prose("the frames", 20),
        prose("the end", 10)
    );
    let mut conversation = Conversation::new("");
    conversation
        .prompt("Go.")
        .call(bash("ls", "a"))
        .call(bash(&format!("pytest {}", "tests/test_cart.py ".repeat(60)), &output).failing())
        .answer("No.");
    let text = conversation.prompt("Next.").idle(30).sweep().text();
    assert!(text.contains("→ failed, 35 lines") && text.contains("KeyError: 'tenant_id'"), "{text}");
}

#[test]
fn what_a_tool_prints_every_time_is_quoted_once_and_a_verdict_each_time() {
    let hint = "[Hint: close what you start, and check your work before you go on to the next task.]";
    let run = |topic| bash(&format!("./check {topic}"), &format!("{}All checks passed.\n{hint}", prose(topic, 80)));
    let text = aged("", ["sales", "stock", "staff"].map(run)).text();
    assert_eq!((text.matches(hint).count(), text.matches("All checks passed.").count()), (1, 3), "{text}");
}

#[test]
fn counts_of_nothing_do_not_crowd_out_what_passed() {
    let totals = "# tests 57\n# suites 0\n# pass 57\n# fail 0\n# cancelled 0\n# skipped 0\n# todo 0\n# duration_ms 79";
    let run = || bash("./check", &(prose("the run", 80) + totals));
    let (stub, log) = (aged("", [run()]).text(), logged([run()]));
    assert!(stub.contains("83 # pass 57\n84 # fail 0\n") && !stub.contains("# todo 0"), "{stub}");
    assert!(log.contains("# fail 0\n") && !log.contains("# todo 0"), "{log}");
}

#[test]
fn a_log_quotes_a_short_file_and_all_that_a_short_edit_adds() {
    let text = logged([write(".gitignore", "dist/\n.cache/\n"), edit("a.ts", "one\ntwo\nthree", "first\ntwo\nthird")]);
    let expected = "s2 write .gitignore, 2 lines: dist/\n  .cache/\ns2 edit a.ts, -2 +2 lines: first\n  …\n  third\n";
    assert!(text.contains(expected), "{text}");
}

/// The view once a step with these calls has been folded.
fn logged(calls: impl IntoIterator<Item = Tool>) -> String {
    let mut conversation = Conversation::new("");
    conversation.prompt("Go.").call(bash("ls", "a")).step("", Some(&prose("why", 60)), calls);
    conversation.answer("Done.").prompt("Next.").idle(30).sweep().text()
}

#[test]
fn a_line_that_an_edit_moves_or_repeats_counts_as_changed() {
    let text = logged([
        edit("a.ts", "draw();\nlock();\nsave();", "lock();\nsave();\ndraw();"),
        edit("b.ts", "retry();", "retry();\nretry();"),
    ]);
    assert!(text.contains("s2 edit a.ts, -1 +1 lines: draw();\ns2 edit b.ts, -0 +1 lines: retry();\n"), "{text}");
}

#[test]
fn a_long_change_is_quoted_by_what_it_declares() {
    let function = |name| format!("function {name}(cart) {{\n{}}}\n", "  total += round(price * count);\n".repeat(60));
    let code = format!("// Sums.\n{}{}", function("net"), function("gross"));
    let old = function("net");
    let text = logged([write("a.js", &code), edit("b.js", &old, &code)]);
    assert!(text.contains("a.js, 125 lines: … function net(cart) {\n  … function gross(cart) { …\n"), "{text}");
    assert!(text.contains("b.js, -0 +63 lines: … function gross(cart) { …\n"), "{text}");
}

#[test]
fn the_start_of_a_file_does_not_pass_for_all_of_it() {
    let start = format!("{}\n[900 more lines in file. Use offset=31 to continue.]", prose("the start", 30));
    let text = logged([read("a.txt", &start), read("b.txt", &prose("all", 30))]);
    assert!(text.contains("s2 read a.txt lines 1-30 → ") && text.contains("s2 read b.txt → 30 lines"), "{text}");
}

#[test]
fn the_methods_of_other_things_are_not_listed_as_names() {
    let code = format!("let lineTotal = this.roundCents(text.toFixed(2));\n{}", "// More.\n".repeat(200));
    let text = logged([read("a.js", &code)]);
    assert!(text.contains("Among its names: lineTotal roundCents\n"), "{text}");
}

#[test]
fn long_arguments_do_not_crowd_out_short_ones_and_a_short_command_keeps_its_end() {
    let decision = json!({ "reason": prose("why", 40), "risks": prose("what", 40), "scope": "billing" });
    let command = format!("git add {}&& git push --force", "src/cart.ts ".repeat(40));
    let text = logged([tool("decide", decision, "Saved."), bash(&command, "ok")]);
    assert!(text.contains("; risks: …; scope: billing → Saved.") && text.contains(&command), "{text}");
}

#[test]
fn the_lines_of_long_ago_keep_the_cause_of_a_failure() {
    let output = format!("{}error: no table named carts\n{}", prose("setup", 30), prose("teardown", 30));
    let mut conversation = Conversation::new("");
    conversation.prompt("Go.").call(bash("ls", "a")).call(bash("./migrate", &output).failing()).answer("No.");
    let text = conversation.prompt("Next.").idle(160).sweep().text();
    assert!(text.contains("s2 bash ./migrate → failed, 61 lines, r2: … error: no table named carts …\n"), "{text}");
}

#[test]
fn a_log_names_each_object_among_the_arguments_once() {
    let parts = json!({ "parts": [{ "file": "a.ts", "from": 3 }, { "file": "b.ts", "note": prose("why", 40) }] });
    let text = aged("", [bash("ls", "a"), tool("fetch", parts, "ok")]).text();
    assert!(text.contains("s2 fetch parts[0].file: a.ts; .from: 3; parts[1].file: b.ts; .note: Paragraph 1"), "{text}");
}

#[test]
fn the_lines_of_long_ago_keep_what_was_said_and_lose_their_output_once() {
    let said =
        "The totals are rounded twice, once for each item and once more for the cart, which explains the lost cent.";
    let mut conversation = Conversation::new("");
    conversation.prompt("Go.").call(bash("ls", "a")).step(
        said,
        Some(&prose("why", 20)),
        [bash("./report", &prose("the sales of each shop, by the day and by the hour", 80))],
    );
    let text = conversation.answer("Done.").prompt("Next.").idle(30).sweep().sweep().text();
    assert!(text.contains("80 lines, r2: Paragraph 1 "), "{text}");
    let text = conversation.idle(130).sweep().text();
    assert!(text.contains(&format!("s2 said: {said}\ns2 bash ./report → 80 lines, r2\n")), "{text}");
    let stints = |conversation: &Conversation| {
        let session = conversation.session();
        session.view.shapes[session.transcript.steps[1].message].stints().count()
    };
    assert_eq!((stints(&conversation), stints(conversation.idle(80).sweep().restart())), (2, 2));
}
