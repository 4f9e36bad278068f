//! The core of pi-context-native: what a Pi conversation sends to its model, and what that costs.
//!
//! It touches no disk, clock, thread or network. The caller hands in Pi's session entries and the time, and stores
//! the records that come back. Each layer uses only those above it:
//!
//! - [`text`] knows tokens, lines, outlines and shell words, and nothing of conversations.
//! - [`model`] builds a [`model::session::Session`] from the entries of one branch: the messages as they were, and
//!   the view of them that the model is sent.
//! - [`policy`] decides what leaves the view and when. [`policy::Pruner`] is the way in.
//! - [`report`] tells the user what was sent, removed and saved.

pub mod error;
pub mod model;
pub mod policy;
pub mod report;
#[cfg(test)]
mod tests;
pub mod text;
