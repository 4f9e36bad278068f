//! Pins: what the user wants to stay in the view.

use globset::{GlobBuilder, GlobMatcher};

use super::Pin;
use crate::model::transcript::Transcript;

/// A pin that is ready to be matched.
#[derive(Clone, Debug)]
pub struct Pinned {
    pub pin: Pin,
    /// None for a message, and for a path that is no valid glob.
    glob: Option<GlobMatcher>,
}

impl Pinned {
    pub fn new(pin: Pin) -> Self {
        let glob = match &pin {
            Pin::Files(pattern) => Self::glob(pattern).ok(),
            Pin::Message(_) => None,
        };
        Self { pin, glob }
    }

    pub fn glob(pattern: &str) -> Result<GlobMatcher, globset::Error> {
        let glob = GlobBuilder::new(pattern).literal_separator(true).case_insensitive(cfg!(windows)).build()?;
        Ok(glob.compile_matcher())
    }

    /// As in `.gitignore`, a folder stands for all that is in it, and a bare name matches at any depth.
    fn matches(&self, pattern: &str, path: &str) -> bool {
        // Real paths have brackets too: `app/[id]/page.tsx`.
        let fits = |part: &str| part == pattern || self.glob.as_ref().is_some_and(|glob| glob.is_match(part));
        if pattern.contains('/') {
            fits(path) || path.match_indices('/').any(|(end, _)| fits(&path[..end]))
        } else {
            path.split('/').any(fits)
        }
    }

    pub fn covers(&self, transcript: &Transcript, index: usize) -> bool {
        let message = &transcript.messages[index];
        let call = transcript.call_of(message);
        match &self.pin {
            Pin::Message(id) => {
                message.id == *id
                    || (call.is_some() && transcript.messages[transcript.steps[message.step].message].id == *id)
            }
            Pin::Files(pattern) => call
                .is_some_and(|call| call.files().any(|file| self.matches(pattern, &transcript.files.all[file].path))),
        }
    }

    /// The messages that it covers, of those that Pi still puts into requests.
    pub fn messages<'a>(&'a self, transcript: &'a Transcript) -> impl Iterator<Item = usize> + 'a {
        (transcript.live_from..transcript.messages.len()).filter(|&index| self.covers(transcript, index))
    }
}

#[derive(Clone, Debug, Default)]
pub struct Pins(Vec<Pinned>);

impl Pins {
    pub fn all(&self) -> &[Pinned] {
        &self.0
    }

    pub fn cover(&self, transcript: &Transcript, index: usize) -> bool {
        self.0.iter().any(|pinned| pinned.covers(transcript, index))
    }

    pub(super) fn add(&mut self, pinned: Pinned) {
        self.remove(&pinned.pin);
        self.0.push(pinned);
    }

    pub(super) fn remove(&mut self, pin: &Pin) {
        self.0.retain(|pinned| pinned.pin != *pin);
    }
}
