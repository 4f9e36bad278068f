//! What one side of a replay spent.

use std::collections::BTreeMap;

/// What one side spent on one model.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tally {
    pub dollars: f64,
    /// Prompt tokens, summaries included.
    pub sent: u64,
    pub steps: u32,
    pub compactions: u32,
    /// Steps that first had to fetch something again, or to load a tool.
    pub fetches: u32,
}

impl std::ops::Add for Tally {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            dollars: self.dollars + other.dollars,
            sent: self.sent + other.sent,
            steps: self.steps + other.steps,
            compactions: self.compactions + other.compactions,
            fetches: self.fetches + other.fetches,
        }
    }
}

#[derive(Debug, Default)]
pub struct Outcome {
    /// What each step cost, with all that was spent since the one before.
    pub steps: Vec<(String, Tally)>,
    pub sweeps: usize,
    /// It began with tools on the shelf.
    pub has_shelf: bool,
}

impl Outcome {
    /// The steps from `first` on.
    pub fn by_model(&self, first: usize) -> BTreeMap<&str, Tally> {
        let mut models: BTreeMap<&str, Tally> = BTreeMap::new();
        for (model, tally) in self.steps.iter().skip(first) {
            let total = models.entry(model).or_default();
            *total = *total + *tally;
        }
        models
    }
}
