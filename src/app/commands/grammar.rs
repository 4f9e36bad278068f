//! The forms of a command: its help, the synonyms that people type, and what to say to a typo.

use pcn_core::{
    report::{Reply, typing},
    text::{lists, one_line},
};

/// A command's forms, each with what it does. A word in capitals stands for the user's own value.
pub type Forms = &'static [(&'static str, &'static str)];

/// Each word that the commands know, with the other words that mean the same.
const SYNONYMS: &[(&str, &str)] = &[
    ("enable", "on start resume true yes"),
    ("disable", "off stop pause false no"),
    ("help", "--help -h ? usage"),
    ("status", "stats stat info state"),
    ("sweep", "prune clean cleanup trim"),
    ("--dry-run", "-n dry-run dry --dry dryrun --dryrun preview --preview"),
    ("doctor", "check diagnose"),
    ("list", "ls search find grep"),
    ("largest", "biggest top"),
    ("show", "view open cat"),
    ("restore", "recover unremove"),
    ("undo", "unrestore revert"),
    ("pin", "pins keep"),
    ("think", "thinking"),
    ("diff", "misses cache"),
    ("all", "--all everything"),
];

/// The words of `typed` in lower case, with each synonym replaced by the word that the commands know.
pub fn keywords(typed: &str) -> Vec<String> {
    let known = |word: &str| {
        let synonym = SYNONYMS.iter().find(|(_, others)| lists(others, word));
        synonym.map_or(word, |(known, _)| known).to_owned()
    };
    typed.to_lowercase().split_whitespace().map(known).collect()
}

/// What follows the first word, exactly as it was typed: a path keeps its case and its spaces.
pub fn subject(typed: &str) -> &str {
    typed.trim().split_once(char::is_whitespace).unwrap_or_default().1.trim()
}

/// The part of a form that is typed as it stands: `pin ` for `pin REF`.
pub fn literal(form: &str) -> &str {
    &form[..form.find(|c: char| c.is_ascii_uppercase()).unwrap_or(form.len())]
}

pub fn usage(command: &str, forms: Forms) -> String {
    let width = forms.iter().map(|(form, _)| form.len()).max().unwrap_or(0);
    let line = |(form, description): &(&str, &str)| format!("/{command} {form:width$}  {description}");
    forms.iter().map(line).collect::<Vec<_>>().join("\n")
}

/// The answer to arguments that fit no form: the form that was probably meant, or else all of them.
pub fn unknown(command: &str, forms: Forms, typed: &str) -> Reply {
    let words: Vec<&str> = typed.split_whitespace().collect();
    let keywords = || forms.iter().flat_map(|(form, _)| literal(form).split_whitespace()).chain(["help"]);
    // The longest form first, so that `enable dashbord` is not taken for `enable`.
    let guess = (1..=words.len().min(2)).rev().find_map(|count| {
        let mended = words[..count].iter().map(|word| typing::closest(word, keywords()));
        let head = mended.collect::<Option<Vec<_>>>()?.join(" ");
        let rest = &words[count..];
        let fits = |form: &str| literal(form).trim_end() == head && rest.is_empty() == (literal(form) == form);
        forms
            .iter()
            .map(|(form, _)| *form)
            .chain(["help"])
            .any(fits)
            .then(|| [&[&*format!("/{command}"), &*head], rest].concat().join(" "))
    });
    let problem = format!("Unknown: /{command} {}", one_line(typed, 60));
    Reply::error(match guess {
        Some(guess) => format!("{problem}.{}", typing::did_you_mean(Some(&guess))),
        None => format!("{problem}\n{}", usage(command, forms)),
    })
}
