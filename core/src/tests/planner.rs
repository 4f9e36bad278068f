//! When a sweep is made, and what it is quoted at.

use super::{
    conversation::Conversation,
    provider::{MINUTE, claude, gpt},
};
use crate::{
    model::{catalogue::Model, view::Cause},
    policy::{
        planner::{Cache, Quote, quotes},
        rules::{Reach, Scope},
    },
};

fn working_on(model: Model) -> Conversation {
    let mut conversation = Conversation::new("");
    conversation.select(model).prompt("Go.");
    conversation
}

/// For each depth of sweep, the shallowest first.
fn quoted(conversation: &Conversation) -> Vec<Quote> {
    let scope = Scope::of(conversation.session(), conversation.pruner.settings(), Reach::Idle).unwrap();
    quotes(scope.session, &Cache::new(scope.session, conversation.now), &scope.propose()).collect()
}

#[test]
fn a_dearer_rewrite_makes_a_sweep_wait_longer() {
    let first_sweep = |model| {
        let mut conversation = working_on(model);
        (1..200).find(|_| !conversation.read_files(1, 2000).sweeps().is_empty()).unwrap()
    };
    assert!(first_sweep(gpt()) < first_sweep(claude()));
}

#[test]
fn a_small_result_early_in_a_large_warm_context_is_left_alone() {
    let mut conversation = working_on(claude());
    conversation.read_files(1, 600).answer(&super::conversation::sentences(50_000)).prompt("More.");
    assert!(!quoted(conversation.idle(60)).is_empty());
    assert_eq!(conversation.sweeps(), []);
}

#[test]
fn an_expired_cache_makes_a_sweep_free() {
    let after = |minutes: f64| {
        let mut conversation = working_on(claude());
        conversation.read_files(12, 2000).now += minutes * MINUTE;
        let price = quoted(&conversation).last().unwrap().price;
        conversation.request();
        (price > 0.0, conversation.sweeps())
    };
    assert_eq!(after(4.0), (true, vec![]));
    assert_eq!(after(6.0), (false, vec![Cause::ColdCache]));
}

#[test]
fn a_quote_is_what_the_provider_then_charges() {
    for model in [claude(), gpt()] {
        let [mut swept, mut left] = [0; 2].map(|_| working_on(model.clone()));
        let quote = *quoted(swept.read_files(12, 2000)).last().unwrap();
        swept.sweep().idle(2);
        left.read_files(12, 2000).disable().idle(2);
        let extra = |call: usize| swept.provider.calls[call].cost - left.provider.calls[call].cost;
        assert!((extra(12) / (quote.price - quote.saving) - 1.0).abs() < 0.15, "{} for {quote:?}", extra(12));
        assert!((-extra(13) / quote.saving - 1.0).abs() < 0.15, "{} for {quote:?}", extra(13));
    }
}

#[test]
fn a_shallow_sweep_is_cheaper_only_on_a_prefix_cache() {
    let shallow_is_cheaper = |model| {
        let quotes = quoted(working_on(model).read_files(12, 2000));
        quotes[0].price < quotes[quotes.len() - 1].price
    };
    assert!(shallow_is_cheaper(gpt()) && !shallow_is_cheaper(claude()));
}

#[test]
fn a_resumed_session_is_offered_what_a_live_one_is() {
    let mut conversation = Conversation::new("backgroundIndexing: {enabled: false}");
    conversation.prompt("Go.");
    for number in 0..20 {
        conversation.call(super::conversation::write(&format!("{number}.txt"), &super::conversation::sentences(2000)));
    }
    conversation.idle(30).pruner.configure(|settings| settings.config.background_indexing.enabled = true);
    let live = quoted(&conversation).len();
    assert_eq!((live, quoted(conversation.restart()).len()), (20, 20));
}

#[test]
fn a_sweep_risks_only_a_small_share_of_the_bill_so_far() {
    let [mut swept, mut left] = [0; 2].map(|_| working_on(claude()));
    left.disable();
    let mut worst: f64 = 0.0;
    for conversation in [&mut swept, &mut left] {
        conversation.read_files(2, 9000).answer(&super::conversation::sentences(12_000)).prompt("More.");
    }
    for _ in 0..300 {
        let [ours, bare] = [&mut swept, &mut left].map(|one| one.read_files(1, 40).provider.dollars());
        worst = worst.max(ours / bare);
    }
    assert!(!swept.sweeps().is_empty() && worst < 1.09, "{worst} after {:?}", swept.sweeps());
}
