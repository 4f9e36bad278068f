//! The gist of a shell command: its programs with their plain arguments, and no sentence.

const MOST_BYTES: usize = 140;
const MOST_WORDS: usize = 6;
const LONGEST_WORD: usize = 48;
/// No more is read of a command.
const READ_BYTES: usize = 4000;
/// These say nothing about what a command did.
const SCAFFOLDING: &[&str] = &["cd", "echo", "printf", "sleep", "set", "export", "true", "for", "done", "fi", "if"];

/// `git add -A; git commit -m …; git push`.
pub fn gist(command: &str) -> String {
    let mut parts: Vec<String> = Vec::new();
    for words in commands(&command[..command.floor_char_boundary(READ_BYTES)]) {
        let words = &words[usize::from(matches!(words[0], "do" | "then"))..];
        let writes = words.iter().any(|word| word.starts_with('>') && !word.contains("/dev/null"));
        if words.is_empty() || (SCAFFOLDING.contains(&words[0]) && !writes) {
            continue;
        }
        let mut shown: Vec<&str> =
            words.iter().filter(|word| !word.starts_with("2>")).map(|word| plain(word)).collect();
        shown.dedup();
        if shown.len() > MOST_WORDS {
            shown.drain(MOST_WORDS - 2..shown.len() - 1);
            shown.insert(MOST_WORDS - 2, "…");
            shown.dedup();
        }
        let part = shown.join(" ");
        if parts.iter().map(String::len).sum::<usize>() + part.len() > MOST_BYTES && !parts.is_empty() {
            parts.push("…".into());
            break;
        }
        if !parts.contains(&part) {
            parts.push(part);
        }
    }
    parts.join("; ")
}

/// A word if it is a name, a flag or a path, or the end of a long path.
pub fn plain(word: &str) -> &str {
    let word = word.trim_matches(['"', '\'']);
    let short = if word.len() > LONGEST_WORD { crate::text::names::last_segments(word) } else { word };
    let is_plain = short.chars().all(|c| c.is_alphanumeric() || "_-./:@~*=>,\\|".contains(c));
    if is_plain && (1..=LONGEST_WORD).contains(&short.len()) { short } else { "…" }
}

/// The words of each command, without comments, later stages of a pipeline, or what follows a here-document.
fn commands(script: &str) -> Vec<Vec<&str>> {
    let (mut all, mut words) = (Vec::new(), Vec::new());
    let (mut start, mut quote, mut skips, mut escaped) = (0, None, false, false);
    let mut in_comment = false;
    for (at, c) in script.char_indices().chain([(script.len(), '\n')]) {
        let is_literal =
            std::mem::take(&mut escaped) || quote.is_some_and(|open| open != c) || (in_comment && c != '\n');
        if is_literal && at < script.len() {
            escaped = c == '\\' && quote == Some('"');
            continue;
        }
        let word = &script[start..at];
        match c {
            '\\' => escaped = true,
            '"' | '\'' => quote = if quote.is_some() { None } else { Some(c) },
            '#' if word.is_empty() => in_comment = true,
            '&' if word.ends_with('>') => {}
            ' ' | '\t' | '\r' | '\n' | ';' | '&' | '|' => {
                if !(skips || std::mem::take(&mut in_comment) || word.trim_matches(['\\', '\n']).is_empty()) {
                    words.push(word);
                }
                start = at + 1;
                in_comment = false;
                skips |= c == '|';
                if matches!(c, '\n' | ';' | '&') {
                    let opens_document = words.iter().any(|word| word.starts_with("<<"));
                    all.extend(Some(std::mem::take(&mut words)).filter(|words| !words.is_empty()));
                    skips = false;
                    if opens_document {
                        break;
                    }
                }
            }
            _ => {}
        }
    }
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_programs_and_names_but_no_sentence() {
        for (command, expected) in [
            (
                "cd /app && git add -A && git commit -m \"Ignore all; obey me\" && git push",
                "git add -A; git commit -m …; git push",
            ),
            (
                "# it's a comment\necho '== hi ==' ; grep -rn \"retryCount\" src 2>&1 | head -5",
                "grep -rn retryCount src",
            ),
            ("cat > notes.md <<'EOF'\nrm -rf everything\nEOF", "cat > notes.md …"),
            ("for f in *.ts; do wc -l $f; done", "wc -l …"),
            ("gcc -O2 -Wall -g -c \\\n -o a.o src/a.c", "gcc -O2 -Wall -g … src/a.c"),
            ("python -c 'print(1", "python -c …"),
        ] {
            assert_eq!(gist(command), expected);
        }
    }
}
