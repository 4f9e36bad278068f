//! What a new result says about older ones: that they are copied, covered, or wanted again.

use std::ops::RangeInclusive;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{Action, Call, FileId, Message, Ref, Touch, Transcript};
use crate::text::shell::Operation;

/// Copies are tracked this deep, which bounds `deduplication.maxOccurrences`.
pub const MOST_COPIES: usize = 20;
/// Uncovered reads tracked for one file, so that paging through a huge one stays linear.
const MOST_READS: usize = 64;

impl Transcript {
    pub(super) fn note_reuse(&mut self, index: usize) {
        let message = &self.messages[index];
        let Some(call) = self.call_of(message) else { return };
        let (action, step, touches) = (call.action, message.step, call.touches.clone());
        let fingerprint = xxh3_64_with_seed(message.text.as_bytes(), call.fingerprint);
        let (failed, has_images) = (message.failed, message.images > 0);
        self.messages[index].fingerprint = fingerprint;
        // Images are not compared, so two screenshots are never copies.
        if !has_images {
            self.note_copy(index, fingerprint, step);
        }
        // A command may have changed its files before it failed.
        for touch in
            touches.iter().filter(|touch| touch.operation != Operation::Read && (!failed || action == Action::Shell))
        {
            self.files.all[touch.file].last_change = Some(step);
        }
        match (action, touches.first().map(|touch| touch.file)) {
            _ if failed => self.own_call(index).touches.iter_mut().for_each(|touch| touch.is_whole = false),
            (Action::Read { .. }, _) if has_images => self.own_call(index).touches[0].is_whole = true,
            (Action::Read { first_line }, Some(file)) => {
                let lines = lines_shown(&self.messages[index].text, first_line);
                self.cover(file, &lines, step);
                self.own_call(index).touches[0].is_whole = lines == WHOLE;
                self.messages[index].file_lines = Some(lines);
                let reads = &mut self.files.all[file].reads;
                reads.drain(..reads.len().saturating_sub(MOST_READS));
                reads.push(index);
            }
            (Action::Write, Some(file)) => self.cover(file, &WHOLE, step),
            (Action::Shell, _) if stops_short(&self.messages[index].text).is_some() => {
                self.own_call(index).touches.iter_mut().for_each(|touch| touch.is_whole = false);
            }
            (Action::Recall, _) => self.note_recall(index),
            _ => {}
        }
    }

    /// The call that the newest result answers.
    fn own_call(&mut self, index: usize) -> &mut Call {
        let message = &self.messages[index];
        &mut self.steps[message.step].calls[message.call.expect("the result has been paired")]
    }

    /// A recall shows again what the calls behind its refs showed.
    fn note_recall(&mut self, index: usize) {
        let message = &self.messages[index];
        let Some(call) = self.call_of(message) else { return };
        let refs = call.argument("ref").and_then(|typed| self.select(typed).ok()).unwrap_or_default();
        let recalled: Vec<&Message> = refs.iter().filter_map(|&one| Some(&self.messages[self.resolve(one)?])).collect();
        let sources = recalled.iter().flat_map(|message| self.calls_behind(message));
        // Each item of the answer has a heading such as `r3, read a.ts (complete):`.
        let complete = message.text.lines().filter(|line| line.contains(" (complete)"));
        let complete: Vec<Ref> = complete.filter_map(|line| line.split_once(", ")?.0.parse().ok()).collect();
        let is_complete = |source: &Call, touch: &Touch| {
            let result = source.result.map(|result| &self.messages[result]);
            let is_read = touch.operation == Operation::Read;
            let holder =
                result.and_then(|result| if is_read { result.reference } else { Some(Ref::Step(result.step)) });
            holder.is_some_and(|holder| complete.contains(&holder))
        };
        let (mut touches, mut has_credentials) = (Vec::new(), false);
        for source in sources {
            has_credentials |= source.output.has_credentials;
            let is_current = |touch: &Touch| {
                self.files.all[touch.file].last_change <= source.result.map(|result| self.messages[result].step)
            };
            let again = |touch: &Touch| Touch {
                operation: Operation::Read,
                is_whole: is_complete(source, touch) && touch.is_whole && is_current(touch),
                ..*touch
            };
            touches.extend(source.touches.iter().map(again));
        }
        let (step, oldest) = (message.step, recalled.iter().map(|message| message.step).min());
        self.messages[index].refetched_after = oldest.map(|oldest| step.saturating_sub(oldest));
        for touch in &touches {
            self.files.touch(&self.files.absolute(touch.file), Operation::Read, step);
        }
        let call = self.own_call(index);
        (call.touches, call.output.has_credentials) = (touches, has_credentials);
    }

    /// The call that a result answers, or the calls of a step.
    pub fn calls_behind(&self, message: &Message) -> &[Call] {
        let of_step = || self.step_of(message).map(|step| &step.calls[..]);
        self.call_of(message).map(std::slice::from_ref).or_else(of_step).unwrap_or_default()
    }

    fn note_copy(&mut self, index: usize, fingerprint: u64, step: usize) {
        let copies = self.copies.entry(fingerprint).or_default();
        if let Some(&last) = copies.last() {
            self.messages[index].refetched_after = Some(step - self.messages[last].step);
        }
        self.messages[index].earlier_copies = copies.len();
        copies.drain(..copies.len().saturating_sub(MOST_COPIES));
        for &copy in copies.iter() {
            self.messages[copy].copied_at.push(step);
        }
        copies.push(index);
    }

    fn cover(&mut self, file: FileId, lines: &RangeInclusive<usize>, step: usize) {
        let file = &mut self.files.all[file];
        let whole = *lines == WHOLE;
        if whole {
            file.last_whole = Some(step);
        }
        file.reads.retain(|&read| {
            let read = &mut self.messages[read];
            // After an edit the same line numbers are other lines.
            let unchanged = file.last_change.is_none_or(|change| change < read.step);
            let inside =
                read.file_lines.as_ref().is_some_and(|old| lines.contains(old.start()) && lines.contains(old.end()));
            let covered = whole || (unchanged && inside);
            if covered {
                read.covered_at = Some(step);
            }
            !covered
        });
    }
}

const WHOLE: RangeInclusive<usize> = 1..=usize::MAX;

/// Pi ends output that it has cut with a line in brackets that says how to go on. This is the text before that line.
pub fn stops_short(text: &str) -> Option<&str> {
    let (body, last) = text.trim_end().rsplit_once('\n').unwrap_or(("", text));
    let signs = ["offset", "more lines", "exceeds", "truncated", "Full output"];
    (last.starts_with('[') && signs.iter().any(|sign| last.contains(sign))).then(|| body.trim_end())
}

fn lines_shown(text: &str, first_line: usize) -> RangeInclusive<usize> {
    first_line..=stops_short(text).map_or(usize::MAX, |body| first_line + body.lines().count().saturating_sub(1))
}
