//! Telling failures, success noise and summaries apart in command output.

use std::borrow::Cow;

use once_cell::sync::Lazy;
use regex::bytes::{Regex, RegexBuilder};

fn pattern(source: &str) -> Regex {
    RegexBuilder::new(source).unicode(false).ignore_whitespace(true).build().expect("a fixed pattern")
}

static FAILURE: Lazy<Regex> = Lazy::new(|| {
    pattern(
        r"(?i: \b(error(s|ed)?|fail(s|ed|ing|ures?)?|fatal|panic(ked)?|exceptions?|traceback|abort(ed)?|crash(ed)?
            |denied|refused|rejected|timed\ out|killed|segmentation\ fault|core\ dumped|not\ (ok|found|recognized)
            |no\ such|cannot|can't|could(\ not|n't)|unable\ to|undefined\ (reference|symbol)|unresolved|mismatch(ed)?
            |conflict|caused\ by|assert(ion)?|exited\ with|exit\ (code|status):?\ [1-9]\d*|out\ of\ memory|no\ space
            |fehler|erreur|fehlgeschlagen)\b )
        | \w(Error|Exception|Sanitizer:) | \b(ERR[!_]|CRITICAL|SEVERE|DATA\ RACE|SIG(SEGV|ABRT|KILL|BUS))
        | ^E(\ {2,}|:\ ) | \bE[A-Z]{2,}:\  | \*\*\*\ \[
        | ^\S+\.(go|py):\d+:(\d+:)?\  | ^(\S+\ )?[.sFE]*(\.[FE]|F[.F])[.sFE]*\s*(\[|$)
        | ^\s*(?u:×|●|⨯) | (?u: ✗|✘|✖|✕|❌|错误|失败|錯誤|失敗|エラー|오류|실패|ошибка|Ошибка|échec )",
    )
});

/// The forms in which compilers, runtimes and test runners say what went wrong, and not only that something did.
static CAUSE: Lazy<Regex> = Lazy::new(|| {
    pattern(r"^E(\ {2,}|:\ ) | (?i:error|exception|fatal)(\[\w+\]|\ [A-Z]+\d+)?:\ +\S | \bpanic(ked\ at|:\ )")
});

/// Where those words mean no failure: counts of zero, and the names of packages, files and options.
static HARMLESS: Lazy<Regex> = Lazy::new(|| {
    pattern(
        r"(?i) (^|[,;:|(]|\b(with|found|and|passed))\s*(0|no)\ (tests\ )?(errors?|fail(ed|ures?|ing)?)\b
        | \b(errors?|fail(ed|ures?)?)[:=\ ]\ *0(\s*$|[,;|)]|\s+\w+[:=])
        | \s--[a-z-]+ | \S+\ v\d+\.\d | [/_-](errors?|exceptions?|assert)\b[/.-] | \b(errors?|exceptions?)\.[a-z]{1,4}\b",
    )
});

/// These outweigh anything that passed on the same line.
static TALLY: Lazy<Regex> = Lazy::new(|| {
    pattern(
        r"(?i)\b[1-9]\d*\ (tests?\ )?(errors?|fail(ed|ures?|ing)?)\b | \b(errors?|fail(ed|ures?)?)[:=]\ *[1-9] | (?-i:\bFAIL(ED)?\b)",
    )
});

static PASSED: Lazy<Regex> = Lazy::new(|| {
    pattern(
        r"^\s*( (?u:✓|✔|√|▶) | PASS\b | \(pass\) | Passed\  | ok\s | ---\ PASS | ===\ (RUN|PAUSE|CONT) | \[\s*(OK|RUN)\s*\]
            | Start\ +\d+: | \#\ Subtest: )
        | \.\.\.\ ?ok(\ \(\w+\))?\s*$ | \sPASSED\b | \.\ +Passed\ +\d",
    )
});

static PROGRESS: Lazy<Regex> = Lazy::new(|| {
    pattern(
        r"(?i)^\s*(\[[^\]]{1,20}\]\s*)?( (compiling|checking|building|built\ target|linking|(go:\ )?downloading|downloaded
            |fetching|collecting|installing|unpacking|preparing|selecting|resolving|extracting|setting\ up|using\ cached
            |requirement\ already\ satisfied|>\ task)\b | (get|hit):\d )
        | ^(\S+\ )?(\.{3,}|[.s]+\ +\[\ *\d+%\])\s*$ | \[no\ test\ files\]",
    )
});

/// Compiles the patterns, so that no model call pays for it.
pub fn prepare() {
    for pattern in [&FAILURE, &CAUSE, &HARMLESS, &TALLY, &PASSED, &PROGRESS] {
        pattern.is_match(b"0 errors");
    }
}

/// Each thing that was drawn on a line. A colour would run into the word after it.
fn states(line: &str) -> impl Iterator<Item = Cow<'_, str>> {
    line.trim_end().split('\r').map(super::escapes::without_escapes)
}

pub fn is_failure(line: &str) -> bool {
    states(line).any(|state| {
        let state = state.as_bytes();
        // A passing test may have "error" in its name, and a clean run reports "0 failed".
        FAILURE.is_match(state)
            && (!PASSED.is_match(state) || TALLY.is_match(state))
            && FAILURE.is_match(&HARMLESS.replace_all(state, b" "))
    })
}

/// Whether a line that reads like a failure gives its cause, unlike a banner, a count or a line of a test's source.
pub fn gives_cause(failure: &str) -> bool {
    CAUSE.is_match(failure.as_bytes())
}

/// A line that only says that one more thing went well.
pub fn is_noise(line: &str) -> bool {
    states(line)
        .all(|state| state.trim().is_empty() || [&PASSED, &PROGRESS].iter().any(|kind| kind.is_match(state.as_bytes())))
}

/// A row such as `# skipped 0`, in a table of totals whose other rows say more.
pub fn counts_nothing(line: &str) -> bool {
    let label = line.trim_end().strip_suffix(" 0").map(|label| label.trim_matches(|c: char| !c.is_ascii_alphabetic()));
    label.is_some_and(|label| super::lists("suites cancelled skipped todo pending ignored", label))
}

/// Whether `text` has no failure and is nearly all noise.
pub fn is_success_noise(text: &str) -> bool {
    const SUMMARY_LINES: usize = 12;
    let (mut noise, mut other) = (0, 0);
    for row in super::rows(text).filter(|row| !row.text.trim().is_empty()) {
        *(if is_noise(row.text) { &mut noise } else { &mut other }) += 1;
        if other > SUMMARY_LINES || is_failure(row.text) {
            return false;
        }
    }
    noise >= 4 * other
}
