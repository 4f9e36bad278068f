//! What the model means by the `ref` of a recall: refs, ranges of refs, or a file's path.

use super::{Action, FileId, Operation, Ref, Transcript};

/// Far more than one answer has room for.
const MOST_REFS: usize = 1000;

impl Transcript {
    /// The refs that `typed` stands for, each once. An error holds the part that stands for nothing on this branch.
    pub fn select<'a>(&self, typed: &'a str) -> Result<Vec<Ref>, &'a str> {
        if let Some(reference) = self.look_up(typed).map(|(reference, _)| reference).or_else(|| self.newest_copy(typed))
        {
            return Ok(vec![reference]);
        }
        let mut refs = Vec::new();
        for word in typed.split([' ', ',', ';', '\n', '"', '[', ']']).filter(|word| !word.is_empty()).take(MOST_REFS) {
            let one = || self.look_up(word).map(|(reference, _)| reference).or_else(|| self.newest_copy(word));
            for reference in self.range(word).or_else(|| Some(vec![one()?])).ok_or(word)? {
                if refs.len() < MOST_REFS && !refs.contains(&reference) {
                    refs.push(reference);
                }
            }
        }
        if refs.is_empty() { Err(typed) } else { Ok(refs) }
    }

    /// `s14-s20`, `s14-20` or `r3..r4`. A range that runs past the end stops there.
    fn range(&self, word: &str) -> Option<Vec<Ref>> {
        let (first, last) = word.split_once("..").or(word.split_once(['-', '–']))?;
        let (first, last): (Ref, Ref) = (first.parse().ok()?, last.parse().ok()?);
        let indices = first.index().min(last.index())..=first.index().max(last.index());
        let refs: Vec<Ref> = indices
            .map(|index| first.with_index(index))
            .take_while(|&one| self.resolve(one).is_some())
            .take(MOST_REFS)
            .collect();
        (!refs.is_empty()).then_some(refs)
    }

    /// The latest read or write that holds all of a file, or else the latest that holds any of it.
    fn newest_copy(&self, path: &str) -> Option<Ref> {
        let file: FileId = self.files.find(path.trim())?;
        let calls = self
            .steps
            .iter()
            .rev()
            .flat_map(|step| step.calls.iter().rev())
            .filter(|call| call.action != Action::Recall);
        let copies = calls.filter_map(|call| {
            let result = Some(&self.messages[call.result?]).filter(|result| !result.failed)?;
            let touch = call.touches.iter().find(|touch| touch.file == file)?;
            let holder = if touch.operation == Operation::Read { result.reference? } else { Ref::Step(result.step) };
            Some((holder, touch))
        });
        copies
            .min_by_key(|(_, touch)| (!touch.is_whole, !touch.is_whole && touch.operation == Operation::Edit))
            .map(|(holder, _)| holder)
    }
}
