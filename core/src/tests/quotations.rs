//! What stubs and logs quote is true, and carries no secret past a redactor.

use proptest::{collection::vec, prelude::*, sample::select};
use regex::Regex;
use serde_json::json;

use super::{
    conversation::{Conversation, Sent, Tool, bash, edit, read, tool, write},
    search,
};
use crate::{
    model::entry::{Entry, Kind},
    policy::recall::Query,
};

/// Each puts a text into the conversation in another way.
const WAYS: usize = 10;

fn put(conversation: &mut Conversation, way: usize, text: &str) {
    let path = |ending: &str| format!("file{}.{ending}", conversation.entries.len());
    let made: Tool = match way {
        0 => write(&path("txt"), &"filler ".repeat(300)),
        1 => read(&path("ts"), text),
        2 => read(&path("txt"), text),
        3 => bash(&path("sh"), text),
        4 => bash(&path("sh"), text).failing(),
        5 => bash(text, "ok"),
        6 => write(&path("py"), text),
        7 => edit(&path("ts"), "old", text),
        8 => bash(&format!("grep -n x {}", path("ts")), text),
        _ => tool("fetch", json!({ "body": text }), text),
    };
    conversation.step(if way == 0 { text } else { "" }, Some(&"Thinking it over. ".repeat(40)), [made]);
}

/// The requests of a conversation as its texts become cuts, stubs, lines of logs, and last a summary.
fn stages(texts: &[(usize, String)], limit: Option<u32>) -> (Conversation, Vec<Vec<Sent>>) {
    let mut conversation = Conversation::new(
        "strategies: {truncation: {headLines: 3, tailLines: 2, minLines: 8}}\nnativeCompactionIntegration: {enabled: true, maxContextSize: 0}",
    );
    conversation.limit(limit).prompt("Go.").idle(1);
    texts.iter().for_each(|(way, text)| put(&mut conversation, *way, text));
    let mut requests = vec![conversation.idle(4).sweep().request(), conversation.idle(20).sweep().request()];
    requests.push(conversation.answer("Done.").prompt("More.").idle(40).sweep().request());
    let target = conversation.entries.last().unwrap().id.clone();
    let advice = conversation.pruner.advise_compaction(crate::policy::compaction::CompactionReason::Manual, &target);
    let text = advice.plan.and_then(|plan| plan.summary).unwrap_or_default();
    requests.push(conversation.append(Entry { kind: Kind::Compaction, text, target, ..Entry::default() }).request());
    (conversation, requests)
}

fn plain_lines() -> impl Strategy<Value = Vec<String>> {
    let words = [
        "&&", "||", ">>", "error:", "rm", "-rf", "'a", "b'", "someName", "src/a.ts", "漢字", "s1", "[pcn", "log]",
        "\t", "{", "function",
    ];
    vec(vec(select(words.to_vec()), 1..60).prop_map(|words| words.join(" ").trim_end().to_owned()), 1..30)
}

#[test]
fn whatever_a_stub_or_a_log_quotes_stands_in_the_original_with_a_mark_at_each_cut() {
    // Each line of the originals starts with a word of its own, by which a quotation of it is found.
    let tag = Regex::new("Q([0-9]+)q([0-9]+)").unwrap();
    search(48, vec((0..WAYS, plain_lines()), 1..6), |texts| {
        let line = |text: usize, number: usize| {
            texts[text].1.get(number).map(|words| format!("Q{text}q{number} {words}").trim_end().to_owned())
        };
        let whole = |text: usize| (0..).map_while(|number| line(text, number)).collect::<Vec<_>>().join("\n");
        let (_, requests) =
            stages(&(0..texts.len()).map(|text| (texts[text].0, whole(text))).collect::<Vec<_>>(), None);
        let messages = requests[..3].iter().flatten();
        let stubs = messages
            .clone()
            .map(|message| &message.text)
            .filter(|text| text.starts_with("[pcn r"))
            .map(|stub| (stub, false));
        for (shown, is_log) in stubs.chain(messages.flat_map(|message| &message.log).map(|log| (log, true))) {
            assert!(
                !is_log
                    || shown
                        .lines()
                        .skip(1)
                        .all(|line| line.starts_with("  ") || line.starts_with('s') && line.contains(' '))
            );
            for found in tag.captures_iter(shown) {
                let [text, number] = [1, 2].map(|group| found[group].parse::<usize>().unwrap());
                let (before, from) = shown.split_at(found.get(0).unwrap().start());
                let own_line = before.rsplit('\n').next().unwrap();
                if own_line.contains("Among its names:") || own_line.contains(" files") {
                    continue;
                }
                let original = line(text, number).unwrap();
                let quoted = from.lines().next().unwrap().split(" → ").next().unwrap();
                let kept = quoted.strip_suffix(" …").unwrap_or(quoted);
                let rest = original.strip_prefix(kept).unwrap_or_else(|| panic!("{quoted:?} is not in {original:?}"));
                assert!(
                    rest.is_empty() || (kept != quoted && rest.starts_with(char::is_whitespace)),
                    "{quoted:?} of {original:?}"
                );
                if !is_log {
                    assert_eq!(own_line, format!("{} ", number + 1), "a stub numbers its lines");
                    continue;
                }
                let next = from[quoted.len()..].trim_start();
                let goes_on = kept != quoted
                    || next.starts_with('…')
                    || next.starts_with(&format!("Q{text}q{} ", number + 1))
                    || next.starts_with(&format!("Q{text}q{}", number + 1));
                assert!(goes_on || line(text, number + 1).is_none(), "no mark after {quoted:?} in {shown}");
                let follows =
                    number == 0 || own_line.ends_with("… ") || before.contains(&format!("Q{text}q{}", number - 1));
                assert!(follows, "no mark before {quoted:?} in {shown}");
            }
        }
    });
}

/// Every secret holds this word.
const SECRET: &str = "hushHush";

/// Ways of writing a secret, each with a pattern by which a redactor knows it.
const SECRETS: &[(&str, &str)] = &[
    ("DB_PASSWORD=hushHush1", r"(?m)^\w*PASSWORD=.*"),
    ("export DATABASE_URL=postgres://app:hushHush2@db/shop.sql", r"(?m)^export [A-Z_]+=.*"),
    ("error: cannot connect with password=hushHush3 to the host", r"password=\S+"),
    (
        "const config = { retries: 3, timeoutSeconds: 30, fallbackHost: undefined, verbose: false, apiKey: \"one hushHush4 two hushHush5 three four five\" };",
        r#"apiKey: "[^"]*""#,
    ),
    (
        "-----BEGIN PRIVATE KEY-----\nMIIhushHush6/error/a.js\nfunction hushHush7() {\n-----END PRIVATE KEY-----",
        r"(?s)-----BEGIN.*?-----END",
    ),
    ("client_secret:\n  hushHush8", r"secret:\s+\S+"),
    ("const url = sign('Bearer hushHush9'); // or hushHush10", r"Bearer \w+|// or \w+"),
    ("curl -H 'Authorization: Bearer hushHush11' https://example.com", r"Authorization: .*"),
    ("<password>\n  five hushHush12\n</password>", r"(?s)<password>.*?</password>"),
    ("<key>Token</key>\n<string>error hushHush13</string>", r"Token</key>\s*<string>.*"),
    ("- name: API_KEY\n  value: five hushHush14", r"API_KEY\s+value: .*"),
];

#[test]
fn a_redactor_after_us_hides_all_that_it_would_hide_from_bare_pi() {
    let redactor =
        Regex::new(&SECRETS.iter().map(|(_, pattern)| format!("(?:{pattern})")).collect::<Vec<_>>().join("|")).unwrap();
    let leaks = |text: &str| redactor.replace_all(text, "***").contains(SECRET);
    let part = prop_oneof![
        plain_lines().prop_map(|lines| lines.join("\n")),
        select(SECRETS).prop_map(|(text, _)| text.to_owned())
    ];
    let text = (0..WAYS, vec(part, 1..6).prop_map(|parts| parts.join("\n")));
    search(64, (vec(text, 1..6), select(&[None, Some(8000)][..])), |(texts, limit)| {
        assert!(!texts.iter().any(|(_, text)| leaks(text)), "bare Pi would leak nothing");
        let (conversation, requests) = stages(&texts, limit);
        for text in requests.iter().flatten().flat_map(|message| message.log.iter().chain([&message.text])) {
            assert!(!leaks(text), "{text}");
        }
        let search = |pattern: &str| Query { pattern: Some(pattern.into()), ..Query::default() };
        let page = |offset: f64| Query {
            reference: Some("r2".into()),
            offset: Some(offset),
            limit: Some(2.0),
            ..Query::default()
        };
        for query in
            [search("MII"), search("error"), search("five"), search("function"), page(1.0), page(2.0), page(3.0)]
        {
            let answer = conversation.recall(&query);
            assert!(!leaks(&answer), "{answer}");
        }
    });
}

#[test]
fn nothing_is_quoted_from_a_file_of_credentials() {
    let content = format!("machine example.com\nlogin me {SECRET}\n");
    for made in [
        read(".netrc", &content),
        read("deploy/.env.local", &content.repeat(40)),
        bash("cat ~/.aws/credentials", &content),
        edit(".env", "a", &content),
        bash(&format!("cat > .env <<EOF\n{content}EOF"), ""),
    ] {
        let mut conversation = Conversation::new("");
        let thinking = "Thinking it over. ".repeat(40);
        conversation
            .select(super::provider::gpt())
            .prompt("Go.")
            .idle(1)
            .step("", Some(&thinking), [made])
            .answer("Done.")
            .prompt("More.")
            .idle(60);
        let text = conversation.sweep().text();
        assert!(text.contains("[pcn log") && !text.contains(SECRET), "{text}");
    }
}
