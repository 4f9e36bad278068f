//! Telling failures, success noise and summaries apart in command output.

use once_cell::sync::Lazy;
use regex::bytes::{Regex, RegexBuilder};

fn pattern(source: &str) -> Regex {
    RegexBuilder::new(source).unicode(false).ignore_whitespace(true).build().expect("a fixed pattern")
}

static FAILURE: Lazy<Regex> = Lazy::new(|| {
    pattern(
        r"(?i: \b(errors?|err!|fail(s|ed|ing|ures?)?|fatal|panic(ked)?|exceptions?|traceback|abort(ed)?|crash(ed)?
            |denied|refused|rejected|timed\ out|killed|segmentation\ fault|core\ dumped|not\ ok|not\ found|no\ such
            |cannot|can't|could\ not|unable\ to|undefined\ reference|unresolved|mismatch(ed)?|conflict|caused\ by
            |assert(ion)?|exited\ with|fehler|erreur|fehlgeschlagen)\b )
        | [a-z](Error|Exception)\b | ^E\ {2,} | \bE[A-Z]{2,}:\ | \*\*\*\ \[
        | (?u: ✗|✘|✖|✕|×|❌|●|错误|失败|錯誤|失敗|エラー|오류|실패|ошибка|Ошибка|échec )",
    )
});

static NO_FAILURES: Lazy<Regex> =
    Lazy::new(|| pattern(r"(?i)\b(0|no)\ (errors?|fail(ed|ures?|ing)?)\b | \b(errors?|fail(ed|ures?)?)[:=\ ]\ *0\b"));

static PASSED: Lazy<Regex> = Lazy::new(|| {
    pattern(
        r"^\s*( (?u:✓|✔|√) | PASS\b | ok\s | ---\ PASS | ===\ RUN | \[\s*(OK|RUN)\s*\] ) | \.\.\.\ ?ok\s*$ | \sPASSED\b",
    )
});

static PROGRESS: Lazy<Regex> = Lazy::new(|| {
    pattern(
        r"(?i)^\s*(\[[^\]]{1,20}\]\s*)?( (compiling|checking|building|linking|downloading|downloaded|fetching|collecting
            |installing|unpacking|preparing|selecting|resolving|extracting|setting\ up|using\ cached
            |requirement\ already\ satisfied)\b | (get|hit):\d )
        | ^\S*\s*\.{3,}\s*(\[\s*\d+%\])?\s*$",
    )
});

/// Compiles the patterns, so that no model call pays for it.
pub fn prepare() {
    for pattern in [&FAILURE, &NO_FAILURES, &PASSED, &PROGRESS] {
        pattern.is_match(b"0 errors");
    }
}

pub fn is_failure(line: &str) -> bool {
    let line = line.as_bytes();
    if !FAILURE.is_match(line) {
        return false;
    }
    // A passing test may have "error" in its name, and a clean run reports "0 failed".
    let counts = line.windows(2).any(|pair| pair[0].is_ascii_digit() && pair[1] == b' ') && NO_FAILURES.is_match(line);
    (counts || !PASSED.is_match(line)) && FAILURE.is_match(&NO_FAILURES.replace_all(line, b""))
}

/// A line that only says that one more thing went well.
pub fn is_noise(line: &str) -> bool {
    line.trim().is_empty() || PASSED.is_match(line.as_bytes()) || PROGRESS.is_match(line.as_bytes())
}

/// Whether `text` has no failure and is nearly all noise.
pub fn is_success_noise(text: &str) -> bool {
    const SUMMARY_LINES: usize = 12;
    let (mut noise, mut other) = (0, 0);
    for row in super::rows(text) {
        *(if is_noise(row.text) { &mut noise } else { &mut other }) += 1;
        if other > SUMMARY_LINES || is_failure(row.text) {
            return false;
        }
    }
    noise >= 4 * other
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn knows_failures_of_many_tools() {
        for line in [
            "3 failed, 447 passed",
            "test parse::empty ... FAILED",
            "--- FAIL: TestParse (0.00s)",
            "E   assert 1 == 2",
            "src/a.ts(3,1): error TS2304: Cannot find name 'x'.",
            "java.lang.NullPointerException",
            "not ok 4 - adds",
            "  ✗ adds numbers",
            "make: *** [all] Fehler 2",
            "Tests run: 9, Failures: 0, Errors: 2",
            "编译错误：缺少分号",
        ] {
            assert!(is_failure(line), "{line}");
        }
    }

    #[test]
    fn a_clean_run_has_none() {
        for line in [
            "test result: ok. 12 passed; 0 failed; 0 ignored",
            "  ✓ reports an error for bad input",
            "test error::shows_cause ... ok",
            "Tests run: 9, Failures: 0, Errors: 0",
            "   Compiling thiserror v2.0.1",
        ] {
            assert!(!is_failure(line), "{line}");
        }
    }
}
