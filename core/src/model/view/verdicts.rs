//! The curator's verdicts on this branch, and whether its judge can be believed.

use ahash::AHashMap;

use super::Verdict;

/// Fewer verdicts than this say nothing about the judge.
const FEWEST: usize = 8;
/// A judge is known by its latest verdicts, so that it can lose trust and win it back.
const LATEST: usize = 20;

/// The reasons for a removal that a verdict may hold: the key, what the judge is told that it means, and how the
/// user is told.
pub const TO_REMOVE: &[(&str, &str, &str)] = &[
    ("duplicate", "The same information is elsewhere in the conversation.", "judged to repeat something else"),
    ("superseded", "A later step replaced it or made it out of date.", "judged to be out of date"),
    ("transient", "It was a passing status, progress output or noise.", "judged to be passing output"),
    ("intermediate", "It only led to a later result.", "judged to be a step towards a later result"),
    ("completed", "It belongs to work that is finished.", "judged to belong to finished work"),
    (UNCLEAR, "None of these fits.", NO_LONGER_NEEDED),
];
pub const UNCLEAR: &str = "unclear";
const NO_LONGER_NEEDED: &str = "judged to be no longer needed";

impl Verdict {
    /// The reason for a rejection, in plain words.
    pub fn explanation(&self) -> &'static str {
        TO_REMOVE.iter().find(|(key, ..)| *key == self.reason).map_or(NO_LONGER_NEEDED, |(.., words)| words)
    }

    /// None if the stored text is damaged.
    pub fn fingerprint(&self) -> Option<u64> {
        u64::from_str_radix(&self.unit, 16).ok()
    }
}

#[derive(Clone, Debug)]
pub struct Judged {
    pub verdict: Verdict,
    /// How many steps there were when it was given.
    pub step: usize,
    /// It was given while the judge rejected nearly everything, and never counts.
    pub void: bool,
}

#[derive(Clone, Debug, Default)]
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
