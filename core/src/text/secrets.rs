//! The lines of a text that must not be quoted out of their context.
//!
//! Another extension may mask secrets after us, and it knows them by their surroundings: the start of the line, the
//! name before them, or the lines around a key. A quotation that changed those would carry the secret past it.

use std::ops::RangeInclusive;

use once_cell::sync::Lazy;
use regex::bytes::{Regex, RegexBuilder};

use super::{escapes::without_escapes, rows};

/// A name that suggests a secret, and the sign that gives it a value.
const ASSIGNMENT: &str = r#"(?i:passw(or)?d|passphrase|pwd|secret|token|credential|authorization|cookie
    |(api|access|private|signing|license|_)[_-]?key)[\w.-]*["']?\ *(:=|=>|[:=])"#;
/// A line of an env file, whatever its name, since some redactors mask every long value there.
const VARIABLE: &str = r#"^\ *(export\ )?[A-Z][A-Z0-9_]*=(\S{8,}|["'].{8,}["'])\s*$"#;

fn pattern(source: &str) -> Regex {
    RegexBuilder::new(source).unicode(false).multi_line(true).ignore_whitespace(true).build().expect("a fixed pattern")
}

static ANY_SIGN: Lazy<Regex> =
    Lazy::new(|| pattern(&format!(r"{ASSIGNMENT} | {VARIABLE} | -----(BEGIN|END)\  | \x1b")));
static ASSIGNS: Lazy<Regex> = Lazy::new(|| pattern(ASSIGNMENT));
static STARTS_LINE: Lazy<Regex> =
    Lazy::new(|| pattern(&format!(r#"^\s*(export\ |set\ |-\ )?["']?[\w.-]*{ASSIGNMENT} | {VARIABLE}"#)));

/// Compiles the patterns, so that no model call pays for it.
pub fn prepare() {
    for pattern in [&ANY_SIGN, &ASSIGNS, &STARTS_LINE] {
        pattern.is_match(b"token: 1");
    }
}

/// Whether a file of this name exists to hold credentials.
pub fn is_credentials_file(path: &str) -> bool {
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path).to_ascii_lowercase();
    let (stem, extension) = name.rsplit_once('.').unwrap_or((&name, ""));
    let is_data = super::lists("json yaml yml toml ini txt xml properties", extension) || extension.is_empty();
    name.starts_with(".env")
        || super::lists("env pem key p8 p12 pfx ppk keystore tfvars npmrc pypirc netrc pgpass htpasswd", extension)
        || super::lists("id_rsa id_dsa id_ecdsa id_ed25519 .git-credentials auth.json kubeconfig shadow", &name)
        || (is_data && (stem.contains("secret") || stem.contains("credential")))
}

/// Where the first name in `line` that suggests a secret gets its value.
pub fn assignment_in(line: &str) -> Option<std::ops::Range<usize>> {
    ASSIGNS.find(line.as_bytes()).map(|found| found.range())
}

/// The numbers of the rows that hold secrets. Each range is one secret, which must stay whole or go whole.
#[derive(Debug, Default)]
pub struct Secrets(Vec<RangeInclusive<usize>>);

/// What ends a secret that takes several lines.
#[derive(Clone, Copy)]
enum Until {
    KeyEnd,
    Quote(char),
    /// A line that is indented no deeper than this.
    Dedent(usize),
}

impl Secrets {
    pub fn in_text(text: &str) -> Self {
        let mut secrets = Self::default();
        if !ANY_SIGN.is_match(text.as_bytes()) {
            return secrets;
        }
        let (mut open, mut last) = (None, 0);
        for line in text.split_inclusive('\n') {
            let first = last + 1;
            last += rows(line).count();
            let line = without_escapes(line);
            let indent = line.len() - line.trim_start().len();
            // The line right after a name is its value, however it is indented.
            let is_outside = |until: &mut (Until, usize)| matches!(*until, (Until::Dedent(depth), from) if indent <= depth && first > from + 1);
            open.take_if(is_outside);
            if let Some((until, from)) = open {
                secrets.add(from..=last);
                open.take_if(|_| match until {
                    Until::KeyEnd => line.contains("-----END "),
                    Until::Quote(quote) => line.contains(quote),
                    Until::Dedent(_) => false,
                });
            } else if let Some(at) = line.rfind("-----BEGIN ") {
                secrets.add(first..=last);
                open = (!line[at..].contains("-----END ")).then_some((Until::KeyEnd, first));
            } else if line.contains("-----END ") {
                // The text starts inside a key.
                secrets.add(secrets.0.last().map_or(1, |before| before.end() + 1)..=last);
            } else {
                let value = assignment_in(&line).map(|found| line[found.end..].trim());
                open = value.and_then(|value| continuation(value, indent)).map(|until| (until, first));
                let starts_line = line.split('\r').any(|part| STARTS_LINE.is_match(part.as_bytes()));
                if open.is_some()
                    || starts_line
                    || (value.is_some() && (last > first || line.trim_end().contains('\r')))
                {
                    secrets.add(first..=last);
                }
            }
        }
        secrets
    }

    fn add(&mut self, rows: RangeInclusive<usize>) {
        self.0.pop_if(|before| before.start() == rows.start());
        self.0.push(rows);
    }

    /// The secret that this row is part of.
    pub fn around(&self, row: usize) -> Option<&RangeInclusive<usize>> {
        self.0.get(self.0.partition_point(|rows| *rows.end() < row)).filter(|rows| rows.contains(&row))
    }
}

/// How a value ends that does not end on its own line.
fn continuation(value: &str, indent: usize) -> Option<Until> {
    match value.chars().next() {
        Some(quote @ ('"' | '\'' | '`')) if value.matches(quote).count() % 2 == 1 => Some(Until::Quote(quote)),
        _ => value.chars().all(|c| "|>-+([\\".contains(c)).then_some(Until::Dedent(indent)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn visible(text: &str) -> String {
        let secrets = Secrets::in_text(text);
        rows(text).filter(|row| secrets.around(row.number).is_none()).map(|row| row.text).collect()
    }

    #[test]
    fn a_secret_is_hidden_with_all_its_lines() {
        for secret in [
            "DB_PASSWORD=hunter2",
            "export DATABASE_URL=postgres://u:p@h/d",
            "  \"apiKey\": \"a b\",",
            "\x1b[1mtoken\x1b[0m: abc",
            "-----BEGIN RSA PRIVATE KEY-----\nMIIE\n-----END RSA PRIVATE KEY-----",
            "secret: |\n  one\n  two",
            "const password = `one\ntwo`;",
        ] {
            assert_eq!(visible(&format!("before\n{secret}\nafter\n")), "before\nafter\n");
        }
        assert_eq!(visible("MIIE\nowIB\n-----END PRIVATE KEY-----\nafter"), "after");
    }

    #[test]
    fn ordinary_lines_are_not() {
        let text = "PORT=3000\nCI=true npm test\ndef login(password: str):\nThe token expires.\nkey: value\n";
        assert_eq!(visible(text), text);
    }

    #[test]
    fn credentials_files_are_known_by_name() {
        assert!(
            ["app/.env.local", "prod.env", "~/.ssh/id_rsa", ".aws/credentials", "secrets.yaml"]
                .map(is_credentials_file)
                == [true; 5]
        );
        assert!(["src/secrets.rs", "env.ts", "keys.md"].map(is_credentials_file) == [false; 3]);
    }
}
