//! The engine of pi-context-native.
//!
//! A [`session::Session`] is built from the entries of Pi's current branch: the [`transcript`] holds the messages
//! and the [`view`] the decisions about them. Before each request, [`rules`] propose removals and the [`planner`]
//! says whether a sweep pays. [`recall`] gives removed content back. [`engine::Engine`] ties these to the user's
//! settings, and `binding` shows it to JavaScript. `docs/architecture.md` has the whole picture.

pub mod binding;
pub mod capture;
pub mod commands;
pub mod compaction;
pub mod config;
pub mod curator;
pub mod dashboard;
pub mod disk;
pub mod engine;
pub mod error;
pub mod ledger;
pub mod limit;
pub mod map;
pub mod planner;
pub mod recall;
pub mod removed;
pub mod route;
pub mod rules;
pub mod session;
pub mod store;
pub mod text;
pub mod transcript;
pub mod view;

#[cfg(test)]
mod tests;
