//! What the user must be told without having asked. A lasting problem is said once.

use ahash::AHashSet;
use serde::Serialize;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Level {
    #[default]
    Info,
    Warning,
    Error,
}

#[derive(Debug, Default)]
pub struct Notices {
    waiting: Vec<String>,
    said: AHashSet<String>,
}

impl Notices {
    pub fn warn(&mut self, text: String) {
        if self.said.insert(text.clone()) {
            self.waiting.push(text);
        }
    }

    /// For an event, which is news each time that it happens.
    pub fn tell(&mut self, text: String) {
        self.waiting.push(text);
    }

    /// A command's answer has said this.
    pub fn mute(&mut self, text: String) {
        self.said.insert(text);
    }

    pub fn take(&mut self) -> Vec<String> {
        std::mem::take(&mut self.waiting)
    }
}
