//! What the user must be told without having asked. A lasting problem is said once.

use ahash::AHashSet;

#[derive(Debug, Default)]
pub struct Notices {
    waiting: Vec<String>,
    said: AHashSet<String>,
}

impl Notices {
    /// For a lasting problem, which is said only once.
    pub fn warn(&mut self, text: String) {
        if self.said.insert(text.clone()) {
            self.waiting.push(text);
        }
    }

    /// For an event, which is news each time that it happens.
    pub fn tell(&mut self, text: String) {
        self.waiting.push(text);
    }

    /// Keeps `warn` from repeating what a command's answer has just said.
    pub fn mute(&mut self, text: String) {
        self.said.insert(text);
    }

    pub fn take(&mut self) -> Vec<String> {
        std::mem::take(&mut self.waiting)
    }
}
