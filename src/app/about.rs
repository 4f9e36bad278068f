//! What tells one Pi session from another, on the page and in the history.

use serde::Deserialize;
use ts_rs::TS;

#[derive(Clone, Debug, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[ts(optional_fields)]
pub struct About {
    /// The name that was given with Pi's `/name`.
    pub name: Option<String>,
    /// Pi's file for the session. None if it is not saved.
    pub file: Option<String>,
    pub is_fork: bool,
    /// It has no user interface, like a subagent or `pi -p`.
    pub is_headless: bool,
}

impl About {
    /// None for an ordinary session.
    pub fn role(&self) -> Option<&'static str> {
        self.is_headless.then_some("subagent or script").or(self.is_fork.then_some("fork"))
    }
}
