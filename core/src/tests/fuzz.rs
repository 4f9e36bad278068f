//! Hostile text through everything that reads text: no panic, sound results, and work that grows linearly.

use std::time::Duration;

use proptest::{collection::vec, prelude::*, sample::select};
use serde_json::json;

use super::{
    conversation::{Conversation, bash, tool},
    properties::recall_whole,
    search,
};
use crate::{
    model::{
        entry::EntryCall,
        transcript::{Call, Files, Ref},
    },
    policy::{config::Truncation, limit::units, recall::Query, rules},
    text::{
        ROW_BYTES, Row, code::Lexer, diff, failures, language::Language, listing, names, one_line, outline::roles,
        quote, rows, terminal, tokens,
    },
};

/// Each list holds pieces of text, between `¦`.
const COMMON: &str =
    "\n¦\n¦\n¦\r\n¦\r¦ ¦ ¦    ¦\t¦0¦7¦a¦Z¦é¦漢¦😀¦İ¦\u{301}¦\u{a0}¦\u{feff}¦\u{2028}¦\0¦\"¦'¦`¦\\¦/¦.¦,¦:¦-¦(¦)¦[¦]";
const CODE: &str = "export ¦async ¦function ¦class ¦def ¦pub ¦pub(¦fn ¦const ¦func ¦import ¦import (¦struct ¦public ¦extern \"C\" \
    ¦int ¦someName¦src/a.ts¦{¦}¦<¦>¦;¦ = ¦=>¦//¦/*¦*/¦* ¦#¦# ¦@¦\"\"\"¦'''¦```¦~~~¦===¦---¦#define ";
const OUTPUT: &str = "error¦FAILED¦0 failed¦Errors: 0¦ok ¦✓ ¦PASSED¦...¦[ 50%]¦Compiling ¦a.go:1:2: ¦\x1b¦\x1b[¦\x1b[31m¦\x1b]0;¦\x07\
    ¦\u{9b}¦\u{202e}¦cat ¦sed ¦-i¦git ¦show ¦xargs ¦bash -c ¦npm ¦|¦&&¦;¦>¦<¦<<¦EOF¦2>&1¦$(¦#¦~¦..¦C:¦/c/¦@¦a.ts";
const REQUESTS: &str = "r¦s¦t¦u¦[pcn ¦record¦1¦000¦18446744073709551615¦k¦M¦tokens¦off¦_¦e¦+¦−¦*¦$¦; use offset ";

/// A text whose middle is repeated.
#[derive(Clone, Debug)]
struct Sample {
    head: String,
    middle: String,
    tail: String,
    /// Decides how often.
    dice: u8,
}

impl Sample {
    fn text(&self, bytes: usize) -> String {
        [&*self.head, &self.middle.repeat(bytes.div_ceil(self.middle.len())), &self.tail].concat()
    }
}

fn samples(pieces: &'static str) -> impl Strategy<Value = Sample> {
    let text = |count| {
        let piece = |list: &'static str| select(list.split('¦').collect::<Vec<_>>()).prop_map(String::from);
        let any_piece = prop_oneof![8 => piece(pieces), 8 => piece(COMMON), 1 => any::<char>().prop_map(String::from)];
        vec(any_piece, count).prop_map(|pieces| pieces.concat())
    };
    (text(0..20), text(1..6), text(0..20), any::<u8>()).prop_map(|(head, middle, tail, dice)| Sample {
        head,
        middle,
        tail,
        dice,
    })
}

/// This thread's own time, which a busy machine does not stretch.
fn work(check: fn(&str), text: &str) -> Duration {
    let start = cpu_time::ThreadTime::now();
    check(text);
    start.elapsed()
}

fn fuzz(pieces: &'static str, check: fn(&str)) {
    check("");
    search(200, samples(pieces), |sample| {
        check(&sample.text(if sample.dice < 32 { 3 * ROW_BYTES } else { usize::from(sample.dice % 2) }));
        if sample.dice < 4 {
            let (small, large) = (sample.text(16_000), sample.text(256_000));
            let is_linear = |_| work(check, &large) < 48 * work(check, &small).max(Duration::from_millis(1));
            assert!((0..3).any(is_linear), "16 times the text took over 48 times as long");
        }
    });
}

#[test]
fn outlines_and_names() {
    fuzz(CODE, |text| {
        assert_eq!(rows(text).map(|row| row.text).collect::<String>(), text);
        assert!(rows(text).all(|row| row.text.len() <= ROW_BYTES));
        assert_eq!(tokens::estimate(text) == 0, text.is_empty());
        for path in ["a.ts", "a.py", "a.rs", "a.go", "a.cpp", "a.md"] {
            assert!(roles(text, Language::of(path).unwrap()).is_sorted_by(|a, b| a.0.number < b.0.number));
        }
        let (mut lexer, mut code) = (Lexer::new(Language::of("a.ts")), String::new());
        text.lines().for_each(|line| lexer.read(line, &mut code));
        assert!(names::scan(text).iter().all(|name| !name.in_text(text).contains(char::is_whitespace)));
    });
}

#[test]
fn what_an_edit_changes() {
    fuzz(CODE, |text| {
        let reversed: String = text.split_inclusive('\n').rev().collect();
        let (old, new) = diff::sides([(text, text), (text, &reversed)].into_iter());
        let kept = |side: &diff::Side| -> Vec<String> {
            (1..)
                .zip(rows(&side.text))
                .filter(|(number, _)| !side.is_changed(*number))
                .map(|(_, row)| row.text.into())
                .collect()
        };
        assert_eq!(kept(&old), kept(&new), "what did not change is the same on both sides");
    });
}

#[test]
fn commands_and_their_output() {
    fuzz(OUTPUT, |text| {
        let settled = terminal::settle(text, true, |_| String::new());
        assert!(!settled.contains('\x1b') && settled.len() <= text.len());
        assert!(quote::passage(text, 60).lines().skip(1).all(|line| line.starts_with("  ")));
        listing::files(&quote::lines(text));
        assert!(!terminal::inert(text).contains(|c: char| c.is_control() && !"\n\t".contains(c)));
        assert!(!one_line(text, 40).contains(char::is_control));
        let failed: Vec<_> = rows(text).filter(|row| failures::is_failure(row.text)).collect();
        assert!(failed.is_empty() || !failures::is_success_noise(text));

        let config = Truncation { head_lines: 2, tail_lines: 1, min_lines: 3, enabled: true };
        if let Some(cut) = rules::truncate(&config, text, Ref::Result(0), 1) {
            assert!(cut.len() < text.len() && cut.contains("[pcn r1: lines "));
            let is_whole_line = |row: &&Row| {
                row.text.ends_with('\n') && text.lines().any(|line| line == row.text.trim_end_matches(['\r', '\n']))
            };
            assert!(
                failed.iter().take(20).filter(is_whole_line).all(|row| cut.contains(row.text)),
                "the first failures stay"
            );
        }
        for (cwd, name) in [("/repo", "bash"), (r"C:\İ", "powershell"), ("/", "read"), (r"C:\repo", "write")] {
            let call =
                EntryCall { name: name.into(), arguments: json!({ "command": text, "path": text }), id: "1".into() };
            assert!(!Call::new(call, &mut Files::new(cwd, "/home"), 0).label().contains(char::is_control));
        }
    });
}

#[test]
fn limits_refs_and_recall() {
    fuzz(REQUESTS, |text| {
        let short = &text[..text.floor_char_boundary(text.len() % 24)];
        for typed in [text, short] {
            assert!(units::parse(typed).ok().flatten().is_none_or(|tokens| tokens >= units::SMALLEST));
            if let Ok(reference) = typed.parse::<Ref>() {
                assert_eq!(reference.to_string().parse(), Ok(reference));
            }
        }
        let mut conversation = Conversation::new("");
        conversation.limit(Some(units::SMALLEST));
        let offset = short.parse::<u64>().unwrap_or(text.len() as u64);
        let read = tool("read", json!({ "path": "a.ts", "offset": offset }), text);
        conversation.prompt("Go.").step("", None, [bash("make", text), read]).idle(6).sweep().request();
        for (tool, argument) in [("write", "content"), ("bash", "command")] {
            conversation.guard(tool, &json!({ argument: text }));
        }
        for number in [-1.0, 2.5, f64::NAN, f64::MAX] {
            for (reference, pattern) in [(short, ""), ("r2", ""), ("r2", short), ("", text)] {
                let (reference, pattern) = (Some(reference.into()), Some(pattern.into()));
                let query = Query { reference, pattern, offset: Some(number), limit: Some(number) };
                assert!(!conversation.recall(&query).is_empty());
            }
        }
        if !short.is_empty() {
            let query = Query { reference: Some("r1".into()), pattern: Some(short.into()), ..Query::default() };
            assert!(conversation.recall(&query).starts_with("r1, bash make:\n  1: "));
        }
        conversation.limit(None);
        // Each page is linear, so paging through all of a large text is not.
        if text.len() < 4 * ROW_BYTES {
            assert_eq!(recall_whole(&conversation, Ref::Result(1)), text);
        }
    });
}
