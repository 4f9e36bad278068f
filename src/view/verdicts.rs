//! The curator's verdicts on this branch, and whether its judge can be believed.

use ahash::AHashMap;

use super::Verdict;

/// Fewer verdicts than this say nothing about the judge.
const FEWEST: usize = 8;
/// A judge is known by its latest verdicts, so that it can lose trust and win it back.
const LATEST: usize = 20;

impl Verdict {
    /// None if the stored text is damaged.
    pub fn fingerprint(&self) -> Option<u64> {
        u64::from_str_radix(&self.unit, 16).ok()
    }
}

#[derive(Debug)]
pub struct Judged {
    pub verdict: Verdict,
    /// How many steps there were when it was given.
    pub step: usize,
    /// It was given while the judge rejected nearly everything, and never counts.
    pub void: bool,
}

#[derive(Debug, Default)]
pub struct Verdicts {
    pub all: Vec<Judged>,
    /// Whether the latest verdicts are void.
    pub distrusted: bool,
    by_unit: AHashMap<u64, usize>,
}

impl Verdicts {
    pub fn get(&self, unit: u64) -> Option<&Judged> {
        self.by_unit.get(&unit).map(|&index| &self.all[index])
    }

    pub(super) fn add(&mut self, batch: Vec<Verdict>, step: usize) {
        let first = self.all.len();
        for verdict in batch {
            if let Some(unit) = verdict.fingerprint() {
                self.by_unit.insert(unit, self.all.len());
                self.all.push(Judged { verdict, step, void: false });
            }
        }
        let mut spans = [self.all.len().saturating_sub(LATEST), first].into_iter();
        let suspect = spans.find(|&from| rejects_nearly_all(&self.all[from..]));
        self.distrusted = suspect.is_some();
        if let Some(from) = suspect {
            self.all[from..].iter_mut().for_each(|judged| judged.void = true);
        }
    }
}

fn rejects_nearly_all(verdicts: &[Judged]) -> bool {
    let rejected = verdicts.iter().filter(|judged| !judged.verdict.keep).count();
    verdicts.len() >= FEWEST && rejected * 10 > verdicts.len() * 9
}
