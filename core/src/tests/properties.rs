//! What must hold for every request of any conversation.

use std::collections::{HashMap, HashSet};

use proptest::sample::select;

use super::{
    conversation::{Conversation, Sent},
    script::{CONFIGS, Event, MODELS, events, play},
    search,
};
use crate::{
    model::{
        entry::{Entry, Kind},
        transcript::{Ref, text_of},
        view::{Cause, Decision, NOTE_HEAD, Record, Shown, Sum},
    },
    policy::{recall::Query, rules::RECENT_STEPS},
    text::tokens,
};

/// A request that was sent, and the branch at the time.
struct Past {
    request: Vec<Sent>,
    entries: usize,
    model: String,
}

#[derive(Default)]
struct Watcher {
    last: Option<Past>,
    /// For each reply with bound thinking, the request that it answered, without thinking.
    signed: HashMap<String, Vec<Sent>>,
}

fn records(entries: &[Entry]) -> impl Iterator<Item = Record> {
    let stored = entries.iter().filter(|entry| entry.kind == Kind::Record);
    stored.filter_map(|entry| serde_json::from_value(entry.data.clone()).ok())
}

fn without_thinking(request: &[Sent]) -> Vec<Sent> {
    request.iter().map(|message| Sent { thinking: None, ..message.clone() }).collect()
}

fn is_note(message: &Sent) -> bool {
    message.text.starts_with(NOTE_HEAD)
}

/// The steps that have lines in a log or a note, each once, in order.
fn logged_steps(request: &[Sent]) -> Vec<String> {
    let notes = request.iter().filter_map(|message| message.log.as_ref().or(is_note(message).then_some(&message.text)));
    let ours = notes.flat_map(|text| text.lines()).filter(|line| line.starts_with('s'));
    let mut refs: Vec<String> = ours.map(|line| line.split(' ').next().unwrap().to_owned()).collect();
    refs.dedup();
    refs
}

/// A step is sent with its calls as they were and all its results, or has its lines in a log with none of them.
fn steps_stay_whole(conversation: &Conversation, request: &[Sent]) {
    let sent: HashMap<&str, &Sent> = request.iter().map(|message| (message.id.as_str(), message)).collect();
    let mut logged = logged_steps(request).into_iter();
    let (session, mut folded) = (conversation.session(), false);
    assert!(session.route.accepts_notes() || !request.iter().any(is_note));
    let is_hidden =
        |entry: &&Entry| session.view.is_hidden(&session.transcript, session.transcript.index_of(&entry.id).unwrap());
    for entry in conversation.projection().into_iter().filter(|entry| !is_hidden(entry)) {
        let message = sent.get(entry.id.as_str()).filter(|message| !is_note(message));
        match (entry.kind, message) {
            (Kind::Assistant, Some(message)) => {
                folded = false;
                assert_eq!(message.text, entry.text);
                assert!(message.calls.iter().map(|call| &call.2).eq(entry.calls.iter().map(|call| &call.arguments)));
            }
            (Kind::Assistant, None) => {
                folded = true;
                assert!(!entry.calls.is_empty());
                let reference = session.transcript.messages[session.transcript.index_of(&entry.id).unwrap()].reference;
                assert_eq!(logged.next(), reference.map(|reference| reference.to_string()), "a fold leaves its lines");
            }
            (Kind::Result, _) => assert_eq!(message.is_none(), folded, "{} goes with its call", entry.id),
            (Kind::Compaction, _) => assert!(message.unwrap().text.starts_with(&entry.text)),
            _ => assert_eq!(message.map(|message| &message.text), Some(&entry.text), "the user's words survive"),
        }
    }
    assert_eq!(logged.next(), None);
}

fn removals_are_smaller_and_allowed(conversation: &Conversation, request: &[Sent]) {
    let transcript = &conversation.session().transcript;
    for sent in request.iter().filter(|message| message.kind == Kind::Result) {
        let original = &transcript.messages[transcript.index_of(&sent.id).unwrap()];
        if sent.text == original.text {
            continue;
        }
        let size = tokens::estimate(&sent.text) + tokens::FRAME + sent.images * tokens::IMAGE;
        assert!(size <= original.tokens, "{} replaces {} tokens", sent.text, original.tokens);
        assert!(!sent.text.trim().is_empty() && !conversation.altered.contains(&sent.id));
        let marked = sent.text.contains(&format!("[pcn {}", original.reference.unwrap()));
        assert!(marked || original.text.contains(['\x1b', '\r']), "{} has no marker", sent.text);
    }
}

fn sizes_are_true(conversation: &Conversation, request: &[Sent]) {
    let session = conversation.session();
    let all = 0..session.transcript.messages.len();
    let sums = all.clone().map(|index| session.view.sum_of(&session.transcript, &session.route, index));
    assert_eq!(session.view.sum_before(all.end), sums.fold(Sum::default(), |sum, one| sum + one));

    let counted = all.filter(|&index| !matches!(session.shown(index), Shown::Absent)).count();
    assert_eq!(
        counted,
        request.iter().filter(|message| !message.text.starts_with("[pcn record")).count() + logged_steps(request).len()
    );
}

/// Pages through a ref as a model would.
pub fn recall_whole(conversation: &Conversation, reference: Ref) -> String {
    let (mut whole, mut offset) = (String::new(), None);
    loop {
        let page = conversation.recall(&Query { reference: Some(reference.to_string()), offset, ..Query::default() });
        let (head, body) = page.split_once(":\n").unwrap_or_else(|| panic!("{page}"));
        let Some((_, next)) = head.rsplit_once("; use offset ") else { return whole + body };
        whole.push_str(body.split_once("\n\nNot shown here: ").map_or(body, |(page, _)| page));
        offset = next.split(' ').next().unwrap().parse().ok();
    }
}

fn recall_is_exact(conversation: &Conversation) {
    let transcript = &conversation.session().transcript;
    let decisions = records(&conversation.entries).flat_map(|record| record.decisions);
    let withheld: HashSet<String> =
        decisions.filter_map(|one| if let Decision::Withhold { target } = one { Some(target) } else { None }).collect();
    for (at, entry) in conversation.entries.iter().enumerate() {
        let message = transcript.index_of(&entry.id).map(|index| &transcript.messages[index]);
        let Some(reference) = message.and_then(|message| message.reference) else { continue };
        let query = Query { reference: Some(reference.to_string()), ..Query::default() };
        let is_refused = conversation.recall(&query).starts_with(&format!("{reference} is withheld"));
        // What is compacted before any request held it was never shown to a redacting extension.
        let mut until_reply =
            conversation.entries[at + 1..].iter().take_while(|one| one.kind != Kind::Assistant || one.failed);
        if withheld.contains(&entry.id) || (is_refused && until_reply.any(|one| one.kind == Kind::Compaction)) {
            assert!(is_refused, "{reference}");
            continue;
        }
        let (recalled, original) = (recall_whole(conversation, reference), text_of(entry.clone()));
        // A step is followed by its results.
        let rest = recalled.strip_prefix(&original).unwrap_or_else(|| panic!("{reference}: {recalled}"));
        assert!(rest.is_empty() || (!entry.calls.is_empty() && rest.starts_with("\n\n")), "{reference}: {rest}");
        if let (Ref::Step(step), Some(thinking)) = (reference, &entry.thinking) {
            assert_eq!(&recall_whole(conversation, Ref::Thinking(step)), thinking);
        }
    }
}

impl Watcher {
    fn request(&mut self, conversation: &mut Conversation) -> Vec<Sent> {
        let request = conversation.request();
        steps_stay_whole(conversation, &request);
        removals_are_smaller_and_allowed(conversation, &request);
        sizes_are_true(conversation, &request);
        self.thinking_keeps_its_history(conversation, &request);
        self.only_sweeps_rewrite(conversation, &request);
        let (entries, model) = (conversation.entries.len(), conversation.pruner.settings().host.model.id.clone());
        self.last = Some(Past { request: request.clone(), entries, model });
        request
    }

    fn thinking_keeps_its_history(&self, conversation: &Conversation, request: &[Sent]) {
        let session = conversation.session();
        let plain = without_thinking(request);
        for (at, message) in request.iter().enumerate().filter(|(_, message)| message.thinking.is_some()) {
            let index = session.transcript.index_of(&message.id).unwrap();
            let replayed = session.view.thinking_tokens(&session.transcript, &session.route, index) > 0;
            let Some(history) = self.signed.get(&message.id).filter(|_| replayed) else { continue };
            // A compaction while we are off is Pi's own affair.
            let unseen = plain[0].kind == Kind::Compaction && !plain[0].text.contains("context_recall");
            assert!(unseen || plain[..at] == history[..], "the history before {} changed", message.id);
        }
    }

    fn only_sweeps_rewrite(&self, conversation: &Conversation, request: &[Sent]) {
        let Some(last) = self.last.as_ref().filter(|last| last.model == conversation.pruner.settings().host.model.id)
        else {
            return;
        };
        let added = &conversation.entries[last.entries..];
        let causes: Vec<Cause> = records(added).map(|record| record.cause).collect();
        if added.iter().any(|entry| entry.kind == Kind::Compaction) {
            return;
        }
        if causes.iter().all(|cause| *cause == Cause::Arrival) {
            assert!(request.starts_with(&last.request), "a request was rewritten without a sweep");
        }
        if causes.iter().all(|cause| matches!(cause, Cause::Arrival | Cause::Rent | Cause::ColdCache)) {
            let transcript = &conversation.session().transcript;
            let step = |message: &Sent| transcript.messages[transcript.index_of(&message.id).unwrap()].step;
            let recent = |one: &&Sent| one.kind == Kind::Result && step(one) + RECENT_STEPS >= transcript.steps.len();
            assert!(last.request.iter().filter(recent).all(|result| request.contains(result)), "recent steps stay");
        }
    }

    fn watch(&mut self, conversation: &mut Conversation, event: &Event) {
        match event {
            Event::Answer { .. } | Event::Step { .. } | Event::Idle(_) | Event::Aborted => {
                let (request, reply) = (self.request(conversation), conversation.entries.len());
                play(conversation, event);
                assert_eq!(conversation.entries[reply].kind, Kind::Assistant, "asking again decides nothing more");
                if conversation.session().route.binds_thinking {
                    self.signed.insert(conversation.entries[reply].id.clone(), without_thinking(&request));
                }
            }
            Event::Restart => {
                let before = (conversation.view(), conversation.session().size());
                play(conversation, event);
                assert_eq!((conversation.view(), conversation.session().size()), before);
            }
            Event::Branch(_) | Event::Damage(_) => {
                self.last = None;
                play(conversation, event);
            }
            _ => play(conversation, event),
        }
    }
}

#[test]
fn every_request_of_any_conversation_keeps_the_promises() {
    search(64, (select(CONFIGS), select(MODELS), events()), |(config, model, events)| {
        let (mut conversation, mut watcher) = (Conversation::new(config), Watcher::default());
        conversation.model(model).prompt("Start.");
        for event in events.iter().chain(&[Event::Sweep, Event::Idle(1), Event::Restart]) {
            for _ in 0..if let Event::Idle(steps) = event { *steps } else { 1 } {
                watcher.watch(&mut conversation, event);
            }
        }
        watcher.request(&mut conversation);
        recall_is_exact(&conversation);
    });
}
