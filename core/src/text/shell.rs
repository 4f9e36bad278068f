//! What a shell command does with files, as far as its words tell. In doubt its output counts as a file's content.

use super::shell_words::{Stage, stages};
use crate::text::{lists, secrets::is_credentials_file};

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
/// Programs whose output names files.
const LISTERS: &str = "ls dir tree find fd fdfind get-childitem gci grep egrep fgrep rg ag ack findstr select-string";
/// Programs that print nothing of their own, or only a heading between files.
const QUIET: &str = "cd pushd popd echo printf true set export for done fi";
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
/// `cd` is followed no further, so that the work stays linear.
const LONGEST_PATH: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Read,
    Write,
    Edit,
}

/// A file that a command prints or changes.
#[derive(Debug, PartialEq)]
pub struct FileUse {
    /// From the folder in which the command started, so `cd pkg && cat a.ts` gives `pkg/a.ts`.
    pub path: String,
    pub operation: Operation,
    /// The command prints all of the file, unfiltered.
    pub is_whole: bool,
}

#[derive(Debug, Default, PartialEq)]
pub struct Analysis {
    /// The output may hold text that a later edit must match.
    pub shows_files: bool,
    /// The output may hold something other than lines of files, such as a test's report.
    pub runs_programs: bool,
    /// The command searches files or lists folders.
    pub lists_files: bool,
    /// The command names a file of credentials, or prints the environment.
    pub shows_credentials: bool,
    pub files: Vec<FileUse>,
    /// Patterns such as `src/*.js` whose files it prints. Only the disk at the time knew which those were.
    pub globs: Vec<FileUse>,
    /// The first file that it searches, which tells the language of the lines that it prints.
    pub searched: Option<String>,
    /// Where `cd` has led so far, with its last slash.
    folder: String,
}

pub fn analyse(command: &str) -> Analysis {
    let mut analysis =
        Analysis { shows_files: SCRIPT_READS.iter().any(|call| command.contains(call)), ..Analysis::default() };
    analysis.add_command(command, 0);
    analysis
}

/// The name of the program that a word runs.
pub fn program(word: &str) -> String {
    word.rsplit(['/', '\\']).next().unwrap_or(word).to_ascii_lowercase().trim_end_matches(".exe").to_owned()
}

/// Whether `sed` or `perl` is told to change its files.
pub fn edits_in_place(program: &str, arguments: &[&str]) -> bool {
    let in_place = |word: &&str| word.starts_with("-i") || word.starts_with("--in-place") || word.starts_with("-pi");
    lists("sed gsed perl", program) && arguments.iter().any(in_place)
}

impl Analysis {
    fn add_command(&mut self, command: &str, depth: usize) {
        if depth > DEEPEST {
            return;
        }
        let (stages, start) = (stages(command), self.folder.clone());
        let mut outer_folders = Vec::new();
        for (at, stage) in stages.iter().enumerate() {
            outer_folders.extend(stage.starts_subshell.then(|| self.folder.clone()));
            self.add_stage(stage, stages.get(at + 1).is_some_and(|next| next.is_piped_to), depth);
            if let Some(outer) = outer_folders.pop_if(|_| stage.ends_subshell) {
                self.folder = outer;
            }
        }
        self.folder = start;
    }

    fn locate(&self, path: &str) -> String {
        let is_absolute = path.starts_with(['/', '~', '\\']) || path.get(1..2) == Some(":");
        if is_absolute { path.to_owned() } else { format!("{}{path}", self.folder) }
    }

    fn add_file(&mut self, word: &str, operation: Operation, is_whole: bool) {
        let path = self.locate(word);
        // A folder that a variable names is not known.
        if is_path(word) && !path.contains('$') && !path.starts_with("/dev/") {
            self.files.push(FileUse { path, operation, is_whole });
        } else if operation == Operation::Read && word.contains('*') && is_path(&word.replace('*', "a")) {
            self.globs.push(FileUse { path, operation, is_whole });
        }
    }

    /// Whatever comes before the first known program is taken to run it: `sudo`, `xargs`, `docker exec app`.
    fn add_stage(&mut self, stage: &Stage, is_filtered: bool, depth: usize) {
        // `echo "$(cat a)"` shows a file, whatever the program.
        for inner in stage.words.iter().filter_map(|word| word.split_once("$(")) {
            self.add_command(inner.1, depth + 1);
        }
        if let Some(target) = stage.target {
            self.add_file(target, if stage.appends { Operation::Edit } else { Operation::Write }, false);
        }
        let names_credentials = |word: &&str| {
            !word.contains(' ') && (word.contains(['.', '/']) || word.starts_with("id_")) && is_credentials_file(word)
        };
        self.shows_credentials |= matches!(stage.words[..], ["env" | "set"] | ["printenv", ..])
            || stage.words.iter().chain(&stage.target).any(names_credentials);
        if let ["cd" | "pushd", folder] = stage.words[..]
            && self.folder.len() < LONGEST_PATH
        {
            self.folder = self.locate(if folder == "-" { "$OLDPWD" } else { folder }) + "/";
        }
        let mut is_handed_files = false;
        for (at, word) in stage.words.iter().enumerate() {
            let (program, arguments) = (&*program(word), &stage.words[at + 1..]);
            self.lists_files |= (lists(LISTERS, program) && (is_handed_files || !stage.is_piped_to))
                || (program == "git" && arguments.iter().any(|word| lists("grep ls-files --name-only", word)));
            // In `docker exec node cat a`, node is a name.
            if at > 0 && lists(RUNNERS, program) && arguments.first().is_some_and(|next| lists(READERS, next)) {
                continue;
            } else if let Some((_, signs)) = SOMETIMES.iter().find(|(name, _)| *name == program) {
                let shows = arguments.iter().any(|word| lists(signs, word));
                self.shows_files |= shows;
                self.runs_programs |= !shows && !lists(QUIET, program);
                if let ("tee", [flags @ .., path]) = (program, arguments) {
                    self.add_file(path, if flags.contains(&"-a") { Operation::Edit } else { Operation::Write }, false);
                }
                return;
            } else if lists(RUNNERS, program) {
                self.runs_programs |= !lists(QUIET, program);
                return;
            } else if lists(READERS, program) || lists(QUOTERS, program) {
                self.add_reader(stage, program, arguments, is_filtered);
                // Later in a pipeline these programs only filter, unless they are given files.
                self.shows_files |= is_handed_files && stage.target.is_none();
                return;
            } else if word.contains(char::is_whitespace) {
                self.add_command(word, depth + 1);
            }
            is_handed_files |= lists("xargs parallel do foreach-object %", program);
        }
        self.runs_programs |= stage.words.first().is_some_and(|first| !lists(QUIET, first));
        // The lines may be a script for a shell.
        self.add_command(stage.document, depth + 1);
    }

    fn add_reader(&mut self, stage: &Stage, program: &str, arguments: &[&str], is_filtered: bool) {
        // Their first operand is a script or a pattern.
        let scripts =
            usize::from(lists("sed gsed awk gawk mawk grep egrep rg jq yq perl select-string findstr", program));
        let operands = arguments.iter().filter(|word| !word.starts_with('-') && !word.is_empty()).skip(scripts);
        if edits_in_place(program, arguments) {
            operands.for_each(|word| self.add_file(word, Operation::Edit, false));
        } else if stage.target.is_none() {
            self.shows_files |= !stage.is_piped_to || operands.clone().any(|word| is_path(word));
            if lists(READERS, program) {
                let is_whole = !is_filtered && lists("cat bat batcat nl less more type", program);
                operands.for_each(|word| self.add_file(word, Operation::Read, is_whole));
            } else if self.searched.is_none() {
                self.searched = operands.copied().find(|word| is_path(word)).map(str::to_owned);
            }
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
            ("cd app && cat -n src/a.ts 'b.md' 2>/dev/null | head -50", &["app/src/a.ts", "app/b.md"][..]),
            ("(cd a; cd b; cat 1.ts /x/2.ts); cat 3.ts; cd $DIR; cat 4.ts", &["a/b/1.ts", "/x/2.ts", "3.ts"]),
            ("sed -n '10,90p' Makefile; sed -n '/fn a.b/,/^}/p' a.rs", &["Makefile", "a.rs"]),
            (r"Get-Content C:\repo\a.ts", &[r"C:\repo\a.ts"]),
            ("cat \"my notes/SKILL.md\" 2> errors.txt # and b.md", &["my notes/SKILL.md"]),
            ("bash -lc 'head -n 400 <a.py'", &["a.py"]),
            ("cat > a.ts <<'EOF'\ntype Order = Other.Order\nEOF\ncat b.ts", &["b.ts"]),
        ] {
            let read = analyse(command).files.into_iter().filter(|file| file.operation == Operation::Read);
            assert_eq!(read.map(|file| file.path).collect::<Vec<_>>(), paths, "{command}");
        }
    }

    #[test]
    fn finds_the_files_that_are_changed() {
        let files =
            analyse("echo x > a.md; echo x >> b.md; sed -i '' 's/a/b/' c.md; make | tee d.log >/dev/null").files;
        let changes: Vec<String> = files.iter().map(|file| format!("{:?} {}", file.operation, file.path)).collect();
        assert_eq!(changes, ["Write a.md", "Edit b.md", "Edit c.md", "Write d.log"]);
    }

    #[test]
    fn a_file_is_whole_only_if_nothing_filters_it() {
        let files = analyse("cat a.ts; cat b.ts | head; head c.ts").files;
        assert_eq!(files.iter().map(|file| file.is_whole).collect::<Vec<_>>(), [true, false, false]);
        assert_eq!(analyse("cd src && cat *.js").globs[0].path, "src/*.js");
    }

    #[test]
    fn commands_that_print_lines_of_files_are_known() {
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
            assert!(analyse(command).shows_files, "{command}");
        }
    }

    #[test]
    fn tests_and_builds_show_no_files() {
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
            assert!(!analyse(command).shows_files, "{command}");
        }
    }
}
