//! The files that a search or a listing of folders names.

use ahash::AHashSet;
use once_cell::sync::Lazy;
use regex::Regex;

use super::quote::Line;

/// The first group that matches is the file.
static NAMES_FILE: Lazy<Regex> = Lazy::new(|| {
    let long_listing =
        r"[-dlcbps][-rwxsStT]{9}\S* .*? (?:[0-9]{1,2}:[0-9]{2}|[a-zA-Z.]+ +[0-9]+ +[0-9]{4}) (.+?)(?: -> .*)?$";
    let search = r"((?:[A-Za-z]:)?[^\t :]*[./][^\t :]*?)(?::|-[0-9]+-)";
    let alone = r"[│├└─|`\u{a0} -]*([^\t :;,=(){}<>'\x22]+):?$";
    Regex::new(&format!("^(?:{long_listing}|{search}|{alone})")).expect("a fixed pattern")
});

#[derive(Debug, PartialEq)]
pub struct Files<'a> {
    /// Each once, in their order.
    pub paths: Vec<&'a str>,
    /// No line was left that might name another.
    pub is_complete: bool,
}

pub fn files<'a>(lines: &'a [Line]) -> Files<'a> {
    let (mut files, mut seen) = (Files { paths: Vec::new(), is_complete: true }, AHashSet::new());
    for line in lines {
        let text = line.text.as_deref().unwrap_or_default();
        let found = NAMES_FILE.captures(text).and_then(|groups| groups.iter().skip(1).flatten().next());
        match found.map(|found| found.as_str()) {
            Some(path) if path.contains(char::is_alphabetic) => files.paths.extend(seen.insert(path).then_some(path)),
            Some("." | ".." | "-") => {}
            _ => files.is_complete &= text.starts_with("total "),
        }
    }
    files
}

/// The folder that all of `paths` lie in, with its last slash.
pub fn common_folder<'a>(paths: &[&'a str]) -> &'a str {
    let first = paths.first().copied().unwrap_or_default();
    let mut folders = first.rmatch_indices('/').map(|(slash, _)| &first[..=slash]);
    folders.find(|folder| paths.iter().all(|path| path.len() > folder.len() && path.starts_with(folder))).unwrap_or("")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::quote::lines;

    fn listed(text: &str) -> (String, bool) {
        let lines = lines(text);
        let files = files(&lines);
        (files.paths.join("|"), files.is_complete)
    }

    #[test]
    fn a_long_listing_gives_names_and_no_modes() {
        let text = "total 8\ndrwxr-xr-x  2 me me 64 Jan  4 15:10 .\ndrwxr-xr-x@ 2 me me 64 Jan  4  2024 src\n\
                    -rw-r--r--  1 me me 10 Jan  4 15:10 my notes.md\nlrwxrwxrwx 1 me me 3 Jan  4 15:10 now -> src";
        assert_eq!(listed(text), ("src|my notes.md|now".into(), true));
    }

    #[test]
    fn a_search_gives_each_file_once() {
        let text = "src/a-b.ts:1:x\nsrc/a-b.ts-2-y: z\n--\nb.py:x = 1\nMakefile";
        assert_eq!(listed(text), ("src/a-b.ts|b.py|Makefile".into(), true));
    }

    #[test]
    fn a_line_that_is_not_understood_makes_the_list_partial() {
        assert_eq!(listed("a.txt\nmy notes.md"), ("a.txt".into(), false));
    }
}
