//! A command's answer.

use serde::Serialize;
use ts_rs::TS;

use crate::model::view::Record;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum Level {
    #[default]
    Info,
    Warning,
    Error,
}

#[derive(Debug, Default, Serialize, TS)]
pub struct Reply {
    pub text: String,
    pub level: Level,
    /// What the command decided. The extension stores it in Pi's session before it shows the text.
    pub record: Option<Record>,
}

impl Reply {
    pub fn info(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub fn warning(text: impl Into<String>) -> Self {
        Self { level: Level::Warning, ..Self::info(text) }
    }

    pub fn error(text: impl Into<String>) -> Self {
        Self { level: Level::Error, ..Self::info(text) }
    }

    pub fn storing(self, record: Option<Record>) -> Self {
        Self { record, ..self }
    }
}

impl<E: std::error::Error> From<Result<Reply, E>> for Reply {
    fn from(result: Result<Reply, E>) -> Self {
        result.unwrap_or_else(|error| Self::error(error.to_string()))
    }
}
