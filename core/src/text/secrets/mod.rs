//! The lines of a text that must not be quoted out of their context.
//!
//! Another extension may mask secrets after us, and it knows them by their surroundings: the start of the line, the
//! name before them, or the lines around a key. A quotation that changed those would carry the secret past it.

mod labelled;

use std::ops::RangeInclusive;

use once_cell::sync::Lazy;
use regex::bytes::{Regex, RegexBuilder};

use super::{escapes::without_escapes, rows};

/// A word that suggests a secret.
const NAME: &str = r"(?i:passw(or)?d|passphrase|pwd|secret|token|credential|authorization|cookie
    |(api|access|private|signing|license|_)[_-]?key)";
/// What follows that word where it is given a value: the rest of its name and a sign, or the end of a continued line.
const GETS_VALUE: &str = r#"[\w.-]*["']?\ *(:=|=>|[:=]|\ \\\r?$)"#;
/// A line of an env file, whatever its name, since some redactors mask every long value there.
const VARIABLE: &str = r#"^\ *(export\ )?[A-Z][A-Z0-9_]*=(\S{8,}|["'].{8,}["'])\s*$"#;
const KEY_END: &str = "-----END ";

fn pattern(source: &str) -> Regex {
    RegexBuilder::new(source).unicode(false).multi_line(true).ignore_whitespace(true).build().expect("a fixed pattern")
}

static ANY_SIGN: Lazy<Regex> =
    Lazy::new(|| pattern(&format!(r"{NAME}{GETS_VALUE} | {VARIABLE} | -----(BEGIN|END)\  | \x1b")));
static ASSIGNS: Lazy<Regex> = Lazy::new(|| pattern(&format!("{NAME}{GETS_VALUE}")));
static STARTS_LINE: Lazy<Regex> =
    Lazy::new(|| pattern(&format!(r#"^\s*(export\ |set\ |-\ )?["']?[\w.-]*{NAME}{GETS_VALUE} | {VARIABLE}"#)));

/// Compiles the patterns, so that no model call pays for it.
pub fn prepare() {
    for pattern in [&ANY_SIGN, &ASSIGNS, &STARTS_LINE] {
        pattern.is_match(b"token: 1");
    }
    labelled::prepare();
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
enum Until {
    /// A line that holds this: the end of a key, a quote, or the word that ends a here-document.
    Text(String),
    /// A line that does not end in a backslash.
    LastPart,
    /// A line that is indented no deeper than this. It is part of the secret only if it closes a bracket.
    Dedent(usize),
}

impl Secrets {
    pub fn in_text(text: &str) -> Self {
        let mut found = assigned(text);
        let spans = labelled::spans(text);
        if !spans.is_empty() {
            let ends = rows(text).scan(0, |end, row| {
                *end += row.text.len();
                Some(*end)
            });
            let ends: Vec<usize> = ends.collect();
            let row_of = |byte: usize| ends.partition_point(|end| *end <= byte) + 1;
            found.extend(spans.into_iter().map(|span| row_of(span.start)..=row_of(span.end - 1)));
        }
        found.sort_by_key(|rows| *rows.start());
        let mut merged: Vec<RangeInclusive<usize>> = Vec::new();
        for rows in found {
            let before = merged.pop_if(|before| before.end() >= rows.start()).unwrap_or_else(|| rows.clone());
            merged.push(*before.start()..=*before.end().max(rows.end()));
        }
        Self(merged)
    }

    /// The secret that this row is part of.
    pub fn around(&self, row: usize) -> Option<&RangeInclusive<usize>> {
        self.0.get(self.0.partition_point(|rows| *rows.end() < row)).filter(|rows| rows.contains(&row))
    }
}

/// The rows of key blocks, and of values that are assigned to a name. The ranges may overlap.
fn assigned(text: &str) -> Vec<RangeInclusive<usize>> {
    let mut found: Vec<RangeInclusive<usize>> = Vec::new();
    if !ANY_SIGN.is_match(text.as_bytes()) {
        return found;
    }
    let (mut open, mut last): (Option<(Until, usize)>, _) = (None, 0);
    for line in text.split_inclusive('\n') {
        let first = last + 1;
        last += rows(line).count();
        let line = without_escapes(line);
        let indent = line.len() - line.trim_start().len();
        if let Some((until, from)) = &open {
            let (belongs, is_over) = match until {
                Until::Text(end) => (true, line.contains(end)),
                Until::LastPart => (true, !line.trim_end().ends_with('\\')),
                // The line right after a name is its value, however it is indented.
                Until::Dedent(depth) if indent > *depth || first == from + 1 => (true, false),
                Until::Dedent(_) => (line.trim_start().starts_with([')', ']']), true),
            };
            found.extend(belongs.then_some(*from..=last));
            open.take_if(|_| is_over);
            if belongs {
                continue;
            }
        }
        if let Some(at) = line.rfind("-----BEGIN ") {
            found.push(first..=last);
            open = (!line[at..].contains(KEY_END)).then(|| (Until::Text(KEY_END.into()), first));
        } else if line.contains(KEY_END) {
            // The text starts inside a key.
            found.push(found.last().map_or(1, |before| before.end() + 1)..=last);
        } else {
            let sign = assignment_in(&line);
            open = sign.as_ref().and_then(|sign| continuation(&line, sign.end, indent)).map(|until| (until, first));
            let starts_line = line.split('\r').any(|part| STARTS_LINE.is_match(part.as_bytes()));
            if open.is_some() || starts_line || (sign.is_some() && (last > first || line.trim_end().contains('\r'))) {
                found.push(first..=last);
            }
        }
    }
    found
}

/// How the value from byte `start` of a line ends, if it does not end on that line.
fn continuation(line: &str, start: usize, indent: usize) -> Option<Until> {
    let value = line[start..].trim();
    let document = value.split_once("<<").map(|(_, word)| word.trim_matches(['<', '-', '~', '"', '\'', ' ']));
    let is_end_word = |word: &&str| word.starts_with(char::is_uppercase) && word.chars().all(char::is_alphanumeric);
    match value.chars().next() {
        Some(quote @ ('"' | '\'' | '`')) if value.matches(quote).count() % 2 == 1 => Some(Until::Text(quote.into())),
        _ if line.trim_end().ends_with('\\') => Some(Until::LastPart),
        _ if value.chars().all(|c| "|>-+([".contains(c)) => Some(Until::Dedent(indent)),
        _ => document.filter(is_end_word).map(|word| Until::Text(word.into())),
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
            "password = (\n  'one'\n)",
            "db.password=one\\\ntwo\\\nthree",
            "mysql --password \\\n  one",
            "secret = <<-EOT\none\nEOT",
            "<password>one two</password>",
            "<db:Password>\n\none\n</db:Password >",
            "<setting name=\"ApiKey\">\n  <value>one</value>\n</setting>",
            "<add key=\"Token\"\n  value=\"one\" />",
            "<key>Password</key>\n<string>\none\n</string>",
            "- name: DB_PASSWORD\n  value: |\n    one",
            "\"password\": {\n  \"value\": \"one\" }",
        ] {
            assert_eq!(visible(&format!("before\n{secret}\nafter\n")), "before\nafter\n");
        }
        assert_eq!(visible("MIIE\nowIB\n-----END PRIVATE KEY-----\nafter"), "after");
    }

    #[test]
    fn ordinary_lines_are_not() {
        let text = "PORT=3000\nCI=true npm test\ndef login(password: str):\nThe token expires.\nkey: value\n\
            fn lex() -> Vec<Token>\n<p>\nA token\n</p>\nname: token\nkind: word\n";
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
