//! Choosing the lines of a stub within a budget.

use super::visible::Visible;
use crate::text::{
    failures::{counts_nothing, gives_cause, is_failure, is_noise},
    listing,
    quote::{self, Line},
    tokens,
};

const LINE_BYTES: usize = 120;
/// However large the original, a stub is for deciding whether to recall it.
const LARGEST: u32 = 1500;

/// The most tokens that the stub for this many may take.
pub fn budget(original: u32) -> u32 {
    (original / 5).min(LARGEST)
}

/// Takes the tokens of one item of a list and its separator from `budget`, if they fit.
pub fn spend(budget: &mut u32, item: &str) -> bool {
    budget.checked_sub(tokens::estimate(item) + 1).inspect(|left| *budget = *left).is_some()
}

/// A line that a stub could show. Lower ranks go in first.
#[derive(Clone, Copy)]
pub struct Pick<'a> {
    pub number: usize,
    pub text: &'a str,
    pub rank: usize,
}

impl Pick<'_> {
    pub fn quoted(&self) -> std::borrow::Cow<'_, str> {
        quote::start(self.text.trim_start(), LINE_BYTES)
    }
}

/// The lines that a stub shows so far.
pub struct Excerpt {
    /// The file's own number for the first line of the text.
    first_line: usize,
    lines: Vec<(usize, String)>,
    pub tokens: u32,
}

impl Excerpt {
    pub fn new(first_line: usize) -> Self {
        Self { first_line, lines: Vec::new(), tokens: 0 }
    }

    /// Adds the best picks while the excerpt stays within `budget` tokens. Returns whether all went in.
    pub fn fill(&mut self, mut picks: Vec<Pick>, budget: u32) -> bool {
        picks.sort_by_key(|pick| pick.rank);
        picks.iter().all(|pick| self.add(pick, budget))
    }

    /// Returns false if the line does not fit.
    pub fn add(&mut self, pick: &Pick, budget: u32) -> bool {
        let text = pick.quoted();
        let line = format!("\n{} {text}", pick.number + self.first_line - 1);
        let tokens = self.tokens + tokens::estimate(&line);
        if tokens <= budget && text != quote::MARK && self.lines.iter().all(|(number, _)| *number != pick.number) {
            self.tokens = tokens;
            self.lines.push((pick.number, line));
        }
        tokens <= budget
    }

    /// The lines in their own order, each on a new line after its number.
    pub fn text(&mut self) -> String {
        self.lines.sort_unstable();
        self.lines.iter().map(|(_, line)| line.as_str()).collect()
    }
}

/// The lines that may be quoted and have words in them.
pub fn worded<'a>(lines: &'a [Line]) -> Vec<Pick<'a>> {
    let picks =
        lines.iter().filter_map(|line| Some(Pick { number: line.number, text: line.text.as_deref()?, rank: 0 }));
    picks.filter(|pick| pick.text.chars().any(char::is_alphanumeric)).collect()
}

/// How a file starts.
pub fn opening<'a>(lines: &'a [Line]) -> Vec<Pick<'a>> {
    worded(lines).into_iter().take(4).collect()
}

/// How output starts and ends, and the first lines that read like failures. What its tool always prints is passed by.
pub fn key_lines<'a>(lines: &'a [Line], visible: &mut Visible) -> Vec<Pick<'a>> {
    const HEAD: usize = 2;
    /// Totals stand at the end, often above a line or two about time.
    const TAIL: usize = 4;
    const FAILURES: usize = 4;
    let (mut all, mut failures) = (worded(lines), 0);
    all.retain(|pick| !(visible.is_boilerplate(pick.text) || counts_nothing(pick.text)) || is_failure(pick.text));
    let rank = |(index, pick): (usize, &Pick<'a>)| {
        let from_end = all.len() - 1 - index;
        let rank = if failures < FAILURES && is_failure(pick.text) {
            failures += 1;
            1
        } else {
            (from_end < TAIL).then_some(from_end).or((index < HEAD).then_some(4 * index))?
        };
        Some(Pick { rank, ..*pick })
    };
    let picks: Vec<Pick> = all.iter().enumerate().filter_map(rank).collect();
    picks.iter().for_each(|pick| visible.note_key_line(pick.text));
    picks
}

/// The lines that give causes, then the first other failures, the lines after them, and how the output starts and ends.
pub fn cause<'a>(lines: &'a [Line]) -> Vec<Pick<'a>> {
    const FAILURES: usize = 12;
    /// A log has room for the best three picks. So many of them may be causes, and the end of the output comes next.
    const CAUSES: usize = 2;
    let all = worded(lines);
    let (mut causes, mut failures, mut last_failure) = (0, 0, None);
    let mut picks = Vec::new();
    for (index, &pick) in all.iter().enumerate() {
        let is_failure = (failures < FAILURES || causes < CAUSES) && is_failure(pick.text);
        let rank = if is_failure && causes < CAUSES && gives_cause(pick.text) {
            (causes, last_failure) = (causes + 1, Some(index));
            0
        } else if is_failure && failures < FAILURES {
            (failures, last_failure) = (failures + 1, Some(index));
            failures
        } else if last_failure.is_some_and(|failure| index - failure <= 2) {
            failures + 4
        } else if index == 0 || index + 2 >= all.len() {
            3
        } else {
            continue;
        };
        picks.push(Pick { rank, ..pick });
    }
    picks
}

/// What is left of output without its progress lines, the last lines first.
pub fn summary<'a>(lines: &'a [Line]) -> Vec<Pick<'a>> {
    let all = worded(lines);
    let last = all.last().map_or(0, |pick| pick.number);
    let says_more = |pick: &Pick| pick.number == last || !is_noise(pick.text);
    all.into_iter().filter(says_more).map(|pick| Pick { rank: last - pick.number, ..pick }).collect()
}

/// A sentence with as many of the files that a search or a listing names as fit in `budget` tokens. `note` is
/// given the path of each.
pub fn files(lines: &[Line], mut budget: u32, note: impl FnMut(&str)) -> Option<String> {
    let listing::Files { paths, is_complete } = listing::files(lines);
    let folder = Some(listing::common_folder(&paths)).filter(|_| paths.len() > 1).unwrap_or("");
    let shown: Vec<&str> =
        paths.iter().map(|path| &path[folder.len()..]).take_while(|name| spend(&mut budget, name)).collect();
    paths.iter().copied().take(shown.len()).for_each(note);
    let which = match (is_complete, shown.len() == paths.len()) {
        (true, true) => "Its files".into(),
        (true, false) => format!("{} of its {} files", shown.len(), paths.len()),
        (false, _) => "Some of its files".into(),
    };
    let under = if folder.is_empty() { String::new() } else { format!(", under {folder}") };
    (!shown.is_empty()).then(|| format!("{which}{under}: {}", shown.join(", ")))
}

/// The best `count` of `picks`.
pub fn best(mut picks: Vec<Pick>, count: usize) -> Vec<Pick> {
    picks.sort_by_key(|pick| pick.rank);
    picks.truncate(count);
    picks
}

/// For a log: the picks in their own order after a colon, with a mark wherever some of `all` are left out around them.
pub fn inline(mut picks: Vec<Pick>, all: &[Line]) -> String {
    picks.sort_by_key(|pick| pick.number);
    let place = |pick: &Pick| all.partition_point(|line| line.number < pick.number);
    let (mut text, mut next) = (String::new(), 0);
    for pick in &picks {
        let gap = if place(pick) > next { "… " } else { "" };
        text.extend([if text.is_empty() { ": " } else { "\n  " }, gap, &pick.quoted()]);
        next = place(pick) + 1;
    }
    if next < all.len() && !text.is_empty() && !text.ends_with(quote::MARK) { text + " " + quote::MARK } else { text }
}
