//! The transcript: every message of the current branch, as it was. It only grows.

mod call;
mod files;
mod message;
mod purpose;
mod refs;
mod reuse;
mod selection;
mod shelf;
mod uses;

use std::{borrow::Cow, cell::RefCell, collections::BTreeMap, sync::Arc};

pub use crate::text::shell::Operation;
use ahash::AHashMap;
pub use call::{Action, Call, Output, RECALL_TOOL, Touch, flatten};
pub use files::{File, FileId, Files};
pub use message::{LARGEST_TEXT, Message, Purpose, text_of};
pub use purpose::asks_user;
pub use refs::Ref;
pub use reuse::{MOST_COPIES, stops_short};
pub use shelf::{LOAD_TOOL, Shelf, Shelved};

use crate::{
    model::{
        entry::{Entry, EntryCall, Kind},
        route::{Family, Route},
    },
    text::names,
};

/// One model call: an assistant message with its tool results.
#[derive(Debug)]
pub struct Step {
    pub message: usize,
    pub calls: Vec<Call>,
    /// The model that wrote it.
    pub route: Arc<Route>,
    /// It has thinking that is valid only while everything before it stays as it was.
    pub is_bound: bool,
}

impl Step {
    pub fn results(&self) -> impl Iterator<Item = usize> {
        self.calls.iter().filter_map(|call| call.result)
    }

    /// How often it calls this tool, from a script too.
    pub fn calls_of(&self, tool: &str) -> u32 {
        self.calls.iter().flat_map(Call::with_nested).filter(|call| call.tool == tool).count() as u32
    }

    pub fn last_result(&self) -> Option<usize> {
        self.results().max()
    }

    pub fn messages(&self) -> impl Iterator<Item = usize> {
        std::iter::once(self.message).chain(self.results())
    }
}

#[derive(Debug, Default)]
pub struct Transcript {
    pub messages: Vec<Message>,
    pub steps: Vec<Step>,
    pub files: Files,
    /// Tokens of the system prompt's sections and of the tools in force, by whether it is a tool, and name.
    pub system: BTreeMap<(bool, String), u32>,
    /// Their sum.
    system_tokens: u32,
    /// The tools that are active but left out of `system`.
    pub shelf: Shelf,
    /// Messages before this one are out of the view since the last compaction.
    pub live_from: usize,
    /// The summary that stands for them.
    pub compaction: Option<usize>,
    /// The work before this message has been `released`.
    released_to: usize,
    /// The steps before this one are finished work: the model answered, and the user went on.
    pub finished: usize,
    /// The user's latest prompt.
    pub last_prompt: usize,
    /// The user's `!` commands.
    pub commands: Vec<usize>,
    /// The user's prompts for the work that is not finished.
    open_prompts: Vec<usize>,
    skills: Vec<purpose::Skill>,
    /// For each tool that keeps a to-do list, the last result that stated all of it.
    task_lists: AHashMap<String, usize>,
    /// The messages behind the refs `r1`, `r2` and so on.
    results: Vec<usize>,
    /// The messages behind the refs `u1`, `u2` and so on.
    others: Vec<usize>,
    by_id: AHashMap<String, usize>,
    /// For every entry of the branch, how many messages came before it.
    positions: AHashMap<String, usize>,
    /// The latest results with each fingerprint.
    copies: AHashMap<u64, Vec<usize>>,
    uses: RefCell<uses::Uses>,
}

impl Transcript {
    pub fn new(cwd: &str, home: &str) -> Self {
        Self { files: Files::new(cwd, home), ..Self::default() }
    }

    /// Notes where an entry stands, of whatever kind. Pi may name any entry as the first that a compaction keeps.
    pub(super) fn place(&mut self, entry: &Entry) {
        self.positions.insert(entry.id.clone(), self.messages.len());
    }

    /// The first message at or after this entry.
    pub fn message_from(&self, entry_id: &str) -> Option<usize> {
        self.positions.get(entry_id).copied().filter(|&index| index < self.messages.len())
    }

    /// Adds a message. `author` is the model that wrote it, if it is a reply.
    pub fn push(&mut self, mut entry: Entry, author: &Arc<Route>) {
        let (index, step) = (self.messages.len(), self.steps.len());
        let sent = !(entry.kind == Kind::Assistant && entry.failed);
        let (usage, is_signed) = (entry.usage, entry.is_signed);
        let (own_calls, mut nested) = match entry.kind {
            Kind::Assistant if sent => (std::mem::take(&mut entry.calls), Vec::new()),
            _ => (Vec::new(), std::mem::take(&mut entry.calls)),
        };
        let calls: Vec<Call> = own_calls.into_iter().map(|call| self.new_call(call, step)).collect();
        let (target, parts) = (std::mem::take(&mut entry.target), std::mem::take(&mut entry.parts));
        let mut message = Message::new(entry, step);
        let arguments: u32 = calls.iter().map(|call| call.tokens).sum();
        (message.tokens, message.summary_tokens) = (message.tokens + arguments, message.summary_tokens + arguments);
        message.pi_tokens += calls.iter().map(|call| call.characters).sum::<u32>() / 4;
        message.reference = match message.kind {
            Kind::System => {
                message.tokens = 0;
                self.update_system(parts);
                None
            }
            Kind::Assistant if !sent => {
                (message.tokens, message.thinking_tokens, message.summary_tokens) = (0, 0, 0);
                None
            }
            Kind::Assistant => {
                // Signed thinking may be only a summary. The output that nothing else explains is then the rest of it.
                let reasoning = usage
                    .reasoning
                    .or(is_signed.then(|| usage.output.saturating_sub(message.tokens + message.tokens / 4)));
                message.hidden_reasoning = reasoning.unwrap_or(0).saturating_sub(message.thinking_tokens);
                // Plain text from a model that we do not know cannot be checked against any history.
                let is_bound = author.binds_thinking
                    && message.thinking.is_some()
                    && (is_signed || author.family != Family::Unknown);
                self.release();
                self.shelf.note_reply(index, message.at);
                self.steps.push(Step { message: index, calls, route: Arc::clone(author), is_bound });
                Some(Ref::Step(step))
            }
            Kind::Result => {
                self.results.push(index);
                Some(Ref::Result(self.results.len() - 1))
            }
            _ => {
                message.command = nested.pop().map(|call| Box::new(Call::new(call, &mut Files::default(), step)));
                self.commands.extend(message.command.is_some().then_some(index));
                self.others.push(index);
                Some(Ref::Other(self.others.len() - 1))
            }
        };
        self.by_id.insert(message.id.clone(), index);
        let kind = message.kind;
        self.messages.push(message);
        match kind {
            Kind::User => self.note_prompt(index),
            Kind::Result => self.answer(index, &target, nested),
            Kind::Compaction => self.compact(index, &target),
            _ => {}
        }
    }

    fn note_prompt(&mut self, index: usize) {
        if self.steps.last().is_some_and(|last| last.calls.is_empty()) && self.finished < self.steps.len() {
            self.finished = self.steps.len();
            self.open_prompts.clear();
        }
        self.open_prompts.push(index);
        self.last_prompt = index;
        self.note_skill_in_prompt(index);
    }

    fn new_call(&mut self, call: EntryCall, step: usize) -> Call {
        let call = Call::new(call, &mut self.files, step);
        for file in call.files() {
            let file = &mut self.files.all[file];
            file.instructs |= purpose::is_instruction_file(&file.path);
        }
        call
    }

    /// Pairs a result with the first open call of that id in the last step: ids get reused.
    fn answer(&mut self, index: usize, call_id: &str, nested: Vec<EntryCall>) {
        let Some(step) = self.steps.last_mut() else { return };
        let Some(call) = step.calls.iter().position(|call| call.id == call_id && call.result.is_none()) else { return };
        step.calls[call].result = Some(index);
        let step = self.steps.len() - 1;
        (self.messages[index].step, self.messages[index].call) = (step, Some(call));
        for inner in nested {
            let inner = self.new_call(inner, step);
            self.steps[step].calls[call].adopt(inner);
        }
        self.note_reuse(index);
        self.note_purpose(index);
    }

    fn compact(&mut self, index: usize, first_kept: &str) {
        self.live_from = self.message_from(first_kept).unwrap_or(index);
        self.compaction = Some(index);
    }

    /// Lets go of the text that has been compacted. That waits for a reply, because the request before it draws on it.
    fn release(&mut self) {
        for index in self.released_to..self.live_from {
            let message = &mut self.messages[index];
            let step = self.steps.get_mut(message.step).filter(|step| step.message == index && !step.calls.is_empty());
            // A summary of our own quotes prompts and answers, which are small.
            if message.kind == Kind::Result || step.is_some() {
                message.release();
            }
            for call in step.into_iter().flat_map(|step| &mut step.calls) {
                (call.arguments, call.nested) = Default::default();
            }
        }
        self.released_to = self.live_from;
    }

    /// The text that a message's ref stands for. A step's has its calls too. Empty once the message is `released`.
    pub fn text(&self, index: usize) -> Cow<'_, str> {
        let message = &self.messages[index];
        match self.step_of(message).filter(|_| !message.released) {
            Some(step) => {
                call::step_text(&message.text, step.calls.iter().map(|call| (call.tool.as_str(), &call.arguments)))
                    .into()
            }
            None => message.text.as_str().into(),
        }
    }

    /// The names in `text(index)`.
    pub fn names(&self, index: usize) -> &[names::Name] {
        let message = &self.messages[index];
        message.names.get_or_init(|| if message.oversize { Vec::new() } else { names::scan(&self.text(index)) })
    }

    pub fn index_of(&self, id: &str) -> Option<usize> {
        self.by_id.get(id).copied()
    }

    /// The message that holds what `reference` names.
    pub fn resolve(&self, reference: Ref) -> Option<usize> {
        match reference {
            Ref::Result(index) => self.results.get(index).copied(),
            Ref::Other(index) => self.others.get(index).copied(),
            Ref::Step(index) | Ref::Thinking(index) => self.steps.get(index).map(|step| step.message),
        }
    }

    /// A ref as somebody typed it, with its message.
    pub fn look_up(&self, typed: &str) -> Option<(Ref, usize)> {
        let reference = typed.parse().ok()?;
        Some((reference, self.resolve(reference)?))
    }

    pub fn result_count(&self) -> usize {
        self.results.len()
    }

    /// The call that a result answers. An oversize result has none to show, so every rule passes it by.
    pub fn call_of(&self, message: &Message) -> Option<&Call> {
        message.call.filter(|_| !message.oversize).map(|call| &self.steps[message.step].calls[call])
    }

    /// Equal for steps with the same calls, arguments and results, in any process. The curator's verdicts are stored by it.
    pub fn fingerprint(&self, step: &Step) -> u64 {
        step.calls.iter().fold(0, |seed, call| {
            let part = call.result.map_or(call.fingerprint, |index| self.messages[index].fingerprint);
            xxhash_rust::xxh3::xxh3_64_with_seed(&part.to_le_bytes(), seed)
        })
    }

    /// The step that an assistant message opens.
    pub fn step_of(&self, message: &Message) -> Option<&Step> {
        matches!(message.reference, Some(Ref::Step(_))).then(|| &self.steps[message.step])
    }

    /// What a message is, on one line: `read src/a.ts`, `prompt`.
    pub fn describe(&self, message: &Message) -> String {
        match (self.call_of(message), self.step_of(message), message.kind) {
            (Some(call), ..) => call.label(),
            (_, Some(step), _) if step.calls.is_empty() => "answer".into(),
            (_, Some(step), _) => step.calls.iter().map(Call::label).collect::<Vec<_>>().join("; "),
            (.., Kind::User) => "prompt".into(),
            (.., Kind::Compaction | Kind::BranchSummary) => "summary".into(),
            _ => crate::text::one_line(&message.label, 64),
        }
    }

    /// Whether Pi still puts this message into requests.
    pub fn is_live(&self, index: usize) -> bool {
        index >= self.live_from && (self.messages[index].kind != Kind::Compaction || self.compaction == Some(index))
    }

    /// The steps that Pi still puts into requests.
    pub fn live_steps(&self) -> std::ops::Range<usize> {
        self.steps.partition_point(|step| step.message < self.live_from)..self.steps.len()
    }

    /// Messages before this one have been in a request.
    pub fn sent(&self) -> usize {
        self.steps.last().map_or(0, |step| step.message)
    }

    /// Whether any request has held this message. A request whose reply failed has filled the cache all the same.
    pub fn was_sent(&self, index: usize) -> bool {
        self.messages[index..].iter().any(|later| later.kind == Kind::Assistant)
    }

    pub fn has_tool(&self, name: &str) -> bool {
        self.system.contains_key(&(true, name.into()))
    }

    pub fn has_section(&self, name: &str) -> bool {
        self.system.contains_key(&(false, name.into()))
    }

    pub fn system_tokens(&self) -> u32 {
        self.system_tokens
    }
}
