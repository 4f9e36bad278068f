//! Terminal escapes: taking them out of command output, and keeping them off the user's screen.

use std::borrow::Cow;

use crate::text::{escapes::without_escapes, plural};

/// A run of identical lines is worth a marker from this length.
const LONG_RUN: usize = 10;

/// Command output without what carries no information: escapes, and the earlier states of a progress line. With
/// `counts_repeats`, a run of identical lines becomes one. `marker` says what was taken out, on a line of its own.
pub fn settle(text: &str, counts_repeats: bool, marker: impl Fn(&str) -> String) -> Cow<'_, str> {
    let draws = |at: usize| text.as_bytes()[at] == 0x1b || text.as_bytes().get(at + 1) != Some(&b'\n');
    if !counts_repeats && !memchr::memchr2_iter(0x1b, b'\r', text.as_bytes()).any(draws) {
        return Cow::Borrowed(text);
    }
    let lines: Vec<&str> = text.split('\n').collect();
    let mut settled: Vec<Cow<str>> = Vec::new();
    for run in lines.chunk_by(|a, b| a == b) {
        let (line, redraws) = without_redraws(run[0]);
        let is_counted = counts_repeats && run.len() >= LONG_RUN;
        for _ in 0..if is_counted { 1 } else { run.len() } {
            settled.push(line.clone());
            settled.extend(
                (redraws > 0)
                    .then(|| marker(&format!("{} of the line above cut", plural(redraws, "earlier state"))).into()),
            );
        }
        settled.extend(is_counted.then(|| marker(&format!("the line above {} more times", run.len() - 1)).into()));
    }
    Cow::Owned(settled.join("\n"))
}

/// A line without its escapes and the states that were only redrawn, and how many those were.
///
/// A carriage return alone proves nothing: it may end a variable's value, or each row of a table. A state counts as
/// redrawn only if it shows progress, and the next one has the same words.
fn without_redraws(line: &str) -> (Cow<'_, str>, usize) {
    if !line.trim_end_matches('\r').contains('\r') {
        return (without_escapes(line), 0);
    }
    let erases = line.contains("\x1b[K") || line.contains("\x1b[2K");
    let states: Vec<Cow<str>> =
        line.split('\r').map(without_escapes).filter(|state| !state.trim().is_empty()).collect();
    let is_redrawn = |state: &str, next: &str| {
        let letters = |text| str::chars(text).filter(|c| c.is_alphabetic());
        (erases || shows_progress(state)) && letters(state).eq(letters(next))
    };
    let stays = |&(at, state): &(usize, &Cow<str>)| states.get(at + 1).is_none_or(|next| !is_redrawn(state, next));
    let kept: Vec<&str> = states.iter().enumerate().filter(stays).map(|(_, state)| state.as_ref()).collect();
    (kept.join("\r").into(), states.len() - kept.len())
}

/// A percentage, a count such as `3/40`, a bar or a spinner.
fn shows_progress(state: &str) -> bool {
    let is_count = |word: &str| {
        word.split_once('/').is_some_and(|(done, all)| [done, all].iter().all(|part| part.parse::<u64>().is_ok()))
    };
    let is_drawn = |c: char| matches!(c, '%' | '━' | '\u{2580}'..='\u{259f}' | '\u{2800}'..='\u{28ff}');
    state.contains(is_drawn)
        || ["=>", "##"].iter().any(|bar| state.contains(bar))
        || state.split([' ', '[', ']', '(', ')']).any(is_count)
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

    fn settled(text: &str) -> Cow<'_, str> {
        settle(text, true, |what| format!("[{what}]"))
    }

    #[test]
    fn a_progress_line_keeps_its_last_state() {
        let text = "10%\r50%\r100%\n\x1b[32mok\x1b[0m\tdone";
        assert_eq!(settled(text), "100%\n[2 earlier states of the line above cut]\nok\tdone");
    }

    #[test]
    fn other_text_before_a_carriage_return_stays() {
        for text in ["host=db\r port=1", "1,north,12.50\r2,north,13.10", "error: disk full\r100%", "a\r\nb\r\n"] {
            assert_eq!(settled(text), text);
        }
    }

    #[test]
    fn a_run_of_identical_lines_is_counted() {
        assert_eq!(settled(&format!("a\na\n{}c", "b\n".repeat(12))), "a\na\nb\n[the line above 11 more times]\nc");
    }

    #[test]
    fn nothing_acts_on_a_terminal() {
        assert_eq!(inert("a\x1b]0;title\x07b\x08\u{9b}\u{202e}\nc"), "ab\nc");
    }
}
