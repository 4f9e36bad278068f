//! A conversation that drives a `Pruner` as the extension does, with Pi's part played by a list of entries.

use std::collections::HashMap;

use serde_json::{Value, json};

use crate::{
    model::{
        bare_pi::PiCompaction,
        catalogue::Model,
        entry::{Entry, EntryCall, Kind, SystemPart, Usage},
        session::{HINT_SECTION, Session},
        transcript::RECALL_TOOL,
        view::{Cause, Record},
    },
    policy::{
        Host, Pruner, Pruning, Settings, config,
        recall::{OnDisk, Query, Recall},
        rules::{Reach, Scope},
    },
    report::{removed, sweep::sweep_now},
    tests::provider::Provider,
};

const STEP_MS: f64 = 5000.0;

/// A tool call with its result.
#[derive(Clone, Debug, Default)]
pub struct Tool {
    /// Empty for an id of its own.
    pub id: String,
    pub name: String,
    pub arguments: Value,
    pub output: String,
    pub failed: bool,
    pub images: u32,
    /// The calls that it makes itself, as a script does.
    pub nested: Vec<Tool>,
}

pub fn tool(name: &str, arguments: Value, output: &str) -> Tool {
    Tool { name: name.into(), arguments, output: output.into(), ..Tool::default() }
}

pub fn read(path: &str, content: &str) -> Tool {
    tool("read", json!({ "path": path }), content)
}

pub fn write(path: &str, content: &str) -> Tool {
    tool("write", json!({ "path": path, "content": content }), &format!("Wrote {path}"))
}

pub fn edit(path: &str, old: &str, new: &str) -> Tool {
    tool("edit", json!({ "path": path, "edits": [{ "oldText": old, "newText": new }] }), &format!("Edited {path}"))
}

pub fn bash(command: &str, output: &str) -> Tool {
    tool("bash", json!({ "command": command }), output)
}

/// About this many tokens of plain lines.
pub fn sentences(tokens: usize) -> String {
    (0..tokens / 12).map(|number| format!("There is one more thing to note, number {number}.\n")).collect()
}

impl Tool {
    pub fn failing(self) -> Self {
        Self { failed: true, ..self }
    }
}

/// A message of a request.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sent {
    /// The entry that it stands for.
    pub id: String,
    /// A note is a `User` message.
    pub kind: Kind,
    pub text: String,
    /// The log that rides on a result.
    pub log: Option<String>,
    pub thinking: Option<String>,
    /// Id, tool and arguments.
    pub calls: Vec<(String, String, Value)>,
    /// The id of the call that a result answers.
    pub answers: String,
    pub images: u32,
}

impl Sent {
    fn on_the_wire(&self) -> String {
        let calls = self.calls.iter().map(|(_, tool, arguments)| format!("{tool}{arguments}"));
        self.thinking.iter().chain([&self.text]).chain(&self.log).cloned().chain(calls).collect()
    }
}

/// A change as it reaches the extension.
#[derive(Default, serde::Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Held {
    text: Option<String>,
    keep_images: u32,
    hidden: bool,
    stopgap: Option<String>,
    log: Option<String>,
    note: Option<String>,
    drop: bool,
    append: String,
    omit_thinking: bool,
}

pub struct Conversation {
    pub pruner: Pruner,
    /// Pi's current branch.
    pub entries: Vec<Entry>,
    /// Milliseconds since the epoch.
    pub now: f64,
    /// The entries that another extension changes in every request.
    pub altered: Vec<String>,
    /// Bills the requests to a model that has prices.
    pub provider: Provider,
    changes: HashMap<String, Held>,
    ids: usize,
    /// Every model that has been selected.
    catalogue: Vec<Model>,
}

fn empty_session() -> Session {
    Session::new("/project", "/home")
}

impl Conversation {
    /// A new session with this `config.yaml`, on a Claude model that does not bind thinking.
    pub fn new(config: &str) -> Self {
        let settings = Settings { config: config::parse(config).unwrap(), ..Settings::default() };
        let (entries, altered, changes, ids, catalogue, provider) = Default::default();
        let pruner = Pruner::new(empty_session(), settings);
        let mut conversation = Self { pruner, entries, now: 1.8e12, altered, changes, ids, catalogue, provider };
        let part = |name: &str, is_tool| SystemPart {
            name: name.into(),
            is_tool,
            text: format!("About {name}. ").repeat(if name == "preamble" { 200 } else { 10 }),
        };
        let parts = vec![part("preamble", false), part(HINT_SECTION, false), part(RECALL_TOOL, true)];
        conversation.model("claude-sonnet-4-5").append(Entry { kind: Kind::System, parts, ..Entry::default() });
        conversation
    }

    pub fn model(&mut self, id: &str) -> &mut Self {
        let api = if id.starts_with("claude") { "anthropic-messages" } else { "openai-completions" };
        self.select(Model { api: api.into(), id: id.into(), context_window: 1_000_000, ..Model::default() })
    }

    pub fn select(&mut self, model: Model) -> &mut Self {
        self.catalogue.push(model.clone());
        let compaction = PiCompaction { enabled: true, reserve_tokens: 16_384, keep_recent_tokens: 20_000 };
        self.pruner.set_host(Host { model, compaction, offers_recall: true });
        self
    }

    pub fn session(&self) -> &Session {
        self.pruner.session()
    }

    pub fn limit(&mut self, tokens: Option<u32>) -> &mut Self {
        self.pruner.configure(|settings| settings.limit.tokens = tokens);
        self
    }

    fn ingest(&mut self, entries: Vec<Entry>) {
        self.pruner.ingest(entries, &|name| self.catalogue.iter().rfind(|model| model.name() == *name).cloned());
    }

    /// Adds an entry to the branch, with an id and a time of its own.
    pub fn append(&mut self, entry: Entry) -> &mut Self {
        self.ids += 1;
        let entry = Entry { id: format!("e{}", self.ids), at: self.now, ..entry };
        self.entries.push(entry.clone());
        self.ingest(vec![entry]);
        self
    }

    pub fn prompt(&mut self, text: &str) -> &mut Self {
        self.append(Entry { text: text.into(), ..Entry::default() })
    }

    /// A request, and the model's reply to it.
    pub fn reply(&mut self, reply: Entry) -> &mut Self {
        self.plan();
        let model = self.pruner.settings().host.model.clone();
        let mut usage = Usage::default();
        if model.cost.input > 0.0 {
            let system: String =
                self.entries.iter().flat_map(|entry| &entry.parts).map(|part| part.text.as_str()).collect();
            let request = std::iter::once(system).chain(self.view().iter().map(Sent::on_the_wire)).collect();
            usage = self.provider.serve(&model, request, self.now);
        }
        self.append(Entry { kind: Kind::Assistant, author: model.name(), usage, ..reply });
        self.now += STEP_MS;
        self
    }

    pub fn answer(&mut self, text: &str) -> &mut Self {
        self.reply(Entry { text: text.into(), ..Entry::default() })
    }

    /// A step with narration, thinking and parallel calls.
    pub fn step(&mut self, text: &str, thinking: Option<&str>, tools: impl IntoIterator<Item = Tool>) -> &mut Self {
        let (calls, results): (Vec<_>, Vec<_>) = tools.into_iter().map(|tool| self.entries_of(tool)).unzip();
        self.reply(Entry { text: text.into(), thinking: thinking.map(Into::into), calls, ..Entry::default() });
        results.into_iter().fold(self, Self::append)
    }

    pub fn entries_of(
        &mut self,
        Tool { id, name, arguments, output, failed, images, nested }: Tool,
    ) -> (EntryCall, Entry) {
        self.ids += 1;
        let id = if id.is_empty() { format!("call{}", self.ids) } else { id };
        let (label, target) = (name.clone(), id.clone());
        let calls = nested.into_iter().map(|inner| self.entries_of(inner).0).collect();
        let result =
            Entry { kind: Kind::Result, calls, text: output, label, target, failed, images, ..Entry::default() };
        (EntryCall { id, name, arguments }, result)
    }

    /// A step with one call.
    pub fn call(&mut self, tool: Tool) -> &mut Self {
        self.step("", None, [tool])
    }

    /// Steps that touch nothing, so that what came before grows old. `text` leaves them out.
    pub fn idle(&mut self, steps: usize) -> &mut Self {
        (0..steps).fold(self, |conversation, _| conversation.call(tool("idle", json!({}), "ok")))
    }

    pub fn store(&mut self, record: Option<Record>) -> &mut Self {
        let entry = |record| Entry { kind: Kind::Record, data: json!(record), ..Entry::default() };
        record.map(entry).into_iter().fold(self, Self::append)
    }

    /// Forgets our hint and tool, as if the package were not installed.
    pub fn uninstall(&mut self) -> &mut Self {
        self.entries[0].parts.retain(|part| part.name == "preamble");
        self.disable().restart()
    }

    /// As `/pcn disable`.
    pub fn disable(&mut self) -> &mut Self {
        self.pruner.configure(|settings| settings.pruning = Pruning::Off);
        self.store(removed::switch_off(self.session(), self.pruner.settings()).record)
    }

    pub fn enable(&mut self) -> &mut Self {
        self.pruner.configure(|settings| settings.pruning = Pruning::On);
        self
    }

    /// As `/pcn sweep`.
    pub fn sweep(&mut self) -> &mut Self {
        let scope = Scope::of(self.session(), self.pruner.settings(), Reach::Idle);
        self.store(scope.and_then(|scope| sweep_now(&scope, self.now).record))
    }

    pub fn recall(&self, query: &Query) -> String {
        let fetch = |id: &str| self.entries.iter().find(|entry| entry.id == id).cloned();
        Recall::new(self.session(), self.pruner.settings(), &fetch).answer(query, &|_| OnDisk::Unknown).text
    }

    /// Why a call would be blocked, if it would.
    pub fn guard(&self, tool: &str, input: &Value) -> Option<String> {
        let fetch = |id: &str| self.entries.iter().find(|entry| entry.id == id).cloned();
        Recall::new(self.session(), self.pruner.settings(), &fetch).copied_marker(tool, input)
    }

    /// Why each of our records was made, apart from those about new messages.
    pub fn sweeps(&self) -> Vec<Cause> {
        let records = self.entries.iter().filter_map(|entry| serde_json::from_value::<Record>(entry.data.clone()).ok());
        records.map(|record| record.cause).filter(|cause| *cause != Cause::Arrival).collect()
    }

    /// Steps that each read a new file of about `tokens`.
    pub fn read_files(&mut self, count: usize, tokens: usize) -> &mut Self {
        (0..count).fold(self, |conversation, _| {
            let path = format!("notes/{}.txt", conversation.entries.len());
            conversation.call(read(&path, &sentences(tokens)))
        })
    }

    /// A new pruner on the same entries, as after a resume or `/reload`.
    pub fn restart(&mut self) -> &mut Self {
        let settings = self.pruner.settings().clone();
        self.pruner = Pruner::new(empty_session(), settings.clone());
        self.ingest(self.entries.clone());
        self.pruner.set_host(settings.host);
        self.changes.clear();
        self
    }

    fn plan(&mut self) {
        let store = |record: Record| {
            self.ids += 1;
            let id = format!("e{}", self.ids);
            self.entries.push(Entry { kind: Kind::Record, id, at: self.now, data: json!(record), ..Entry::default() });
            Ok::<_, ()>(self.entries[self.entries.len() - 1..].to_vec())
        };
        self.pruner.prepare(self.now, &self.altered, store).unwrap();
        self.refresh();
    }

    fn refresh(&mut self) {
        for change in self.pruner.render().changes {
            self.changes.insert(change.id.to_owned(), serde_json::from_value(json!(change)).unwrap());
        }
    }

    /// The entries that Pi puts into a request: the last summary first, then what it kept.
    pub fn projection(&self) -> Vec<&Entry> {
        let summary = self.entries.iter().rfind(|entry| entry.kind == Kind::Compaction);
        let is_kept =
            |entry: &&Entry| summary.is_none_or(|summary| [&summary.target, &summary.id].contains(&&entry.id));
        let is_sent = |entry: &&Entry| match entry.kind {
            Kind::User | Kind::Result | Kind::Aside | Kind::BranchSummary => true,
            Kind::Assistant => !entry.failed,
            _ => false,
        };
        summary.into_iter().chain(self.entries.iter().skip_while(|entry| !is_kept(entry)).filter(is_sent)).collect()
    }

    /// The next request, after whatever the engine decides for it.
    pub fn request(&mut self) -> Vec<Sent> {
        self.plan();
        self.view()
    }

    /// The request as it stands, with nothing more decided.
    pub fn view(&mut self) -> Vec<Sent> {
        self.refresh();
        let untouched = Held::default();
        let send = |entry: &Entry| apply(entry, self.changes.get(&entry.id).unwrap_or(&untouched));
        self.projection().into_iter().filter_map(send).collect()
    }

    /// The next request, for a snapshot.
    pub fn text(&mut self) -> String {
        let mut lines = Vec::new();
        let mut idle = false;
        for message in self.request() {
            idle = message.calls.first().map_or(idle && message.kind == Kind::Result, |call| call.1 == "idle");
            let is_idle = |line: &str| line.ends_with(" idle → ok");
            let log = message.log.map(|log| log.lines().filter(|line| !is_idle(line)).collect::<Vec<_>>().join("\n"));
            if idle {
                lines.extend(log);
                continue;
            }
            lines.push(format!("--- {:?}", message.kind).to_lowercase());
            lines.extend(message.thinking.map(|thinking| format!("(thinking) {thinking}")));
            lines.extend(Some(message.text).filter(|text| !text.is_empty()));
            lines.extend(log);
            lines.extend(message.calls.iter().map(|(_, tool, arguments)| format!("{tool} {arguments}")));
            lines.extend((0..message.images).map(|_| "(image)".to_owned()));
        }
        lines.join("\n")
    }
}

/// As `extension/changes.ts` does.
fn apply(entry: &Entry, change: &Held) -> Option<Sent> {
    let id = entry.id.clone();
    if change.hidden {
        return change.stopgap.clone().map(|text| Sent { id, text, ..Sent::default() });
    }
    if let Some(note) = &change.note {
        return Some(Sent { id, text: note.clone(), ..Sent::default() });
    }
    (!change.drop).then(|| Sent {
        id,
        kind: entry.kind,
        text: change.text.as_ref().unwrap_or(&entry.text).clone() + &change.append,
        log: change.log.clone(),
        thinking: entry.thinking.clone().filter(|_| !change.omit_thinking),
        calls: entry.calls.iter().map(|call| (call.id.clone(), call.name.clone(), call.arguments.clone())).collect(),
        answers: if entry.kind == Kind::Result { entry.target.clone() } else { String::new() },
        images: if change.text.is_none() { entry.images } else { change.keep_images },
    })
}
