//! `/ctx save`: writing each request to `ctx/`.

mod folder;
mod git;

pub use folder::{Folder, MOST_BYTES};
