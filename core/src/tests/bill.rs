//! The ledger's estimate of bare Pi, held against the same conversation with pruning off.

use serde_json::json;

use super::{
    conversation::{Conversation, sentences, tool},
    provider::{MINUTE, claude, gpt},
};
use crate::{
    model::{catalogue::Model, transcript::RECALL_TOOL},
    report::ledger::{Bill, Ledger},
};

fn bill(conversation: &Conversation) -> Bill {
    let mut ledger = Ledger::default();
    ledger.advance(conversation.session(), conversation.pruner.settings().host.compaction);
    Bill::of(conversation.session(), &ledger)
}

/// The work with pruning on, and what it really costs with pruning off.
fn both(model: &Model, work: impl Fn(&mut Conversation)) -> (Conversation, f64) {
    let [mut pruned, mut bare] = [0; 2].map(|_| Conversation::new(""));
    work(pruned.select(model.clone()).prompt("Go."));
    work(bare.select(model.clone()).uninstall().prompt("Go."));
    (pruned, bare.provider.dollars())
}

#[test]
fn bare_pi_is_estimated_within_two_percent_and_the_parts_add_up() {
    for model in [claude(), gpt()] {
        let (pruned, bare) = both(&model, |conversation| {
            conversation.read_files(60, 2000).now += 90.0 * MINUTE;
            conversation.read_files(30, 2000);
        });
        let bill = bill(&pruned);
        assert!((bill.cost - pruned.provider.dollars()).abs() < 1e-9 && bill.saved() > 0.0);
        assert!((bill.bare / bare - 1.0).abs() < 0.02, "{} for {bare}", bill.bare);
        assert!((bill.parts.iter().map(|part| part.dollars).sum::<f64>() - bill.saved()).abs() < 1e-6);
    }
}

#[test]
fn a_sweep_that_never_earns_its_rewrite_back_is_a_loss() {
    let (pruned, bare) = both(&claude(), |conversation| _ = conversation.read_files(12, 2000).sweep().idle(1));
    let real = bare - pruned.provider.dollars();
    assert!(real < 0.0 && (bill(&pruned).saved() / real - 1.0).abs() < 0.05);
}

#[test]
fn a_step_that_only_recalls_is_charged_to_us_in_full() {
    let (mut pruned, _) = both(&gpt(), |conversation| _ = conversation.read_files(12, 2000).sweep().idle(1));
    let before = bill(&pruned);
    let after = bill(pruned.call(tool(RECALL_TOOL, json!({ "ref": "r1" }), &sentences(2000))));
    assert!(after.cost > before.cost && (after.bare - before.bare).abs() < 1e-9);
}

#[test]
fn a_restore_does_not_move_money_that_was_already_saved() {
    let mut conversation = Conversation::new("");
    conversation.select(super::provider::gpt()).prompt("Go.").read_files(10, 2000).idle(10).sweep().idle(20);
    let parts = |conversation: &Conversation| {
        let mut ledger = Ledger::default();
        ledger.advance(conversation.session(), conversation.pruner.settings().host.compaction);
        Bill::of(conversation.session(), &ledger).parts.iter().map(|part| (part.name, part.dollars)).collect::<Vec<_>>()
    };
    let before = parts(&conversation);
    conversation.now += 1000.0;
    let restore = conversation
        .session()
        .record(crate::model::view::Cause::Command, vec![crate::model::view::Decision::RestoreAll]);
    assert!(before[0].1 > 0.0);
    assert_eq!(parts(conversation.store(restore)), before);
}
