//! Everything that touches the disk, a thread or the network.

pub mod capture;
mod check;
pub mod commands;
pub mod curator;
pub mod dashboard;
pub mod disk;
pub mod engine;
mod error;
pub mod settings;
mod store;
pub mod toggles;
