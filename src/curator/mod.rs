//! The curator: a decision model judges old units in the background, and its verdicts become proposals.
//!
//! This module says when to ask and what, and turns answers into decisions. The extension makes the request
//! through Pi, and `rules::curator` acts on the verdicts.

mod batch;
mod questions;
mod report;
mod units;

pub use batch::Batch;
pub use questions::explain;
pub use report::{Notice, checks, removed_since, switch};
use serde::{Deserialize, Serialize};
pub use units::fingerprint;

use crate::{
    commands::Reply,
    engine::Engine,
    rules::Reach,
    text::one_line,
    view::{Cause, Decision, Record},
};

/// Unrelated content in one state makes the judge less accurate.
const MOST_UNITS: usize = 12;
const FIRST_PAUSE_MS: f64 = 5000.0;
const LONGEST_PAUSE_MS: f64 = 600_000.0;

/// The decision model as Pi knows it.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Judge {
    pub host: String,
    pub context_window: usize,
    pub has_key: bool,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Request {
    pub batch: Batch,
    pub timeout_ms: u32,
}

/// Pi's classifier result.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Outcome {
    stop_reason: String,
    error_message: String,
    answers: questions::Answers,
}

#[derive(Debug, Default)]
pub struct Curator {
    /// The model that was last looked up in Pi, and what was found.
    looked_up: String,
    judge: Option<Judge>,
    /// The user has just turned it on, and waits to be told where the text goes.
    owes_answer: bool,
    /// Requests that failed in a row, and why the last one did.
    failures: u32,
    problem: Option<String>,
    /// No request before this time: one is out, or the last one failed.
    next_request_at: f64,
}

impl Curator {
    fn fail(&mut self, problem: String, now: f64) {
        self.next_request_at = now + (FIRST_PAUSE_MS * f64::from(self.failures).exp2()).min(LONGEST_PAUSE_MS);
        self.failures += 1;
        self.problem = Some(problem);
    }
}

impl Engine {
    fn curates(&self) -> bool {
        self.settings.config.curator.enabled && self.settings.is_active()
    }

    /// The steps to ask about now.
    fn units_due(&self, now: f64) -> Vec<usize> {
        let session = &self.session;
        // Only a request shows what other extensions keep from the model, so a resumed session waits for one.
        let is_due = self.curates()
            && now >= self.curator.next_request_at
            && session.checked == session.transcript.messages.len()
            && session.view_tokens() >= self.settings.config.curator.min_tokens;
        let scope = is_due.then(|| self.scope(Reach::Idle)).flatten().filter(|scope| scope.can_recall);
        scope.map(|scope| units::waiting(&scope)).unwrap_or_default()
    }

    /// The model to look up in Pi, if there is any work for the curator.
    pub fn judge_wanted(&self, now: f64) -> Option<&str> {
        let model = &self.settings.config.curator.model;
        let wanted = || self.curator.looked_up != *model || !self.units_due(now).is_empty();
        (self.curator.owes_answer || (self.curates() && wanted())).then_some(model)
    }

    /// Takes what Pi knows of the model, and gives the answer to `/pcn enable curator` if that is owed.
    pub fn judge_found(&mut self, judge: Option<Judge>) -> Option<Reply> {
        let model = &self.settings.config.curator.model;
        let owes_answer = std::mem::take(&mut self.curator.owes_answer);
        if self.curator.looked_up != *model {
            self.curator = Curator { looked_up: model.clone(), ..Curator::default() };
        }
        self.curator.judge = judge;
        if self.settings.curator_consent.is_none() {
            self.notices.warn(format!("The curator is on in your config. {}", report::destination(self)));
        }
        owes_answer.then(|| report::enabled(self))
    }

    pub fn curator_request(&mut self, now: f64) -> Option<Request> {
        let mut steps = self.units_due(now);
        // After a failure ask about fewer units, and others first, in case one of them was the cause.
        let failures = self.curator.failures as usize;
        let first = failures.checked_rem(steps.len())?;
        steps.rotate_left(first);
        steps.truncate((MOST_UNITS >> failures.min(MOST_UNITS)).max(1));
        let too_small = || "its window is too small for one unit".to_owned();
        let batch = report::usable(self)
            .and_then(|judge| Batch::new(&self.session, &steps, judge.context_window).ok_or_else(too_small));
        let batch = batch.map_err(|problem| self.curator.fail(problem, now)).ok()?;
        let timeout_ms = self.settings.config.curator.timeout_ms;
        self.curator.next_request_at = now + f64::from(timeout_ms) + FIRST_PAUSE_MS;
        Some(Request { batch, timeout_ms })
    }

    /// The verdicts to store. Anything but a whole, sound answer changes nothing.
    pub fn curator_answered(&mut self, outcome: &Outcome, now: f64) -> Option<Record> {
        let config = &self.settings.config.curator;
        let verdicts = match outcome.stop_reason.as_str() {
            "stop" => questions::verdicts(&outcome.answers, config.threshold)
                .ok_or_else(|| "it answered with a probability outside 0 to 1".to_owned()),
            "aborted" => Err(format!("it gave no answer within {} ms (curator.timeoutMs)", config.timeout_ms)),
            _ => Err(cause_of(&outcome.error_message)),
        };
        let mut verdicts = verdicts.map_err(|problem| self.curator.fail(problem, now)).ok()?;
        (self.curator.failures, self.curator.problem, self.curator.next_request_at) = (0, None, 0.0);
        // The user may have moved to another branch meanwhile.
        let (transcript, known) = (&self.session.transcript, &self.session.view.verdicts);
        let units = transcript.steps[transcript.live_steps()].iter().map(|step| fingerprint(transcript, step));
        let open: Vec<u64> = units.filter(|&unit| known.get(unit).is_none()).collect();
        verdicts.retain(|verdict| verdict.fingerprint().is_some_and(|unit| open.contains(&unit)));
        let decision = (!verdicts.is_empty()).then_some(Decision::Judge { verdicts })?;
        self.session.record(Cause::Curator, vec![decision])
    }
}

/// A service's own message may quote the request, and the doctor's report must hold no conversation.
fn cause_of(error: &str) -> String {
    let head = error.split_once("): ").map_or(error.trim_end_matches(')'), |(head, _)| head);
    let Some(status) = head.rsplit_once('(').and_then(|(_, status)| status.parse::<u16>().ok()) else {
        return one_line(error, 160);
    };
    let meaning = match status {
        401 | 403 => "the key was refused",
        400 | 413 | 422 => "the request was refused as invalid or too large",
        429 => "the rate limit was reached",
        500.. => "the service is overloaded or down",
        _ => "the request was refused",
    };
    format!("{meaning} (HTTP {status})")
}
