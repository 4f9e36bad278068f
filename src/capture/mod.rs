//! Not built yet.

use crate::{session::Session, view::Record};

#[derive(Default)]
pub struct Ctx {}

impl Ctx {
    pub fn omit_thinking(&self, _session: &Session) -> Option<Record> {
        None
    }
}
