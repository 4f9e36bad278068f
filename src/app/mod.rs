//! Everything that touches the disk, a thread or the network.

pub mod about;
pub mod capture;
mod check;
mod clock;
pub mod commands;
pub mod curator;
pub mod dashboard;
pub mod disk;
pub mod engine;
mod error;
pub mod estimate;
pub mod settings;
pub mod store;
pub mod toggles;
