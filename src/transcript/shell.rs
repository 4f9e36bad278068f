//! What a shell command shows of files. In doubt its output counts as a file's content, which is never cut.

/// Programs whose output is the text of the files that they are given.
const READERS: &[&str] =
    &["cat", "bat", "batcat", "head", "tail", "sed", "nl", "less", "more", "tac", "type", "get-content", "gc"];
/// Programs whose output holds lines of files, in whole or in part.
const QUOTERS: &[&str] = &[
    "grep",
    "egrep",
    "rg",
    "ag",
    "ack",
    "awk",
    "gawk",
    "cut",
    "diff",
    "jq",
    "yq",
    "pr",
    "fold",
    "sort",
    "xxd",
    "od",
    "dd",
    "zcat",
    "perl",
    "select-string",
    "pdftotext",
    "column",
    "expand",
    "iconv",
    "paste",
    "tr",
];
const GIT_QUOTERS: &[&str] = &["show", "diff", "blame", "grep", "cat-file", "-p"];
/// What a one-line script uses to read a file.
const SCRIPT_READS: &[&str] = &["open(", "readFile", "read_text", "File.read", "ReadAll", "$(<"];

#[derive(Debug, Default, PartialEq)]
pub struct Shown<'a> {
    /// The output may hold text that a later edit must match.
    pub file_content: bool,
    pub paths: Vec<&'a str>,
}

pub fn shown(command: &str) -> Shown<'_> {
    let mut shown = Shown { file_content: SCRIPT_READS.iter().any(|call| command.contains(call)), paths: Vec::new() };
    for pipeline in
        command.split([';', '\n', '(', '`']).flat_map(|part| part.split("&&")).flat_map(|part| part.split("||"))
    {
        for (position, stage) in pipeline.split('|').enumerate() {
            let words: Vec<&str> = stage.split_whitespace().map(|word| word.trim_matches(['"', '\'', ')'])).collect();
            let program = |word: &str| word.rsplit(['/', '\\']).next().unwrap_or(word).to_ascii_lowercase();
            let known = |word: &&str| [READERS, QUOTERS].iter().any(|list| list.contains(&program(word).as_str()));
            // Later in a pipeline these programs only filter, unless `xargs` hands them files.
            if position > 0 && words.first() != Some(&"xargs") {
                continue;
            }
            shown.file_content |= words.contains(&"git") && words.iter().any(|word| GIT_QUOTERS.contains(word));
            let Some(at) = words.iter().position(known) else { continue };
            let writes = |word: &&str| word.starts_with('>') || word.starts_with("<<") || word.starts_with("-i");
            let reads = READERS.contains(&program(words[at]).as_str());
            if reads && words[at..].iter().any(writes) {
                continue;
            }
            shown.file_content = true;
            if reads {
                shown.paths.extend(words[at + 1..].iter().filter(|word| is_path(word)));
            }
        }
    }
    shown
}

fn is_path(word: &str) -> bool {
    let named = word.contains(['.', '/', '\\']) || word.starts_with(char::is_uppercase);
    named && !word.starts_with('-') && !word.contains(['*', '$', '>', '<', '{', ',', '^']) && !word.ends_with("/p")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_files_that_are_read() {
        assert_eq!(shown("cd app && cat -n src/a.ts 'b.md' 2>/dev/null | head -50").paths, ["src/a.ts", "b.md"]);
        assert_eq!(shown("sed -n '10,90p' Makefile").paths, ["Makefile"]);
        assert_eq!(shown(r"Get-Content C:\repo\a.ts").paths, [r"C:\repo\a.ts"]);
    }

    #[test]
    fn tells_file_content_from_other_output() {
        for command in [
            "git show HEAD:a.rs",
            "rg -n foo",
            "find . -exec cat {} +",
            "ls | xargs cat",
            "python -c 'print(open(p).read())'",
        ] {
            assert!(shown(command).file_content, "{command}");
        }
        for command in ["npm test 2>&1 | tail -400", "cargo build", "git status", "cat > a.txt <<EOF\nhi\nEOF"] {
            assert!(!shown(command).file_content, "{command}");
        }
    }
}
