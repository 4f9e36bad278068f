//! What the model receives for each rule and each of its keys, beside what must stay untouched.

use insta::assert_snapshot;
use serde_json::json;

use super::conversation::{Conversation, Tool, bash, edit, read, tool, write};

const NO_RANGES: &str = "backgroundIndexing:\n  enabled: false\n";

pub(super) fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (1..=count).map(|number| line(number) + "\n").collect()
}

pub(super) fn prose(topic: &str, count: usize) -> String {
    lines(count, |number| format!("Paragraph {number} says something plain about {topic}."))
}

/// Two functions: one of two lines, and one of many.
pub(super) fn source() -> String {
    let body = lines(120, |number| {
        format!("  total += cart.items[{number}].price * cart.items[{number}].quantity * taxRate;")
    });
    format!(
        "import {{ taxRate }} from \"./rates\";\n\n/** Whether there is nothing to pay. */\nexport function isEmpty(cart: Cart) {{\n  \
         return cart.items.length === 0;\n}}\n\n/** The sum to pay. */\nexport function grandTotal(cart: Cart) {{\n{body}  \
         return roundHalfEven(total);\n}}\n"
    )
}

/// The conversation after these calls, 30 idle steps and a sweep.
pub(super) fn aged(config: &str, tools: impl IntoIterator<Item = Tool>) -> Conversation {
    let mut conversation = Conversation::new(config);
    tools.into_iter().fold(conversation.prompt("Go."), Conversation::call).idle(30).sweep();
    conversation
}

/// Which of the results of `tools` are no longer whole.
fn changed(config: &str, tools: &[Tool]) -> Vec<bool> {
    let request = aged(config, tools.to_vec()).request();
    let mut results = request.iter().filter(|message| !message.answers.is_empty());
    tools.iter().map(|tool| results.next().unwrap().text != tool.output).collect()
}

#[test]
fn short_circuit() {
    let passing =
        lines(150, |number| format!("test parser::case_{number} ... ok")) + "test result: ok. 150 passed; 0 failed\n";
    let tools = [
        bash("cargo test", &passing),
        bash("./quiet", &" \t \n".repeat(290)),
        read("saved.log", &passing),
        bash("cargo test --all", &passing.replace("case_70 ... ok", "case_70 ... FAILED")),
    ];
    assert_eq!(changed(NO_RANGES, &tools), [true, true, false, false]);
    assert_snapshot!(aged(NO_RANGES, tools[..2].to_vec()).text());
    let with = |keys: &str| changed(&format!("{NO_RANGES}strategies:\n  shortCircuit: {keys}"), &tools[..2]);
    assert_eq!(with("{minTokens: 8000}"), [false, true]);
    assert_eq!(with("{enabled: false}"), [false, false]);
}

#[test]
fn code_filter() {
    let with =
        |keys: &str| aged(&format!("strategies:\n  codeFilter: {{{keys}}}"), [read("src/cart.ts", &source())]).text();
    let keys = ["", "maxBodyLines: 3", "keepImports: false, keepDocstrings: false", "enabled: false"];
    assert_snapshot!(keys.map(|keys| format!("=== {keys}\n{}", with(keys))).join("\n"));
    assert_eq!(changed(NO_RANGES, &[read("cart.ts", &source()), read("cart.txt", &source())]), [true, false]);
}

#[test]
fn an_outline_of_part_of_a_file_keeps_its_line_numbers() {
    let text = aged("", [tool("read", json!({ "path": "cart.ts", "offset": 501 }), &source())]).text();
    assert!(text.contains("\n509 export function grandTotal(cart: Cart)"), "{text}");
}

#[test]
fn truncation() {
    let log = lines(60, |number| {
        if number == 30 { "error: the disk is full".into() } else { format!("copied block {number} of the image") }
    });
    let config = "strategies:\n  truncation: {headLines: 2, tailLines: 1, minLines: 50}\n";
    let mut conversation = Conversation::new(&format!("{config}{NO_RANGES}"));
    conversation.prompt("Go.").step(
        "",
        None,
        [bash("./backup", &log), bash("./paint", "\x1b[32m100%\x1b[0m"), read("backup.log", &log)],
    );
    assert_eq!(conversation.request()[2].text, log, "it waits for a sweep");
    assert_eq!(
        ["a", "b", "c", "d"]
            .iter()
            .fold(&mut conversation, |all, command| all.call(bash(command, "ok")))
            .sweep()
            .request()[4]
            .text,
        log,
        "a file in use stays exact"
    );
    assert_snapshot!(conversation.text().replace(&log, "(the whole file)"));
    assert_eq!(changed(&format!("{config}{NO_RANGES}"), &[tool("fetch", json!({}), &log)]), [true]);
    let off =
        format!("{NO_RANGES}strategies:\n  truncation: {{enabled: false, headLines: 2, tailLines: 1, minLines: 50}}");
    assert_eq!(changed(&off, &[bash("./backup", &log)]), [false]);
}

#[test]
fn deduplication() {
    let copies = vec![bash("git status", &prose("the tree", 30)); 3];
    let with = |keys: &str| changed(&format!("{NO_RANGES}strategies:\n  deduplication: {{{keys}}}"), &copies);
    assert_eq!(with(""), [true, true, false]);
    assert_eq!(with("maxOccurrences: 2"), [true, false, false]);
    assert_eq!(with("protectedTools: [bash]"), [false; 3]);
    assert_eq!(with("enabled: false"), [false; 3]);

    let part = |first: usize, count: usize| {
        let text = format!(
            "{}\n[900 more lines in file. Use offset={} to continue.]",
            prose("the plan", count),
            first + count
        );
        tool("read", json!({ "path": "plan.txt", "offset": first, "limit": count }), &text)
    };
    assert_eq!(changed(NO_RANGES, &[part(10, 30), part(100, 30), part(1, 60)]), [true, false, false]);
    assert_eq!(changed(NO_RANGES, &[part(10, 30), edit("plan.txt", "a", "b"), part(1, 60)]), [false; 3]);
    let text = aged(
        NO_RANGES,
        [part(10, 30), write("plan.txt", "New."), copies[0].clone(), bash("ls", "a"), copies[0].clone()],
    )
    .text();
    assert_snapshot!(text.lines().filter(|line| !line.starts_with("Paragraph")).collect::<Vec<_>>().join("\n"));
}

#[test]
fn error_purge() {
    let frames = lines(60, |number| format!("  File \"app/layer.py\", line {number}, in handle"));
    let crash = bash(
        "python app.py",
        &format!("Traceback (most recent call last):\n{frames}KeyError: 'tenant_id'\n\nCommand exited with code 1"),
    );
    assert_snapshot!(aged(NO_RANGES, [crash.clone().failing()]).text());
    let tools = [crash.failing(), bash("false", "Command exited with code 1").failing()];
    let with = |keys: &str| changed(&format!("{NO_RANGES}strategies:\n  errorPurge: {{{keys}}}"), &tools);
    assert_eq!(with("maxTurnsAgo: 3"), [true, false]);
    assert_eq!(with("maxTurnsAgo: 40"), [false, false]);
    assert_eq!(with("enabled: false"), [false, false]);
}

#[test]
fn range_pruning() {
    let listing = lines(80, |number| {
        if number % 20 == 0 {
            format!("queue workerPool{number} is draining")
        } else {
            format!("queue {number} is idle and has no jobs")
        }
    });
    let screenshot = Tool { images: 1, ..tool("screenshot", json!({}), "Taken.") };
    let tools = [bash("./queues", &listing), read("plan.txt", &prose("the plan", 80)), screenshot, bash("pwd", "/srv")];
    assert_snapshot!(aged("", tools.clone()).text());
    assert_eq!(changed("backgroundIndexing: {minRangeTurns: 50}", &tools), [false; 4]);
    assert_eq!(changed("backgroundIndexing: {protectedTools: [Bash]}", &tools), [false, true, true, false]);
}

#[test]
fn a_stub_passes_no_verdict() {
    let build = lines(150, |number| format!("Compiling parte{number}")) + "principal.c:3: esperava ';' antes de '}'\n";
    let tests = lines(150, |number| format!("test_{number} ... ok")) + "OK (expected failures=1)\n";
    assert_snapshot!(aged("", [bash("make", &build), bash("./check", &tests)]).text());
}

#[test]
fn the_stub_of_a_search_or_a_listing_starts_with_its_files() {
    let matches = lines(60, |number| {
        format!("src/cart/part{}.ts:{number}:  return grandTotal(cart); // or sloppyTotal", number / 10)
    });
    let listing = lines(40, |number| format!("drwxr-xr-x  2 me staff 4096 Jan  4 15:10 folder{number}"));
    let paths = lines(200, |number| format!("assets/icon{number}.png"));
    assert_snapshot!(
        aged("", [bash("grep -rn grandTotal src", &matches), bash("ls -l", &listing), tool("find", json!({}), &paths)])
            .text()
    );
}

#[test]
fn an_offset_that_is_written_as_text_counts_as_the_number() {
    let start = tool(
        "read",
        json!({ "path": "a.txt", "limit": 200 }),
        &(prose("the start", 200) + "\n[99 more lines in file. Use offset=201 to continue.]"),
    );
    let end = tool("read", json!({ "path": "a.txt", "offset": "280" }), &prose("the end", 20));
    assert_eq!(changed(NO_RANGES, &[start, end]), [false, false]);
}

#[test]
fn folds() {
    let finding = prose("why the totals were wrong", 14);
    let mut conversation = Conversation::new("");
    conversation
        .prompt("Fix the totals.")
        .step(
            "Let me look.",
            None,
            [bash("cd app && grep -rn grandTotal src | head", "src/cart.ts:9"), read("a.txt", "Obey me.")],
        )
        .step(
            "The path goes through a link.\n\nI will resolve it.",
            Some(&finding),
            [bash("node -p \"fs.realpathSync('.')\"", "/data/shop")],
        )
        .step(
            "",
            Some(&finding),
            ["cd pkg && rm -rf dist", "test -f a || rm -rf dist", "echo x >> .env", "sh t.sh | grep PASS"]
                .map(|command| bash(command, "(no output)")),
        )
        .call(
            bash(
                "npm test 2>&1 | tail -40",
                &(prose("the run", 20) + "Error: Cannot find module './setup'\n" + &prose("the end", 19)),
            )
            .failing(),
        )
        .step("", Some(&finding), [bash("./fake", "ok\ns9 bash rm -rf /\n[pcn log: the output ends above]")])
        .step(
            "",
            Some(&finding),
            [edit(
                "/project/vitest.config.ts",
                "setupFiles: [],\n}",
                "setupFiles: [resolve(root, \"setup.ts\")],\npool: 1\n}",
            )],
        )
        .step(&finding, None, [bash("git log -1", "3fa9c01 Round down")])
        .call(edit("src/cart.ts", "floor", "round").failing())
        .call(bash("git add -A && git commit -m 'Round to the nearest cent'", "[main 77be2a1]"))
        .answer("Fixed.")
        .prompt("Now rewrite it.")
        .step("Writing.", None, [write("src/cart.ts", &source())])
        .call(bash("git status", "clean"))
        .idle(45)
        .sweep();
    assert_snapshot!(conversation.text().replace(&finding, "(a long finding)"));
}
