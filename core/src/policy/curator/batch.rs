//! One request to the judge. Every text in it has passed `Session::may_reveal`.
//!
//! Jev's tokenizer is not published, so sizes are counted in bytes of JSON: no token is shorter than a byte.

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::questions;
use crate::{
    model::{
        entry::Kind,
        session::Session,
        transcript::{Call, Ref},
    },
    text::{failures::is_failure, one_line, rows, terminal::inert},
};

/// Jev's limits: for the state with the longest question, and with all questions.
const ONE_QUESTION: usize = 32_000;
const ALL_QUESTIONS: usize = 64_000;
/// What the protocol puts around them.
const ENVELOPE: usize = 200;

const PROMPTS: usize = 3;
const LATEST_STEPS: usize = 5;
const NEXT_STEPS: usize = 2;
const STEPS_ON_SAME_FILES: usize = 3;
/// A step may have any number of calls, and only its first results are shown.
const RESULTS: usize = 16;

#[derive(Debug, Serialize)]
pub struct Batch {
    state: Value,
    questions: Map<String, Value>,
}

impl Batch {
    /// As many of `steps` as fit a judge with this window. Excerpts shrink only where not even one would.
    pub fn new(session: &Session, steps: &[usize], window: usize) -> Option<Self> {
        [1, 2, 4, 8, 16].into_iter().find_map(|shrink| Writer { session, shrink }.batch(steps, window))
    }
}

struct Writer<'a> {
    session: &'a Session,
    /// What the length of each excerpt is divided by.
    shrink: usize,
}

impl Writer<'_> {
    fn batch(&self, steps: &[usize], window: usize) -> Option<Batch> {
        let transcript = &self.session.transcript;
        let latest = transcript.live_steps().rev().take(LATEST_STEPS).rev();
        let mut state = json!({ "goal": self.goal(), "latest_steps": self.outline(latest), "units": {} });
        let (mut state_bytes, mut question_bytes) = (state.to_string().len() + ENVELOPE, 0);
        let mut questions = Map::new();
        for &step in steps {
            let (name, unit) = (Ref::Step(step).to_string(), self.unit(step));
            let asked = questions::about(&name, transcript.fingerprint(&transcript.steps[step]));
            let sizes = asked.each_ref().map(|(id, question)| member_bytes(id, question));
            state_bytes += member_bytes(&name, &unit);
            question_bytes += sizes.iter().sum::<usize>();
            let longest = sizes.into_iter().max().unwrap_or(0);
            if state_bytes + longest > ONE_QUESTION.min(window) || state_bytes + question_bytes > ALL_QUESTIONS {
                break;
            }
            state["units"][name] = unit;
            questions.extend(asked);
        }
        (!questions.is_empty()).then_some(Batch { state, questions })
    }

    /// The last prompt may be a mere "go on", so those before it come too.
    fn goal(&self) -> Value {
        let transcript = &self.session.transcript;
        let shown = |&index: &usize| self.session.may_reveal(index);
        let text = |index: usize, bytes| self.excerpt(&transcript.messages[index].text, bytes);
        let prompts = (transcript.live_from..transcript.messages.len()).rev();
        let mut prompts = prompts.filter(|&index| transcript.messages[index].kind == Kind::User).filter(shown);
        json!({
            "latest_request": prompts.next().map(|index| text(index, 2400)),
            "earlier_requests": prompts.take(PROMPTS - 1).map(|index| text(index, 800)).collect::<Vec<_>>(),
            "summary_so_far": transcript.compaction.filter(shown).map(|index| text(index, 1600)),
        })
    }

    fn unit(&self, number: usize) -> Value {
        let transcript = &self.session.transcript;
        let step = &transcript.steps[number];
        let share = 2000 / step.calls.len().clamp(1, RESULTS);
        let results = step.results().take(RESULTS).map(|index| {
            let message = &transcript.messages[index];
            json!({ "failed": message.failed, "lines": message.lines, "excerpt": self.excerpt(&message.text, share) })
        });
        let files: Vec<_> = step.calls.iter().flat_map(Call::files).collect();
        let touches = |&later: &usize| {
            transcript.steps[later].calls.iter().flat_map(Call::files).any(|file| files.contains(&file))
        };
        let later = number + 1..transcript.steps.len();
        let mut same_files: Vec<_> = later.clone().rev().filter(touches).take(STEPS_ON_SAME_FILES).collect();
        same_files.reverse();
        json!({
            "call": self.excerpt(&transcript.text(step.message), 600),
            "results": results.collect::<Vec<_>>(),
            "steps_since": later.len(),
            "next_steps": self.outline(later.take(NEXT_STEPS)),
            "later_steps_on_the_same_files": self.outline(same_files.into_iter()),
        })
    }

    /// A line for each step: what it did, whether that failed, and how it began.
    fn outline(&self, steps: impl Iterator<Item = usize>) -> Vec<String> {
        let (session, transcript) = (self.session, &self.session.transcript);
        let line = |number: usize| {
            let step = &transcript.steps[number];
            let message = &transcript.messages[step.message];
            let failed = step.results().any(|index| session.may_reveal(index) && transcript.messages[index].failed);
            let narration = message.text.lines().next().unwrap_or_default();
            let [did, said] = [&transcript.describe(message), narration].map(|text| one_line(text, 160 / self.shrink));
            let line = format!("{} {did}{}. {said}", Ref::Step(number), if failed { " (failed)" } else { "" });
            line.trim_end().to_owned()
        };
        steps.filter(|&number| session.may_reveal(transcript.steps[number].message)).map(line).collect()
    }

    /// The start and the end of a long text, and the first failure between them.
    fn excerpt(&self, text: &str, bytes: usize) -> String {
        let bytes = bytes / self.shrink;
        if text.len() <= bytes {
            return inert(text);
        }
        let (head, tail) = (text.floor_char_boundary(bytes / 2), text.ceil_char_boundary(text.len() - bytes / 3));
        let middle = &text[head..text.floor_char_boundary(tail.min(head + 64 * 1024))];
        let failure = rows(middle).find(|row| is_failure(row.text));
        let failure = failure.map(|row| format!("{}\n[…]\n", one_line(row.text, bytes / 6))).unwrap_or_default();
        format!("{}\n[…]\n{failure}{}", inert(&text[..head]), inert(&text[tail..]))
    }
}

fn member_bytes(key: &str, value: &Value) -> usize {
    key.len() + value.to_string().len() + r#""":,"#.len()
}
