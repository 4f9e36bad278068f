//! What follows the summary of a compaction.

use super::conversation::{Conversation, bash, edit, read, write};
use crate::{
    model::entry::{Entry, Kind},
    text::tokens,
};

const TITLE: &str = "## Some names";
const CART: &str = "export function roundHalfEven() {}\nexport function neverMentioned() {}\n";

/// Compacts all but one small step.
fn compact(conversation: &mut Conversation) -> &mut Conversation {
    let target = conversation.idle(1).entries.iter().rfind(|entry| entry.kind == Kind::Assistant).unwrap().id.clone();
    conversation.append(Entry { kind: Kind::Compaction, text: "So far: applyTax.".into(), target, ..Entry::default() })
}

/// The lines of names after the summary in the next request.
fn names(conversation: &mut Conversation) -> Vec<String> {
    let summary = conversation.request().remove(0).text;
    summary.lines().skip_while(|line| !line.starts_with(TITLE)).skip(1).map(str::to_owned).collect()
}

fn worked_on_cart() -> Conversation {
    let mut conversation = Conversation::new("");
    conversation
        .prompt("Go.")
        .call(read("cart.ts", CART))
        .call(write("tax.ts", "export const rateOfRegion = 1;\nexport const applyTax = 2;\n"))
        .call(bash("./check roundHalfEven rateOfRegion applyTax", "ok"));
    conversation
}

#[test]
fn names_that_came_up_again_are_listed_with_where_they_stand() {
    let listed = names(compact(&mut worked_on_cart()));
    assert_eq!(listed, ["r1 read cart.ts: roundHalfEven", "s2 write tax.ts: rateOfRegion"]);
}

#[test]
fn a_session_that_is_resumed_after_the_compaction_gets_the_same_names() {
    let live = names(compact(&mut worked_on_cart()));
    assert!(!live.is_empty());
    assert_eq!(names(compact(&mut worked_on_cart()).restart()), live);
}

#[test]
fn a_name_is_not_said_to_stand_in_a_file_that_an_edit_failed_to_change() {
    let mut conversation = worked_on_cart();
    conversation.call(edit("cart.ts", "absent", "const neverWritten = neverWritten;").failing());
    assert!(!names(compact(&mut conversation)).concat().contains("neverWritten"));
}

#[test]
fn no_name_comes_from_a_string_from_credentials_or_from_what_another_extension_hides() {
    let mut conversation = worked_on_cart();
    conversation
        .call(read("client.ts", "connect(\"inString9x\");\n"))
        .call(read(".env", "inCredentials9x\n"))
        .call(read("private.ts", "const inHidden9x = 1;\n"));
    conversation.altered.push(conversation.entries.last().unwrap().id.clone());
    conversation.call(bash("./check", "inString9x inCredentials9x inHidden9x"));
    let listed = names(compact(&mut conversation)).concat();
    assert!(listed.contains("roundHalfEven") && !listed.contains("9x"), "{listed}");
}

#[test]
fn a_small_limit_leaves_room_only_for_the_names_that_came_up_most() {
    let listed = |limit| {
        let mut conversation = Conversation::new("");
        let source: String = (0..150).map(|number| format!("export const limitOfPlan{number} = 1;\n")).collect();
        conversation.limit(limit).prompt("Go.").call(read("a.ts", &source)).call(read("b.ts", &source));
        names(compact(conversation.call(bash("./show limitOfPlan140", "ok")))).concat()
    };
    let (all, some) = (listed(None), listed(Some(10_000)));
    assert_eq!(all.matches("limitOfPlan").count(), 150);
    assert!(some.contains("limitOfPlan140") && tokens::estimate(&some) <= 200, "{some}");
}

#[test]
fn compacted_text_is_let_go_once_the_model_has_replied() {
    let mut conversation = worked_on_cart();
    let holds_it =
        |conversation: &Conversation| conversation.session().transcript.messages.iter().any(|one| one.text == CART);
    assert!(holds_it(compact(&mut conversation)));
    assert!(!holds_it(conversation.idle(1)));
}
