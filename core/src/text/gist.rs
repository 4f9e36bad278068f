//! The gist of a shell command: its programs with their plain arguments, and no sentence.

use super::shell_words::stages;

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
    for stage in stages(&command[..command.floor_char_boundary(READ_BYTES)]) {
        let words = &stage.words[usize::from(matches!(stage.words.first(), Some(&"do" | &"then")))..];
        let is_scaffolding =
            words.first().is_none_or(|program| SCAFFOLDING.contains(program) && stage.target.is_none());
        if is_scaffolding || stage.is_piped_to {
            continue;
        }
        let mut shown: Vec<&str> = words.iter().map(|word| plain(word)).collect();
        shown.dedup();
        if shown.len() > MOST_WORDS {
            shown.splice(MOST_WORDS - 2..shown.len() - 1, ["…"]);
            shown.dedup();
        }
        shown.extend(
            stage.target.filter(|target| *target != "/dev/null").into_iter().flat_map(|target| [">", plain(target)]),
        );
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

/// The start of another tool's argument, such as the terms of a search.
pub fn first_words(argument: &str) -> String {
    argument
        .split_whitespace()
        .map(plain)
        .take_while(|word| *word != "…")
        .take(MOST_WORDS)
        .collect::<Vec<_>>()
        .join(" ")
}

/// A word if it is a name, a flag or a path, or the end of a long path.
fn plain(word: &str) -> &str {
    let short = if word.len() > LONGEST_WORD { crate::text::names::last_segments(word) } else { word };
    let is_plain = short.chars().all(|c| c.is_alphanumeric() || "_-./:@~*=>,\\|".contains(c));
    if is_plain && (1..=LONGEST_WORD).contains(&short.len()) { short } else { "…" }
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
            ("cat > notes.md <<'EOF'\nrm -rf everything\nEOF", "cat > notes.md"),
            ("for f in *.ts; do wc -l $f; done", "wc -l …"),
            ("gcc -O2 -Wall -g -c \\\n -o a.o src/a.c", "gcc -O2 -Wall -g … src/a.c"),
            ("python -c 'print(1)'", "python -c …"),
        ] {
            assert_eq!(gist(command), expected);
        }
    }
}
