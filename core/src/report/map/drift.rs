//! Whether a file has changed on disk behind the conversation's back: in an editor, or by a formatter or a checkout.

use super::copies::{Extent, FileCopy};
use crate::{
    model::{session::Session, transcript::Action},
    policy::recall::{OnDisk, shows_file},
};

/// Reads the file at an absolute path if it was modified after a time, in milliseconds since the epoch.
pub type Modified<'a> = &'a dyn Fn(&str, f64) -> OnDisk;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Drift {
    Differs,
    /// It was saved after its last copy, whose text cannot be compared with it.
    Newer,
    Missing,
}

/// How the file at `path` has moved on from the last of its copies, if it has.
pub fn of(session: &Session, path: &str, copies: &[FileCopy], modified: Modified) -> Option<Drift> {
    let transcript = &session.transcript;
    let call = |copy: &FileCopy| transcript.call_of(&transcript.messages[copy.done_at]);
    // A recall is as old as what it brings back.
    let last = copies.iter().rfind(|copy| call(copy).is_none_or(|call| call.action != Action::Recall))?;
    let holder = &transcript.messages[last.message];
    let now = match modified(&transcript.files.rooted(path), transcript.messages[last.done_at].at) {
        OnDisk::Text(now) => now,
        OnDisk::Missing => return last.doubt.is_none().then_some(Drift::Missing),
        OnDisk::Unknown => return None,
    };
    let comparable = call(last).filter(|_| last.extent == Extent::Whole);
    match comparable.and_then(|call| shows_file(call, true, holder, &holder.text, &now)) {
        Some(is_same) => (!is_same).then_some(Drift::Differs),
        None => Some(Drift::Newer),
    }
}
