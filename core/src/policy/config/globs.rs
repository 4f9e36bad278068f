//! A list of patterns in the config, such as `mem_*` or `terraform plan*`.

use globset::{GlobBuilder, GlobSet};
use serde::{Deserialize, Deserializer, de::Error};

/// Case is ignored, and `*` stands for any text, slashes and spaces included.
#[derive(Clone, Debug)]
pub struct Globs {
    patterns: Vec<String>,
    set: GlobSet,
}

impl Globs {
    fn new(patterns: Vec<String>) -> Result<Self, globset::Error> {
        let globs = patterns.iter().map(|pattern| GlobBuilder::new(pattern.trim()).case_insensitive(true).build());
        Ok(Self { set: GlobSet::new(globs.collect::<Result<Vec<_>, _>>()?)?, patterns })
    }

    /// For defaults, which are known to be valid.
    pub fn of(patterns: &[&str]) -> Self {
        Self::new(patterns.iter().map(|pattern| (*pattern).to_owned()).collect()).expect("fixed patterns")
    }

    pub fn is_empty(&self) -> bool {
        self.patterns.is_empty()
    }

    pub fn matches(&self, text: &str) -> bool {
        self.set.is_match(text)
    }
}

impl PartialEq for Globs {
    fn eq(&self, other: &Self) -> bool {
        self.patterns == other.patterns
    }
}

impl<'de> Deserialize<'de> for Globs {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        Self::new(Vec::deserialize(input)?).map_err(D::Error::custom)
    }
}
