//! Not built yet.

pub const FORMS: super::Forms = &[];
