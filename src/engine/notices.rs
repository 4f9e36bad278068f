//! What the user must be told without having asked. Each thing is said once.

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

    pub fn take(&mut self) -> Vec<String> {
        std::mem::take(&mut self.waiting)
    }
}
