//! Not built yet.

use crate::{commands::Check, engine::Engine};

#[derive(Default)]
pub struct Curator {}

pub fn checks(_engine: &Engine) -> Vec<Check> {
    Vec::new()
}
