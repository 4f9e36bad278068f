//! What stored sessions cost with bare Pi, and what they would have cost with this package.

mod findings;
mod screening;

use std::collections::BTreeMap;

pub use findings::{Findings, Row, Table};
pub use screening::screen;

use super::replay::{Outcome, Recording, Script, Tally, play};
use crate::{
    model::{catalogue::Catalogue, entry::Kind, inventory::Habits},
    policy::{Pruning, Settings},
    text::one_line,
};

/// How many of the sessions that gain most and least are named, and how many skipped files for each reason.
const NAMED: usize = 3;

/// The same steps with bare Pi and with pruning.
#[derive(Clone, Debug, Default)]
pub struct Comparison {
    pub name: String,
    pub bare: Tally,
    pub pruned: Tally,
}

impl Comparison {
    fn add(&mut self, other: &Self) {
        (self.bare, self.pruned) = (self.bare + other.bare, self.pruned + other.pruned);
    }

    pub fn has_prices(&self) -> bool {
        self.bare.dollars > 0.0
    }

    /// The share that is saved, of the money or else of the tokens. Negative if pruning costs more.
    pub fn saved(&self) -> f64 {
        if self.has_prices() {
            1.0 - self.pruned.dollars / self.bare.dollars
        } else {
            1.0 - self.pruned.sent as f64 / self.bare.sent.max(1) as f64
        }
    }
}

/// Files that could not be replayed for one reason.
#[derive(Clone, Debug, Default)]
pub struct Skipped {
    pub count: usize,
    pub examples: Vec<String>,
}

/// Its size does not grow with the number of sessions.
#[derive(Clone, Debug, Default)]
pub struct Estimate {
    pub sessions: usize,
    /// How many of them were made with this package.
    pub were_pruned: usize,
    /// How many would have begun with tools on the shelf, and how many do not say what tools they had.
    pub had_shelf: usize,
    pub lack_tools: usize,
    /// Dollars that the providers reported for them.
    pub recorded: f64,
    pub total: Comparison,
    pub models: BTreeMap<String, Comparison>,
    /// The totals with `minRangeTurns` doubled, as it is, and halved.
    pub choices: Vec<Comparison>,
    /// The sessions that gain most, the best first, and those that gain least, the worst first.
    pub best: Vec<Comparison>,
    pub worst: Vec<Comparison>,
    pub skipped: BTreeMap<String, Skipped>,
    pub damaged_lines: usize,
}

impl Estimate {
    pub fn skipping(file: &str, reason: &str) -> Self {
        let skipped = Skipped { count: 1, examples: vec![one_line(file, 80)] };
        Self { skipped: BTreeMap::from([(reason.to_owned(), skipped)]), ..Self::default() }
    }

    /// Replays one session file, with the habits that the user had by then. None if `stopped` says so meanwhile.
    pub fn of(
        file: &str,
        (recording, habits): (Recording, Habits),
        settings: &Settings,
        catalogue: Catalogue,
        stopped: &dyn Fn() -> bool,
    ) -> Option<Self> {
        let (name, damaged_lines) = (title(&recording, file), recording.damaged_lines);
        let script = Script::new(recording, habits, catalogue, settings.host.compaction, None);
        if script.steps == script.inherited {
            return Some(Self::skipping(file, "no reply of its own from a model"));
        }
        let bare = Settings { pruning: Pruning::Off, host: settings.host.clone(), ..Settings::default() };
        let bare = play(&script, &bare, stopped)?;
        let mut estimate = Self {
            sessions: 1,
            were_pruned: script.was_pruned.into(),
            lack_tools: (!script.has_tools).into(),
            recorded: script.recorded.values().sum(),
            damaged_lines,
            ..Self::default()
        };
        let usual = settings.config.background_indexing.min_range_turns;
        for (turns, mood) in [(usual.saturating_mul(2), "more careful"), (usual, "as set"), (usual / 2, "bolder")] {
            let mut settings = Settings { pruning: Pruning::On, ..settings.clone() };
            settings.config.background_indexing.min_range_turns = turns;
            let pruned = play(&script, &settings, stopped)?;
            let models = compare(&script, &bare, &pruned);
            let mut total = Comparison { name: format!("{turns} ({mood})"), ..Comparison::default() };
            models.values().for_each(|model| total.add(model));
            if turns == usual {
                estimate.had_shelf = pruned.has_shelf.into();
                (estimate.models, estimate.total) = (models, Comparison { name: "All".into(), ..total.clone() });
            }
            estimate.choices.push(total);
        }
        estimate.best = vec![Comparison { name, ..estimate.total.clone() }];
        estimate.worst = estimate.best.clone();
        Some(estimate)
    }

    pub fn add(&mut self, other: Self) {
        self.sessions += other.sessions;
        self.were_pruned += other.were_pruned;
        self.had_shelf += other.had_shelf;
        self.lack_tools += other.lack_tools;
        self.recorded += other.recorded;
        self.damaged_lines += other.damaged_lines;
        if self.choices.is_empty() {
            (self.total, self.choices) = (other.total, other.choices);
        } else {
            self.total.add(&other.total);
            self.choices.iter_mut().zip(&other.choices).for_each(|(own, other)| own.add(other));
        }
        for (name, model) in other.models {
            self.models.entry(name.clone()).or_insert_with(|| Comparison { name, ..Comparison::default() }).add(&model);
        }
        for (reason, Skipped { count, examples }) in other.skipped {
            let own = self.skipped.entry(reason).or_default();
            own.count += count;
            own.examples.extend(examples);
            own.examples.sort();
            own.examples.truncate(NAMED);
        }
        let order = |a: &Comparison, b: &Comparison| b.saved().total_cmp(&a.saved()).then(a.name.cmp(&b.name));
        self.best.extend(other.best);
        self.best.sort_by(order);
        self.best.truncate(NAMED);
        self.worst.extend(other.worst);
        self.worst.sort_by(|a, b| order(b, a));
        self.worst.truncate(NAMED);
    }
}

/// The day that a session began, and its name or else its first prompt.
fn title(recording: &Recording, file: &str) -> String {
    let first = recording.entries.iter().find(|entry| entry.kind == Kind::User);
    let name = [recording.name.as_str(), first.map_or("", |entry| entry.text.trim()), file];
    let began = first.filter(|entry| (1.0..1e14).contains(&entry.at)).map(|entry| {
        let time = std::time::UNIX_EPOCH + std::time::Duration::from_millis(entry.at as u64);
        humantime::format_rfc3339_seconds(time).to_string()[..10].to_owned() + " "
    });
    began.unwrap_or_default() + &one_line(name.iter().find(|name| !name.is_empty()).unwrap_or(&""), 36)
}

/// Both sides by model. What bare Pi really paid is known, so the replay gives only the ratio to that.
fn compare(script: &Script, bare: &Outcome, pruned: &Outcome) -> BTreeMap<String, Comparison> {
    let pruned = pruned.by_model(script.inherited);
    let compare = |(model, mut bare): (&str, Tally)| {
        let mut pruned = pruned[model];
        let paid = script.recorded.get(model).filter(|&&paid| paid > 0.0 && bare.dollars > 0.0 && !script.was_pruned);
        if let Some(&paid) = paid {
            (pruned.dollars, bare.dollars) = (pruned.dollars * paid / bare.dollars, paid);
        }
        let name = one_line(if model.is_empty() { "unknown" } else { model }, 40);
        (name.clone(), Comparison { name, bare, pruned })
    };
    bare.by_model(script.inherited).into_iter().map(compare).collect()
}
