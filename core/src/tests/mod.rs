//! Tests of the core as a whole. `conversation` drives it as the extension does, and `provider` bills the requests.

mod bill;
mod conversation;
mod fuzz;
mod holds;
mod limit;
mod logs;
mod outlines;
mod output;
mod planner;
mod properties;
mod protections;
mod provider;
mod quotations;
mod recall;
mod replay;
mod requests;
mod rules;
mod script;
mod summaries;

use std::time::{Duration, Instant};

use proptest::{
    strategy::Strategy,
    test_runner::{Config, RngSeed, TestRunner},
};

/// How long each search goes on, with fresh seeds, when `PCN_FUZZ_SECONDS` is set.
fn long_run() -> Option<Duration> {
    let seconds = std::env::var("PCN_FUZZ_SECONDS").ok()?;
    Some(Duration::from_secs(seconds.parse().expect("PCN_FUZZ_SECONDS is a whole number")))
}

/// Looks for an input on which `check` panics, and reports the smallest. Outside a long run the inputs are fixed.
fn search<S: Strategy>(cases: u32, inputs: S, check: impl Fn(S::Value)) {
    let (start, rng_seed) = (Instant::now(), long_run().map_or(RngSeed::Fixed(1), |_| RngSeed::Random));
    // One input at a time, so that a long run ends on time.
    let cases = long_run().map_or(cases, |_| 1);
    loop {
        let config = Config { cases, rng_seed, failure_persistence: None, max_shrink_iters: 2000, ..Config::default() };
        let outcome = TestRunner::new(config).run(&inputs, |input| {
            check(input);
            Ok(())
        });
        outcome.unwrap_or_else(|failure| panic!("{failure}"));
        if start.elapsed() >= long_run().unwrap_or_default() {
            return;
        }
    }
}
