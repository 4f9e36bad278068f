//! The addon of pi-context-native.
//!
//! `pcn_core` makes every decision. `app` gives it what it does not have: the user's settings, a database, the
//! dashboard and the slash commands. `binding` shows the result to JavaScript. See `docs/architecture.md`.

mod app;
pub mod binding;
