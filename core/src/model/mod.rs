//! What follows from the entries of one branch of a Pi session. Nothing here decides anything.

pub mod bare_pi;
pub mod catalogue;
pub mod entry;
pub mod inventory;
pub mod json;
pub mod route;
pub mod session;
pub mod transcript;
pub mod view;
