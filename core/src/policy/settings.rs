//! Everything that a decision depends on, apart from the session and the time.

use serde::Deserialize;
use ts_rs::TS;

use super::config::Config;
use crate::model::route::Model;

#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub config: Config,
    pub pruning: Pruning,
    pub limit: Limit,
    pub host: Host,
    /// With `/ctx think` on, how many finished replies keep their thinking.
    pub kept_thinking: Option<usize>,
}

impl Settings {
    /// Whether the package may act on its own: it is on, and knows what the user wants.
    pub fn is_active(&self) -> bool {
        self.pruning == Pruning::On
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Pruning {
    #[default]
    On,
    /// The user has switched it off for this project.
    Off,
    /// The config has an error.
    Paused,
}

/// What `/max-context` sets.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Limit {
    pub tokens: Option<u32>,
    pub continue_prompt: Option<String>,
}

impl Limit {
    /// What the model is told after a compaction in unfinished work.
    pub fn continue_prompt(&self) -> &str {
        self.continue_prompt.as_deref().unwrap_or("continue where you left off")
    }
}

/// What Pi is set to.
#[derive(Clone, Debug, Default)]
pub struct Host {
    /// The selected model.
    pub model: Model,
    pub compaction: PiCompaction,
}

/// Pi's settings for its own compaction, with the selected model's overrides applied.
#[derive(Clone, Copy, Debug, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct PiCompaction {
    pub enabled: bool,
    /// Pi compacts when less than this is left of the window.
    pub reserve_tokens: u32,
    pub keep_recent_tokens: u32,
}
