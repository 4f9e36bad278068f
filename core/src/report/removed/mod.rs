//! Everything that is out of the view on this branch, whoever took it out.

mod item;
mod listing;
mod pinning;
mod restoring;
mod shelf;

pub use item::{Fate, Item, Tally, items};
pub(super) use listing::ago;
pub use listing::{Contents, ListedItem, Listing, Reader, Selection, contents, listing, shelf_rows};
pub use pinning::{pin, pins, unpin};
pub use restoring::{restore, restore_all, switch_off, undo};
pub use shelf::{unshelve, with_shelf};

use super::{Detail, label, typing};
use crate::{
    error::{Refusal, Result},
    model::{
        session::Session,
        transcript::Ref,
        view::{Pin, Pinned},
    },
    text::one_line,
};

/// Far above any real path, and small enough for any glob to compile at once.
const LONGEST_PATTERN: usize = 1024;

/// One thing that the user named after a command.
enum Target {
    /// With its message.
    Ref(Ref, usize),
    /// A path or a glob, as a pin holds it.
    Files(String),
}

impl Target {
    /// Reads refs, paths and globs, separated by spaces. Refs may have commas between them too.
    fn all(session: &Session, typed: &str) -> Result<Vec<Self>> {
        let files = &session.transcript.files;
        let whole = files.normalise(typed);
        // The path of a known file needs no quotes, even if it has spaces.
        let is_one_path = files.all.iter().any(|file| file.path == whole);
        let mut targets = Vec::new();
        for word in if is_one_path { vec![typed.trim()] } else { typing::words(typed) } {
            let parts: Vec<&str> = word.split(',').filter(|part| !part.is_empty()).collect();
            for part in if parts.iter().all(|part| is_ref(part)) { parts } else { vec![word] } {
                targets.push(Self::one(session, part)?);
            }
        }
        if targets.is_empty() { Err(Refusal("Name a ref, such as r12, or a path.".into())) } else { Ok(targets) }
    }

    fn one(session: &Session, typed: &str) -> Result<Self> {
        if is_ref(typed) {
            return find(session, typed).map(|(reference, index)| Self::Ref(reference, index));
        }
        if typed.len() > LONGEST_PATTERN {
            return Err(Refusal(format!("A path or glob may have at most {LONGEST_PATTERN} bytes.")));
        }
        let [pattern, project] = [typed, "."].map(|path| session.transcript.files.normalise(path));
        Ok(Self::Files(if pattern == project { "**".into() } else { pattern }))
    }

    fn pin(&self, session: &Session) -> Pin {
        match self {
            Self::Ref(_, index) => Pin::Message(session.transcript.messages[*index].id.clone()),
            Self::Files(pattern) => Pin::Files(pattern.clone()),
        }
    }

    /// The removed messages that it names, oldest first, each with its ref. It is an error if there are none.
    fn removed(&self, session: &Session) -> Result<Vec<(Ref, usize)>> {
        let Session { transcript, view, .. } = session;
        let pattern = match *self {
            Self::Ref(reference, index) if item::is_out(session, reference, index) => {
                return Ok(vec![(reference, index)]);
            }
            Self::Ref(reference, _) => {
                return Err(Refusal(format!("{reference} is not removed: the model is sent it as it was.")));
            }
            Self::Files(ref pattern) => pattern,
        };
        let pinned = Pinned::new(self.pin(session));
        let touching: Vec<usize> = (0..view.shapes.len()).filter(|&index| pinned.covers(transcript, index)).collect();
        let with_ref = touching.iter().filter_map(|&index| Some((transcript.messages[index].reference?, index)));
        let removed: Vec<_> = with_ref.filter(|&(reference, index)| item::is_out(session, reference, index)).collect();
        let name = one_line(pattern, 200);
        match (touching.len(), removed.len()) {
            (0, _) => Err(Refusal(format!("No ref or file matches \"{name}\".{}", similar_file(session, pattern)))),
            (_, 0) => Err(Refusal(format!("Nothing of {name} is removed."))),
            _ => Ok(removed),
        }
    }
}

/// `r12` and `12` are refs, and `./r12` is a file.
fn is_ref(typed: &str) -> bool {
    typed.chars().all(char::is_alphanumeric) && typed.parse::<Ref>().is_ok()
}

/// The ref that the user typed, and its message.
fn find(session: &Session, typed: &str) -> Result<(Ref, usize)> {
    session.transcript.look_up(typed).ok_or_else(|| {
        Refusal(format!("There is no ref \"{}\" on this branch. /removed lists them.", one_line(typed, 40)))
    })
}

/// Suggests a file of this conversation whose path is spelt nearly like `pattern`.
fn similar_file(session: &Session, pattern: &str) -> String {
    let paths = session.transcript.files.all.iter().map(|file| file.path.as_str());
    typing::did_you_mean(typing::closest(pattern, paths).filter(|path| *path != pattern))
}

/// `r12 (read src/a.ts)`.
fn name(session: &Session, reference: Ref, index: usize) -> String {
    format!("{reference} ({})", label::of_ref(session, reference, index, Detail::Private))
}
