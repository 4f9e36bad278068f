//! Generated conversations: what can happen in a session, and playing it.

use proptest::{collection::vec, prelude::*, sample::select};
use serde_json::json;

use super::conversation::{Conversation, Tool, bash, edit, read, tool, write};
use crate::{
    model::{
        entry::{Entry, Kind},
        transcript::RECALL_TOOL,
        view::{Cause, Decision, Pin},
    },
    policy::{
        compaction::{CompactionOutcome, Occasion},
        config,
    },
};

pub const CONFIGS: &[&str] = &[
    "",
    "backgroundIndexing: {minRangeTurns: 0}",
    "backgroundIndexing: {enabled: false, minRangeTurns: 1}\nstrategies: {truncation: {headLines: 5, tailLines: 5, minLines: 20}}",
    "strategies: {codeFilter: {maxBodyLines: 5}, deduplication: {maxOccurrences: 2}, errorPurge: {maxTurnsAgo: 0}}",
];
pub const MODELS: &[&str] = &["claude-opus-5-5", "gpt-6.3", "claude-sonnet-4-5", "mistral-large"];
const PATHS: &[&str] = &["a.ts", "./a.ts", "b.py", "notes.txt", "SKILL.md"];

/// A call and its result, small enough to read in a failure.
#[derive(Clone, Debug)]
pub struct Use {
    kind: u8,
    path: &'static str,
    lines: usize,
    version: u8,
    failed: bool,
    images: u32,
    same_id: bool,
}

/// What gets between a step's calls and their results.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Upset {
    Nothing,
    Aside,
    Reversed,
    Unanswered,
}

/// Numbers pick an entry, wrapping round.
#[derive(Clone, Debug)]
pub enum Event {
    Prompt,
    Answer {
        thinks: bool,
    },
    Step {
        thinks: bool,
        uses: Vec<Use>,
        upset: Upset,
    },
    Idle(usize),
    Aborted,
    Aside,
    Pause,
    Sweep,
    Switch(&'static str),
    Limit(Option<u32>),
    Configure(&'static str),
    Disable,
    Enable,
    Restore(usize),
    Pin(&'static str),
    Unpin(&'static str),
    Think(Option<usize>),
    Withhold(usize),
    /// An extension after ours takes the log off a result.
    LoseLog(usize),
    /// One of our records becomes unreadable, and Pi resumes.
    Damage(usize),
    Compact(usize),
    Branch(usize),
    Restart,
}

fn one_use() -> impl Strategy<Value = Use> {
    let (lines, images) = (select(&[0, 1, 12, 40, 120, 400][..]), select(&[0, 0, 0, 0, 0, 1, 8][..]));
    let seldom = || prop::bool::weighted(0.2);
    (0..10u8, select(PATHS), lines, 0..3u8, seldom(), images, seldom()).prop_map(
        |(kind, path, lines, version, failed, images, same_id)| Use {
            kind,
            path,
            lines,
            version,
            failed,
            images,
            same_id,
        },
    )
}

pub fn events() -> impl Strategy<Value = Vec<Event>> {
    use Upset::*;
    let upset = select(&[Nothing, Nothing, Nothing, Aside, Reversed, Unanswered][..]);
    let step = (any::<bool>(), vec(one_use(), 1..4), upset);
    let plain = [Event::Prompt, Event::Aborted, Event::Aside, Event::Pause, Event::Disable, Event::Restart];
    let event = prop_oneof![
        24 => step.prop_map(|(thinks, uses, upset)| Event::Step { thinks, uses, upset }),
        8 => select(plain.to_vec()),
        4 => (1..16usize).prop_map(Event::Idle),
        4 => Just(Event::Sweep),
        3 => Just(Event::Enable),
        2 => any::<bool>().prop_map(|thinks| Event::Answer { thinks }),
        2 => select(MODELS).prop_map(Event::Switch),
        2 => select(&[None, Some(8000), Some(20_000)][..]).prop_map(Event::Limit),
        2 => (0..999usize).prop_map(Event::Restore),
        1 => select(PATHS).prop_map(Event::Pin),
        1 => select(PATHS).prop_map(Event::Unpin),
        1 => select(&[Some(0), Some(1), None][..]).prop_map(Event::Think),
        1 => (0..999usize).prop_map(Event::Damage),
        1 => select(CONFIGS).prop_map(Event::Configure),
        1 => (0..999usize).prop_map(Event::Withhold),
        1 => (0..999usize).prop_map(Event::LoseLog),
        1 => (0..999usize).prop_map(Event::Compact),
        1 => (0..999usize).prop_map(Event::Branch),
    ];
    vec(event, 1..50)
}

impl Use {
    fn tool(&self) -> Tool {
        let Self { path, version, .. } = *self;
        let text = |line: &dyn Fn(usize) -> String| (0..self.lines).map(line).collect::<String>();
        let code = || text(&|n| format!("function rule{n}v{version}() {{ return '漢😀'; }}\r\n"));
        let made = match self.kind {
            0 | 1 => read(path, &code()),
            2 => bash(&format!("cat {path}"), &code()),
            3 | 4 => write(path, &code()),
            5 => edit(path, "old", &code()),
            6 => bash("npm test", &text(&|n| format!("\x1b[32m✓\x1b[0m case {n}\n"))),
            7 => bash("make", &text(&|n| format!("1%\r{} unit_{n}\n", if n % 37 == 5 { "error:" } else { "made" }))),
            8 => tool(RECALL_TOOL, json!({ "ref": format!("r{}", version + 1) }), &code()),
            _ => tool("fetch", json!({ "page": version }), &text(&|n| format!("one long line {n} "))),
        };
        Tool {
            id: if self.same_id { "0".into() } else { String::new() },
            failed: self.failed,
            images: self.images,
            ..made
        }
    }
}

fn aside() -> Entry {
    Entry { kind: Kind::Aside, label: "memo".into(), text: "A reminder.".into(), ..Entry::default() }
}

fn pick(conversation: &Conversation, number: usize, kinds: &[Kind]) -> Option<String> {
    let entries: Vec<_> = conversation.projection().into_iter().filter(|entry| kinds.contains(&entry.kind)).collect();
    Some(entries[number.checked_rem(entries.len())?].id.clone())
}

fn command(conversation: &mut Conversation, decision: Option<Decision>) {
    conversation.store(conversation.session().record(Cause::Command, Vec::from_iter(decision)));
}

/// Plays an event that sends at most one request, as its first act.
pub fn play(conversation: &mut Conversation, event: &Event) {
    let thought = |thinks: bool| thinks.then(|| "Let me think about this. ".repeat(8));
    let shaped = [Kind::Assistant, Kind::Result];
    match *event {
        Event::Prompt => _ = conversation.prompt(&format!("Do part {}.", conversation.entries.len())),
        Event::Answer { thinks } => {
            conversation.reply(Entry { text: "Done. ".repeat(200), thinking: thought(thinks), ..Entry::default() });
        }
        Event::Step { thinks, ref uses, upset } => {
            let (calls, mut results): (_, Vec<_>) = uses.iter().map(|one| conversation.entries_of(one.tool())).unzip();
            match upset {
                Upset::Aside => results.insert(uses.len() / 2, aside()),
                // Results that share an id are told apart by their order alone.
                Upset::Reversed if uses.iter().all(|one| !one.same_id) => results.reverse(),
                Upset::Unanswered => _ = results.pop(),
                _ => {}
            }
            conversation.reply(Entry { text: "Next.".into(), thinking: thought(thinks), calls, ..Entry::default() });
            results.into_iter().fold(conversation, Conversation::append);
        }
        Event::Idle(_) => _ = conversation.idle(1),
        Event::Aborted => {
            let calls = vec![conversation.entries_of(read("a.ts", "")).0];
            conversation.reply(Entry { failed: true, thinking: thought(true), calls, ..Entry::default() });
        }
        Event::Aside => _ = conversation.append(aside()),
        Event::Pause => conversation.now += 2.0 * 3_600_000.0,
        Event::Sweep => _ = conversation.sweep(),
        Event::Switch(model) => _ = conversation.model(model),
        Event::Limit(tokens) => _ = conversation.limit(tokens),
        Event::Configure(text) => {
            conversation.pruner.configure(|settings| settings.config = config::parse(text).unwrap())
        }
        Event::Disable => _ = conversation.disable(),
        Event::Enable => _ = conversation.enable(),
        Event::Restore(number) => {
            command(conversation, pick(conversation, number, &shaped).map(|target| Decision::Restore { target }));
        }
        Event::Pin(path) => command(conversation, Some(Decision::Pin { pin: Pin::Files(path.into()) })),
        Event::Unpin(path) => command(conversation, Some(Decision::Unpin { pin: Pin::Files(path.into()) })),
        Event::Think(kept) => conversation.pruner.configure(|settings| settings.kept_thinking = kept),
        Event::Damage(number) => {
            let mut records: Vec<_> = conversation.entries.iter_mut().filter(|one| one.kind == Kind::Record).collect();
            let Some(at) = number.checked_rem(records.len()) else { return };
            records[at].data = json!({ "v": 99 });
            conversation.restart();
        }
        Event::Withhold(number) => conversation.altered.extend(pick(conversation, number, &shaped)),
        Event::LoseLog(number) => {
            let carriers = Vec::from_iter(pick(conversation, number, &[Kind::Result]));
            conversation.store(conversation.pruner.rescue_logs(&carriers));
        }
        Event::Compact(number) => {
            let occasion = Occasion::Prompt { text: String::new() };
            let ours = conversation
                .pruner
                .compaction_due(&occasion, &|| true, conversation.now, conversation.now)
                .map(|plan| plan.first_kept);
            let Some(target) = ours.or(pick(conversation, number, &[Kind::User, Kind::Assistant])) else { return };
            conversation
                .pruner
                .compaction_ended(&CompactionOutcome::Written { summary: "So far.".into() }, conversation.now);
            conversation.append(Entry { kind: Kind::Compaction, text: "So far.".into(), target, ..Entry::default() });
        }
        Event::Branch(number) => {
            conversation.entries.truncate(2 + number % (conversation.entries.len() - 1));
            conversation.restart();
        }
        Event::Restart => _ = conversation.restart(),
    }
}
