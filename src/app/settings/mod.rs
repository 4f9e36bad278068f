//! The user's settings on disk.

mod config_files;
pub mod consent;
mod limit_file;
mod place;

pub use config_files::ConfigFiles;
pub use limit_file::LimitFile;
pub use place::{Marker, Place};
