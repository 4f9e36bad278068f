//! A source file that is out of use becomes its outline: signatures, imports and doc lines, with line numbers.

use super::{Candidate, Finding, Remains, Scope, excerpt::Pick};
use crate::{
    model::{
        transcript::{Action, Call, Transcript},
        view::Rule,
    },
    policy::config::CodeFilter,
    text::quote::Line,
    text::{
        language::Language,
        outline::{Role, roles},
    },
};

pub fn propose(scope: &Scope, Candidate { message, call }: &Candidate) -> Option<Finding> {
    let applies = scope.config.strategies.code_filter.enabled && !message.failed;
    (applies && language(&scope.session.transcript, call).is_some()).then(|| {
        Finding::new(
            Rule::CodeFilter,
            "a source file that is out of use",
            Remains::Outline,
            scope.idle_from(call, message),
        )
    })
}

/// The language of the one file that a call shows.
pub fn language(transcript: &Transcript, call: &Call) -> Option<Language> {
    match call.touches[..] {
        [touch] if matches!(call.action, Action::Read { .. }) || (touch.is_whole && call.output.is_only_files) => {
            Language::of(&transcript.files.all[touch.file].path)
        }
        _ => None,
    }
}

/// Ranks in an outline, after those of signatures.
const DOC: usize = 100;
const IMPORT: usize = 101;
const BODY: usize = 102;

/// An outline of signatures alone.
pub fn declarations<'a>(text: &str, lines: &'a [Line], language: Language) -> Vec<Pick<'a>> {
    let mut picks = outline(text, lines, language, &CodeFilter::default());
    picks.retain(|pick| pick.rank < DOC);
    picks
}

/// The lines of an outline. Where they do not all fit, shallow signatures stay and long bodies go first.
pub fn outline<'a>(text: &str, lines: &'a [Line], language: Language, config: &CodeFilter) -> Vec<Pick<'a>> {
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
            let line = lines
                .get(lines.partition_point(|line| line.number < row.number))
                .filter(|line| line.number == row.number)?;
            Some(Pick { number: row.number, text: line.text.as_deref()?, rank })
        })
    });
    picks.collect()
}
