//! Tries the policy on the sessions that `npm run referee -- --sessions DIR` has saved, in seconds.
//!
//! `cargo run --release -p pcn-core --example trial -- DIR [PROFILE[:WINDOW]]...`
#![allow(clippy::print_stdout, reason = "printing is this program's job")]

use std::{collections::BTreeMap, fs};

use pcn_core::{
    model::{bare_pi::PiCompaction, catalogue::Model, inventory::Habits},
    policy::{Host, Pruning, Settings},
    report::replay::{Outcome, Recording, Script, Tally, play},
};
use serde_json::Value;

/// One episode of the referee's, played on both sides.
struct Episode {
    name: String,
    bare: Tally,
    pruned: Tally,
    sweeps: usize,
}

fn replay(folder: &str, about: &Value, window: Option<u32>) -> Episode {
    let text = fs::read_to_string(format!("{folder}/{}", about["file"].as_str().unwrap())).unwrap();
    let model = Model::read(&&about["model"], false);
    let compaction = PiCompaction { enabled: window.is_some(), reserve_tokens: 16_384, keep_recent_tokens: 20_000 };
    let window = window.or(about["window"].as_u64().map(|tokens| tokens as u32));
    let script = Script::new(Recording::read(&text), Habits::default(), &|_| Some(model.clone()), compaction, window);
    let side = |pruning| {
        let settings = Settings { pruning, host: Host { compaction, ..Host::default() }, ..Settings::default() };
        play(&script, &settings, &|| false).unwrap()
    };
    // Steps that a compaction kept were paid for in the episode before.
    let billed = |outcome: &Outcome| {
        outcome.steps[about["kept"].as_u64().unwrap() as usize..]
            .iter()
            .fold(Tally::default(), |sum, step| sum + step.1)
    };
    let (bare, pruned) = (side(Pruning::Off), side(Pruning::On));
    Episode {
        name: about["name"].as_str().unwrap().into(),
        bare: billed(&bare),
        pruned: billed(&pruned),
        sweeps: pruned.sweeps,
    }
}

fn totals<'a>(episodes: impl Iterator<Item = &'a Episode>) -> (Tally, Tally) {
    episodes.fold(Default::default(), |(bare, pruned), episode| (bare + episode.bare, pruned + episode.pruned))
}

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let index: Vec<Value> =
        serde_json::from_str(&fs::read_to_string(format!("{}/index.json", arguments[0])).unwrap()).unwrap();
    for trial in &arguments[1..] {
        let (profile, window) =
            trial.split_once(':').map_or((trial.as_str(), None), |(name, window)| (name, window.parse().ok()));
        let episodes: Vec<Episode> = index
            .iter()
            .filter(|about| about["profile"] == profile)
            .map(|about| replay(&arguments[0], about, window))
            .collect();
        let mut bills: Vec<f64> =
            episodes.iter().map(|episode| episode.pruned.dollars / episode.bare.dollars).collect();
        if std::env::var_os("EPISODES").is_some() {
            for (Episode { name, bare, pruned, sweeps }, bill) in episodes.iter().zip(&bills) {
                println!(
                    "{trial} {name} bill {bill:.3} bare ${:.2} steps {} starved {} sweeps {sweeps} compactions {}/{}",
                    bare.dollars, bare.steps, pruned.fetches, pruned.compactions, bare.compactions
                );
            }
        }
        bills.sort_by(f64::total_cmp);
        let mut authors: BTreeMap<&str, Vec<&Episode>> = BTreeMap::new();
        episodes.iter().for_each(|episode| {
            authors.entry(episode.name.rsplit_once('-').map_or("", |(author, _)| author)).or_default().push(episode)
        });
        let by_author =
            authors.values().map(|own| totals(own.iter().copied())).map(|(bare, pruned)| pruned.dollars / bare.dollars);
        let ((bare, pruned), per_hundred) =
            (totals(episodes.iter()), |tally: Tally| 100.0 * f64::from(tally.fetches) / f64::from(tally.steps));
        println!(
            "{trial:14} bill {:.3} median {:.3} worst {:.3} authors {:.3} starved {:.2}/{:.2} compactions {}/{} sweeps {}",
            pruned.dollars / bare.dollars,
            bills[bills.len() / 2],
            bills[bills.len() - 1],
            by_author.sum::<f64>() / authors.len() as f64,
            per_hundred(pruned),
            per_hundred(bare),
            pruned.compactions,
            bare.compactions,
            episodes.iter().map(|episode| episode.sweeps).sum::<usize>(),
        );
    }
}
