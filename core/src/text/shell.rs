//! What a shell command shows of files. In doubt its output counts as a file's content, which is never cut.

use super::shell_words::{Stage, stages};
use crate::text::lists;

/// Programs whose output is the text of the files that they are given.
const READERS: &str = "cat bat batcat head tail sed gsed nl less more tac type get-content gc";
/// Programs whose output holds lines of files, in whole or in part.
const QUOTERS: &str = "grep egrep fgrep zgrep rg ag ack ast-grep findstr select-string sls awk gawk mawk cut diff sdiff \
    colordiff delta comm join jq yq xmllint pr fold fmt sort uniq rev xxd od hexdump strings base64 dd zcat gzcat bzcat \
    xzcat zstdcat perl pdftotext pandoc pygmentize glow column expand iconv paste tr";
/// Programs that print files only with one of these words.
const SOMETIMES: &[(&str, &str)] = &[
    ("git", "show diff blame annotate grep cat-file range-diff format-patch -p -u -L --patch"),
    ("jj", "show diff annotate -p"),
    ("hg", "cat diff annotate export -p"),
    ("svn", "cat diff blame"),
    ("gh", "diff api"),
    ("unzip", "-p -c"),
    ("gunzip", "-c"),
    ("gzip", "-dc -cd -c"),
    ("tar", "-O -xO -xOf -xzOf -xOzf --to-stdout"),
    ("tee", "<"),
    ("read", "<"),
    ("done", "<"),
];
/// Programs whose arguments are tests, targets and prose, whatever they are called.
const RUNNERS: &str = "npm pnpm yarn npx bun deno node tsc jest vitest mocha cargo go make cmake ctest ninja bazel mvn \
    gradle gradlew dotnet swift zig mix rake rspec phpunit pytest tox python python3 pip apt apt-get brew gcc g++ clang \
    terraform echo printf cd ls mkdir rm mv cp touch which";
/// What a script uses to read a file.
const SCRIPT_READS: &[&str] = &[
    "open(",
    "readFile",
    "readTextFile",
    "read_text",
    "getsource",
    "File.read",
    "ReadAll",
    "file_get_contents",
    "$(<",
];
/// How deep commands in quotes are followed, as in `ssh host "bash -c 'cat a'"`.
const DEEPEST: usize = 3;

#[derive(Debug, Default, PartialEq)]
pub struct Shown<'a> {
    /// The output may hold text that a later edit must match.
    pub file_content: bool,
    pub paths: Vec<&'a str>,
}

pub fn shown(command: &str) -> Shown<'_> {
    let mut shown = Shown { file_content: SCRIPT_READS.iter().any(|call| command.contains(call)), paths: Vec::new() };
    shown.add_command(command, 0);
    shown
}

impl<'a> Shown<'a> {
    fn add_command(&mut self, command: &'a str, depth: usize) {
        if depth <= DEEPEST {
            stages(command).iter().for_each(|stage| self.add_stage(stage, depth));
        }
    }

    /// Whatever comes before the first known program is taken to run it: `sudo`, `xargs`, `docker exec app`.
    fn add_stage(&mut self, stage: &Stage<'a>, depth: usize) {
        // `echo "$(cat a)"` shows a file, whatever the program.
        for inner in stage.words.iter().filter_map(|word| word.split_once("$(")) {
            self.add_command(inner.1, depth + 1);
        }
        let mut is_handed_files = false;
        for (at, word) in stage.words.iter().enumerate() {
            let file = word.rsplit(['/', '\\']).next().unwrap_or(word).to_ascii_lowercase();
            let (program, arguments) = (file.trim_end_matches(".exe"), &stage.words[at + 1..]);
            // In `docker exec node cat a`, node is a name.
            if at > 0 && lists(RUNNERS, program) && arguments.first().is_some_and(|next| lists(READERS, next)) {
                continue;
            } else if let Some((_, signs)) = SOMETIMES.iter().find(|(name, _)| *name == program) {
                self.file_content |= arguments.iter().any(|word| lists(signs, word));
                return;
            } else if lists(RUNNERS, program) {
                return;
            } else if lists(READERS, program) || lists(QUOTERS, program) {
                return self.add_reader(stage, program, arguments, is_handed_files);
            } else if word.contains(char::is_whitespace) {
                self.add_command(word, depth + 1);
            }
            is_handed_files |= lists("xargs parallel do foreach-object %", program);
        }
        // The lines may be a script for a shell.
        self.add_command(stage.document, depth + 1);
    }

    fn add_reader(&mut self, stage: &Stage, program: &str, arguments: &[&'a str], is_handed_files: bool) {
        let in_place = |word: &&str| word.starts_with("-i") || word.starts_with("--in-place") || *word == "-pi";
        if stage.target.is_some() || (lists("sed gsed perl", program) && arguments.iter().any(in_place)) {
            return;
        }
        // Their first operand is a script or a pattern.
        let scripts =
            usize::from(lists("sed gsed awk gawk mawk grep egrep rg jq yq perl select-string findstr", program));
        let operands = arguments.iter().filter(|word| !word.starts_with('-')).skip(scripts);
        let paths: Vec<&str> = operands.copied().filter(|word| is_path(word)).collect();
        // Later in a pipeline these programs only filter, unless they are given files.
        self.file_content |= !stage.is_piped_to || is_handed_files || !paths.is_empty();
        if lists(READERS, program) {
            self.paths.extend(paths);
        }
    }
}

fn is_path(word: &str) -> bool {
    let named = word.contains(['.', '/', '\\']) || word.starts_with(char::is_uppercase);
    named
        && word.contains(char::is_alphabetic)
        && !word.contains(['*', '$', '{', ',', '^', '|', '\n'])
        && !word.ends_with("/p")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_files_that_are_read() {
        for (command, paths) in [
            ("cd app && cat -n src/a.ts 'b.md' 2>/dev/null | head -50", &["src/a.ts", "b.md"][..]),
            ("sed -n '10,90p' Makefile; sed -n '/fn a.b/,/^}/p' a.rs", &["Makefile", "a.rs"]),
            (r"Get-Content C:\repo\a.ts", &[r"C:\repo\a.ts"]),
            ("cat \"my notes/SKILL.md\" 2> errors.txt # and b.md", &["my notes/SKILL.md"]),
            ("bash -lc 'head -n 400 <a.py'", &["a.py"]),
            ("cat > a.ts <<'EOF'\ntype Order = Other.Order\nEOF\ncat b.ts", &["b.ts"]),
        ] {
            assert_eq!(shown(command).paths, paths, "{command}");
        }
    }

    #[test]
    fn these_show_files() {
        for command in [
            "git show HEAD:a.rs",
            "git -C app --no-pager log -p -3",
            "gh pr diff 12",
            "rg -n foo",
            "grep -i -A500 'a > b' a.c",
            "find . -exec cat {} +",
            "ls | xargs cat",
            "ls | sudo xargs -n1 head",
            "ls | while read f; do cat \"$f\"; done",
            "for f in *.go; do echo $f; nl -ba $f; done",
            "while IFS= read -r line; do echo \"$line\"; done < a.txt",
            "python -c 'print(open(p).read())'",
            "python3 - <<EOF\nprint(Path('a').read_text())\nEOF",
            "echo \"$(cat a.txt)\"",
            "echo `cat a.txt`",
            "echo header | cat - a.txt",
            "cat a.txt >&2",
            "cat a.txt > /dev/stdout",
            "cat \\\n  a.txt",
            "sleep 1 & cat a.txt",
            "echo it's; cat a.txt",
            "echo $((1 << 2))\ncat a.txt",
            "sed -n '/->/p' a.rs",
            "LC_ALL=C timeout 5 /usr/bin/sed -n 1,900p a.rs",
            "docker exec app sh -c \"cd /srv && cat a.conf\"",
            "docker compose exec node cat a.conf",
            "bash <<EOF\ncat a.txt\nEOF",
            "unzip -p a.jar Main.java",
            "Get-ChildItem *.cs | ForEach-Object { Get-Content $_ }",
            "npm test; cat a.ts",
        ] {
            assert!(shown(command).file_content, "{command}");
        }
    }

    #[test]
    fn tests_and_builds_do_not() {
        for command in [
            "npm test 2>&1 | tail -400",
            "npm test | grep -v 'a.b|c' | sed 's/a.b/c/' | sort",
            "npm run type",
            "cargo build",
            "cargo fmt && cargo test diff",
            "go test ./sort ./fold",
            "uv run pytest tests/diff -k 'head or tail'",
            "python -m pytest -k less",
            "make -j4 type >build.log 2>&1",
            "./gradlew test --tests column",
            "git status",
            "git commit -m 'show the diff; cat a.txt'",
            "gh pr checks",
            "gh run view 12 --log-failed",
            "apt-get install -y jq less",
            "# cat the results later\nmake",
            "sed -i 's/a/b/' a.c && make",
            "cat > a.ts <<EOF\ntype A = 1; // it's less\nEOF\nnpx tsc",
            "cat <<-'END' >> a.sh\n\tcat b.txt\n\tEND\nmake",
        ] {
            assert!(!shown(command).file_content, "{command}");
        }
    }
}
