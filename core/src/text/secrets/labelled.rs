//! Secrets that have a label and no `name = value`: an XML element, or a name and a value in fields of their own.

use std::ops::Range;

use memchr::memmem;
use once_cell::sync::Lazy;
use regex::bytes::Regex;

use super::{NAME, pattern};

/// An element that is not closed within this many bytes is a section of a document, or a type such as `Vec<Token>`.
const LONGEST_ELEMENT: usize = 8 * 1024;

/// `<password>` and `<entry key="db.password">`.
static TAG: Lazy<Regex> = Lazy::new(|| pattern(&format!(r"<([A-Za-z][^<>]*)?{NAME}[^<>]*>")));
/// `name: DB_PASSWORD` above `value: …`, and `<key>Password</key>` above `<string>…`.
static FIELDS: Lazy<Regex> = Lazy::new(|| {
    pattern(&format!(
        r#"((?i:name|key)["']?\ *[:=>]\ *["']?[\w.\ -]*{NAME} | {NAME}[\w.-]*["']?\ *[:=]\ *\{{)
        [^\n]{{0,40}}\n[\ \t]*["'<]?(?i:value|string|data)["']?\ *[:=>]"#
    ))
});

pub(super) fn prepare() {
    spans("<token>\nname: token\nvalue: 1");
}

/// The bytes of each such secret, with its label. They come in no order, and may overlap.
pub(super) fn spans(text: &str) -> Vec<Range<usize>> {
    let elements = TAG.find_iter(text.as_bytes()).filter_map(|tag| Some(tag.start()..element_end(text, tag.start())?));
    let fields = FIELDS.find_iter(text.as_bytes()).map(|found| {
        let value_line = text[..found.end()].rfind('\n').map_or(0, |at| at + 1);
        let value = value_line + indent(&text[value_line..]);
        found.start()..element_end(text, value).unwrap_or_else(|| block_end(text, value_line))
    });
    elements.chain(fields).collect()
}

/// Where the element ends that starts at `start`, if one does.
fn element_end(text: &str, start: usize) -> Option<usize> {
    let element = text[start..text.floor_char_boundary(start + LONGEST_ELEMENT)].strip_prefix('<')?;
    let (tag, _) = element.split_once('>')?;
    if tag.ends_with('/') {
        return Some(start + tag.len() + 2);
    }
    let closing = format!("</{}", tag.split_whitespace().next()?);
    let mut ends = memmem::find_iter(element.as_bytes(), &closing).map(|at| at + closing.len());
    ends.find(|&end| element[end..].trim_start().starts_with('>')).map(|end| start + 1 + end)
}

/// The end of the line at `start`, or of the lines after it that are indented deeper.
fn block_end(text: &str, start: usize) -> usize {
    let block = &text[start..text.floor_char_boundary(start + LONGEST_ELEMENT)];
    let lines = block.split_inclusive('\n').enumerate();
    let own = lines.take_while(|(at, line)| *at == 0 || indent(line) > indent(block));
    start + own.map(|(_, line)| line.len()).sum::<usize>()
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '\t']).len()
}
