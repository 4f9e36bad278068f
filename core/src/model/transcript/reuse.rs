//! What a new result says about older ones: that they are copied, covered, or wanted again.

use std::ops::RangeInclusive;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{Action, FileId, Transcript};

/// Copies are tracked this deep, which bounds `deduplication.maxOccurrences`.
pub const MOST_COPIES: usize = 20;
/// Uncovered reads tracked for one file, so that paging through a huge one stays linear.
const MOST_READS: usize = 64;

impl Transcript {
    pub(super) fn note_reuse(&mut self, index: usize) {
        let message = &self.messages[index];
        let Some(call) = self.call_of(message) else { return };
        let (action, step, file) = (call.action, message.step, call.files.first().copied());
        let fingerprint = xxh3_64_with_seed(message.text.as_bytes(), call.fingerprint);
        let (failed, has_images) = (message.failed, message.images > 0);
        self.messages[index].fingerprint = fingerprint;
        // Images are not compared, so two screenshots are never copies.
        if !has_images {
            self.note_copy(index, fingerprint, step);
        }
        match (action, file) {
            _ if failed || has_images => {}
            (Action::Read { first_line }, Some(file)) => {
                let lines = lines_shown(&self.messages[index].text, first_line);
                self.cover(file, &lines, step);
                self.messages[index].file_lines = Some(lines);
                let reads = &mut self.files.all[file].reads;
                reads.drain(..reads.len().saturating_sub(MOST_READS));
                reads.push(index);
            }
            (Action::Write, Some(file)) => {
                self.cover(file, &WHOLE, step);
                self.files.all[file].last_change = Some(step);
            }
            (Action::Edit, Some(file)) => self.files.all[file].last_change = Some(step),
            (Action::Recall(Some(reference)), _) => {
                if let Some(recalled) = self.resolve(reference) {
                    self.messages[index].refetched_after = Some(step.saturating_sub(self.messages[recalled].step));
                }
            }
            _ => {}
        }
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

/// Pi ends a read that stops short of the file's end with a line in brackets that says how to go on.
fn lines_shown(text: &str, first_line: usize) -> RangeInclusive<usize> {
    let (body, last) = text.trim_end().rsplit_once('\n').unwrap_or(("", text));
    let stops_short = last.starts_with('[')
        && ["offset", "more lines", "exceeds", "truncated"].iter().any(|word| last.contains(word));
    if stops_short {
        first_line..=first_line + body.trim_end().lines().count().saturating_sub(1)
    } else {
        first_line..=usize::MAX
    }
}
