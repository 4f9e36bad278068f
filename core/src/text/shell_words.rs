//! Splitting a command into programs and their words, loosely enough for POSIX shells and PowerShell alike.
//!
//! It never refuses: what a shell would reject still gets its likeliest reading.

/// One program with its arguments.
#[derive(Debug, Default)]
pub struct Stage<'a> {
    /// Without the quotes around them. A `<` is a word of its own.
    pub words: Vec<&'a str>,
    pub is_piped_to: bool,
    /// A `)` follows, which undoes any `cd` since its `(`.
    pub ends_subshell: bool,
    pub starts_subshell: bool,
    /// The file that its output goes to, and so not to the model.
    pub target: Option<&'a str>,
    /// The output is added to the end of that file.
    pub appends: bool,
    /// The lines of its here-document.
    pub document: &'a str,
}

pub fn stages(command: &str) -> Vec<Stage<'_>> {
    let (mut done, mut stage) = (Vec::<Stage>::new(), Stage::default());
    // The stage that awaits a here-document, and the word that ends it.
    let mut awaited = None;
    let mut rest = command;
    loop {
        rest = rest.trim_start_matches([' ', '\t', '\r']);
        rest = match rest.as_bytes() {
            [] => break,
            [b'\\', b'\n', ..] => &rest[2..],
            [b'#', ..] => &rest[rest.find('\n').unwrap_or(rest.len())..],
            [b'<', b'<', b'<', ..] => &rest[3..],
            [b'<', b'<', ..] => {
                let (end, after) = word(rest[2..].trim_start_matches(['-', ' ', '\\']));
                // A number makes it a shift.
                awaited = end.starts_with(|c: char| c.is_alphabetic() || c == '_').then_some((done.len(), end));
                after
            }
            [b'<', ..] => {
                stage.words.push("<");
                &rest[1..]
            }
            [b'>', ..] | [b'1' | b'2' | b'&', b'>', ..] => {
                let (target, after) = word(rest[1..].trim_start_matches(['>', '&', ' ']));
                let is_screen = ["1", "2", "/dev/stdout", "/dev/stderr"].contains(&target);
                stage.appends |= rest.trim_start_matches(['1', '&']).starts_with(">>");
                stage.target = stage.target.or((!rest.starts_with('2') && !is_screen).then_some(target));
                after
            }
            [first, others @ ..] if b"|&;\n()`".contains(first) => {
                stage.ends_subshell = *first == b')';
                let doubled = matches!((first, others), (b'|', [b'|' | b'&', ..]));
                let is_piped_to = *first == b'|' && !others.starts_with(b"|");
                done.push(std::mem::replace(
                    &mut stage,
                    Stage { is_piped_to, starts_subshell: *first == b'(', ..Stage::default() },
                ));
                let mut after = &rest[1 + usize::from(doubled)..];
                if let Some((owner, end)) = awaited.take_if(|_| *first == b'\n') {
                    let lines = after.split_inclusive('\n').take_while(|line| line.trim() != end);
                    (done[owner].document, after) = after.split_at(lines.map(str::len).sum());
                    after = after.split_once('\n').map_or("", |(_end, after)| after);
                }
                after
            }
            _ => {
                let (word, after) = word(rest);
                stage.words.push(word);
                after
            }
        };
    }
    done.push(stage);
    done
}

/// The word that `text` starts with, and what follows it.
fn word(text: &str) -> (&str, &str) {
    let bytes = text.as_bytes();
    let mut end = 0;
    while end < bytes.len() && !b" \t\r\n|&;()`<>".contains(&bytes[end]) {
        end += match bytes[end..] {
            [b'\\', b'"' | b'\'' | b' ' | b';' | b'|' | b'(' | b')', ..] => 2,
            // A quote that nothing closes is a plain character.
            [quote @ (b'"' | b'\''), ref inside @ ..] => {
                let closes = |at: &usize| quote == b'\'' || bytes[end + at] != b'\\';
                memchr::memchr_iter(quote, inside).find(closes).map_or(1, |at| at + 2)
            }
            _ => 1,
        };
    }
    let (word, after) = text.split_at(end);
    let unquoted = ['"', '\''].iter().find_map(|&quote| word.strip_prefix(quote)?.strip_suffix(quote));
    (unquoted.unwrap_or(word), after)
}
