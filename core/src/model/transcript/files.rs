//! The files that a conversation touches, one identity for each however it is spelt.

use ahash::AHashMap;

use crate::text::shell::Operation;

pub type FileId = usize;

#[derive(Debug)]
pub struct File {
    /// Relative to the project where it lies inside, with forward slashes.
    pub path: String,
    pub last_operation: Operation,
    /// The step that last touched it.
    pub last_step: usize,
    pub last_change: Option<usize>,
    /// The last step that wrote or read all of it.
    pub last_whole: Option<usize>,
    /// The model came back to it in a later step.
    pub revisited: bool,
    /// It tells the model how to work: an instruction file, a skill, or a file that a skill in use points to.
    pub instructs: bool,
    /// The results that show it, and that no later read or write covers.
    pub reads: Vec<usize>,
}

#[derive(Debug, Default)]
pub struct Files {
    cwd: String,
    home: String,
    ids: AHashMap<String, FileId>,
    pub all: Vec<File>,
}

impl Files {
    pub fn new(cwd: &str, home: &str) -> Self {
        Self { cwd: resolve(cwd, "", ""), home: resolve(home, "", ""), ..Self::default() }
    }

    /// `path` as a `File` would hold it.
    pub fn normalise(&self, path: &str) -> String {
        if path.contains("://") {
            return path.to_owned();
        }
        // Pi's tools drop the `@` that marks a file in a prompt.
        let full = resolve(path.strip_prefix('@').unwrap_or(path), &self.cwd, &self.home);
        match full.split_at_checked(self.cwd.len()) {
            Some((start, rest)) if self.key(start) == self.key(&self.cwd) && rest.starts_with('/') => {
                rest[1..].to_owned()
            }
            _ => full,
        }
    }

    /// The project's folder.
    pub fn cwd(&self) -> &str {
        &self.cwd
    }

    /// A file's path from the root.
    pub fn absolute(&self, file: FileId) -> String {
        self.rooted(&self.all[file].path)
    }

    /// The same for a path as `normalise` gives it.
    pub fn rooted(&self, path: &str) -> String {
        if path.contains("://") { path.to_owned() } else { resolve(path, &self.cwd, &self.home) }
    }

    /// The file of this path, or else the one file whose path ends with it.
    pub fn find(&self, path: &str) -> Option<FileId> {
        let ending = format!("/{}", path.trim_start_matches(['…', '/']));
        let mut endings = (0..self.all.len()).filter(|&file| self.all[file].path.ends_with(&ending));
        self.ids
            .get(&self.key(&self.normalise(path)))
            .copied()
            .or_else(|| endings.next().filter(|_| endings.next().is_none()))
    }

    /// Windows ignores case.
    fn key(&self, path: &str) -> String {
        if has_drive(&self.cwd) { path.to_lowercase() } else { path.to_owned() }
    }

    pub fn touch(&mut self, path: &str, operation: Operation, step: usize) -> FileId {
        let path = self.normalise(path);
        let key = self.key(&path);
        let id = *self.ids.entry(key).or_insert(self.all.len());
        if id == self.all.len() {
            let (last_change, last_whole, revisited, instructs, reads) = Default::default();
            self.all.push(File {
                path,
                last_operation: operation,
                last_step: step,
                last_change,
                last_whole,
                revisited,
                instructs,
                reads,
            });
        }
        let file = &mut self.all[id];
        file.revisited |= step > file.last_step;
        file.last_operation = operation;
        file.last_step = step;
        id
    }
}

fn has_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic())
}

/// Resolves by spelling alone: a session may be resumed on a machine that does not have its files.
fn resolve(path: &str, cwd: &str, home: &str) -> String {
    let path = path.trim().replace('\\', "/");
    let full = match path.as_bytes() {
        [b'~'] | [b'~', b'/', ..] => format!("{home}{}", &path[1..]),
        // Git Bash spells `C:\` as `/c/`.
        [b'/', letter, b'/', ..] if has_drive(cwd) => format!("{}:{}", char::from(*letter), &path[2..]),
        [b'/', ..] => path,
        _ if has_drive(&path) => path,
        _ => format!("{cwd}/{path}"),
    };
    let mut parts = Vec::new();
    for part in full.split('/') {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    format!("{}{}", if has_drive(&full) { "" } else { "/" }, parts.join("/"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn distinct(cwd: &str, home: &str, spellings: &[&str]) -> Vec<String> {
        let mut files = Files::new(cwd, home);
        for path in spellings {
            files.touch(path, Operation::Read, 0);
        }
        files.all.into_iter().map(|file| file.path).collect()
    }

    #[test]
    fn every_spelling_is_one_file() {
        let unix =
            ["./a.ts", "a.ts", "~/repo/a.ts", "/home/u/repo/a.ts", "@a.ts", "src/../a.ts", "A.ts", "../repo2/a.ts"];
        assert_eq!(distinct("/home/u/repo", "/home/u", &unix), ["a.ts", "A.ts", "/home/u/repo2/a.ts"]);
        let windows = [r"C:\repo\a.ts", r".\a.ts", "c:/Repo/A.ts", "/c/repo/a.ts", r"~\repo\a.ts"];
        assert_eq!(distinct(r"C:\repo", r"C:\", &windows), ["a.ts"]);
    }
}
