//! A source file that is out of use becomes its outline: signatures, imports and doc lines, with line numbers.

use super::{Candidate, Finding, Remains, Scope, excerpt::Pick};
use crate::{
    model::{
        transcript::{Action, Call, Transcript},
        view::Rule,
    },
    policy::config::CodeFilter,
    text::{
        language::Language,
        outline::{Role, roles},
    },
};

pub fn propose(scope: &Scope, Candidate { message, call }: &Candidate) -> Option<Finding> {
    let applies = scope.config.strategies.code_filter.enabled && !message.failed;
    (applies && language(&scope.session.transcript, call).is_some()).then(|| Finding {
        rule: Rule::CodeFilter,
        reason: "a source file that is out of use",
        remains: Remains::Outline,
        since: scope.idle_from(call, message),
    })
}

/// The language of the one file that a call shows.
pub fn language(transcript: &Transcript, call: &Call) -> Option<Language> {
    let plain = matches!(call.action, Action::Read { .. })
        || (call.subject.starts_with("cat ") && !call.subject.contains(['|', '&', ';']));
    match call.files[..] {
        [file] if plain => Language::of(&transcript.files.all[file].path),
        _ => None,
    }
}

/// The lines of an outline. Where they do not all fit, shallow signatures stay and long bodies go first.
pub fn outline<'a>(text: &'a str, language: Language, config: &CodeFilter) -> Vec<Pick<'a>> {
    const DOC: usize = 100;
    const IMPORT: usize = 101;
    const BODY: usize = 102;
    let roles = roles(text, language);
    let runs = roles.chunk_by(|a, b| a.1 == Role::Body && b.1 == Role::Body);
    let picks = runs.flat_map(|run| {
        run.iter().filter_map(move |&(row, role)| {
            let rank = match role {
                Role::Signature { depth } => depth.min(DOC - 1),
                Role::Doc if config.keep_docstrings => DOC,
                Role::Import if config.keep_imports => IMPORT,
                Role::Body if run.len() <= config.max_body_lines => BODY + run.len(),
                _ => return None,
            };
            Some(Pick { row, rank })
        })
    });
    picks.collect()
}
