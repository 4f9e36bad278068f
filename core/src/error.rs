//! Why something that the user asked for was not done.

/// A sentence for the user that names the value at fault.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Refusal(pub String);

pub type Result<T> = std::result::Result<T, Refusal>;
