//! Terminal escapes: taking them out of command output, and keeping them off the user's screen.

use std::borrow::Cow;

use crate::text::escapes::without_escapes;

/// What a terminal would be left showing: no escapes, and only the last state of a redrawn line.
pub fn settle(text: &str) -> Cow<'_, str> {
    let redraws = |at: usize| text.as_bytes()[at] == 0x1b || text.as_bytes().get(at + 1) != Some(&b'\n');
    if !memchr::memchr2_iter(0x1b, b'\r', text.as_bytes()).any(redraws) {
        return Cow::Borrowed(text);
    }
    let lines = text.split('\n').map(|line| {
        let mut states = line.split('\r').map(without_escapes).filter(|state| !state.trim().is_empty());
        let last = states.next_back().unwrap_or_default();
        // Failures that a progress bar drew over still matter. One that differs only in its figures is the bar itself.
        let mut kept: Vec<_> = states.filter(|state| super::failures::is_failure(state)).chain([last]).rev().collect();
        kept.dedup_by(|a, b| a.bytes().filter(u8::is_ascii_alphabetic).eq(b.bytes().filter(u8::is_ascii_alphabetic)));
        kept.reverse();
        kept.join("\n")
    });
    Cow::Owned(lines.collect::<Vec<_>>().join("\n"))
}

/// Text that is safe to print: no escapes, and no control characters but tabs and line feeds.
pub fn inert(text: &str) -> String {
    let reorders = |c: char| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let mut shown = text.split('\n').map(without_escapes).collect::<Vec<_>>().join("\n");
    shown.retain(|c| matches!(c, '\n' | '\t') || !(c.is_control() || reorders(c)));
    shown
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_the_last_state_of_a_line() {
        assert_eq!(settle("10%\r50%\r100%\n\x1b[32mok\x1b[0m\tdone\r\n"), "100%\nok\tdone\n");
        assert_eq!(settle("error: disk full\r100%"), "error: disk full\n100%");
    }

    #[test]
    fn keeps_each_failure_that_was_drawn_over() {
        assert_eq!(settle("error: a.c\r10%\rerror: b.h\rbuild failed"), "error: a.c\nerror: b.h\nbuild failed");
        assert_eq!(settle("[1/9] 1 failed\r[2/9] 1 failed\r[9/9] 2 failed"), "[9/9] 2 failed");
    }

    #[test]
    fn leaves_windows_line_ends() {
        assert!(matches!(settle("a\r\nb\r\n"), Cow::Borrowed(_)));
    }

    #[test]
    fn nothing_acts_on_a_terminal() {
        assert_eq!(inert("a\x1b]0;title\x07b\x08\u{9b}\u{202e}\nc"), "ab\nc");
    }
}
