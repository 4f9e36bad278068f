//! Everything that a decision depends on, apart from the session and the time.

use super::config::Config;
use crate::model::{bare_pi::PiCompaction, catalogue::Model, session::Session, transcript::RECALL_TOOL};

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
    /// Whether the model has the recall tool. In a session from before the install, the next request will declare it.
    pub fn can_recall(&self, session: &Session) -> bool {
        session.transcript.has_tool(RECALL_TOOL) || (self.host.offers_recall && session.redeclared_at.is_none())
    }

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
    /// With `percent`, it follows the window of the model that answers.
    pub tokens: Option<u32>,
    pub percent: Option<f64>,
    pub continue_prompt: Option<String>,
}

impl Limit {
    pub fn follow_window(&mut self, window: u32) {
        if let Some(percent) = self.percent {
            self.tokens = (window > 0).then(|| (f64::from(window) * percent / 100.0) as u32);
        }
    }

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
    /// Our recall tool is among the active tools. The session shows that only once a request has been made.
    pub offers_recall: bool,
}
