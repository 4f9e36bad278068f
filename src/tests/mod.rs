//! Tests of the engine as a whole, in plain Rust. `conversation` drives it as the extension does.

mod conversation;
mod requests;
mod rules;
