//! The curator's queue: when to ask the judge, and what to do when it fails.
//!
//! The core says which units wait and how they are put to the judge. The extension makes the request through Pi.

mod report;

use pcn_core::{
    model::view::{Cause, Decision, Record},
    policy::{
        Pruner, Settings,
        backoff::Backoff,
        curator::{self, Answers, Batch},
        rules::{Reach, Scope},
    },
    report::Reply,
    text::one_line,
};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::app::settings::ConfigFiles;

/// Unrelated content in one state makes the judge less accurate.
const MOST_UNITS: usize = 12;
const FIRST_PAUSE_MS: f64 = 5000.0;

/// The decision model as Pi knows it.
#[derive(Debug, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Judge {
    pub host: String,
    pub context_window: usize,
    pub has_key: bool,
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct JudgeRequest {
    #[ts(type = r#"import("@earendil-works/pi-ai").ClassifierContext"#)]
    pub batch: Batch,
    pub timeout_ms: u32,
}

/// The result of Pi's `classify`.
#[derive(Debug, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct JudgeOutcome {
    stop_reason: String,
    error_message: String,
    #[ts(type = r#"import("@earendil-works/pi-ai").ClassifierResult["answers"]"#)]
    answers: Answers,
}

#[derive(Debug, Default)]
pub struct Curator {
    /// The model that was last looked up in Pi, and what was found.
    looked_up: String,
    judge: Option<Judge>,
    /// The user has just turned it on, and waits to be told where the text goes.
    owes_answer: bool,
    /// Why the last request failed.
    problem: Option<String>,
    /// Also holds requests back while one is out.
    backoff: Backoff,
}

fn curates(settings: &Settings) -> bool {
    settings.config.curator.enabled && settings.is_active()
}

impl Curator {
    /// A curator that the user has just switched on or off.
    pub fn switched(on: bool) -> Self {
        Self { owes_answer: on, ..Self::default() }
    }

    fn fail(&mut self, problem: String, now: f64) {
        self.backoff.fail(now, FIRST_PAUSE_MS);
        self.problem = Some(problem);
    }

    /// The steps to ask about now.
    fn units_due(&self, pruner: &Pruner, now: f64) -> Vec<usize> {
        let (session, settings) = (pruner.session(), pruner.settings());
        // Only a request shows what other extensions keep from the model, so a resumed session waits for one.
        let is_due = curates(settings)
            && self.backoff.allows(now)
            && session.checked == session.transcript.messages.len()
            && session.view_tokens() >= settings.config.curator.min_tokens;
        let scope = Scope::of(session, settings, Reach::Idle).filter(|scope| is_due && scope.can_recall);
        scope.map(|scope| curator::waiting(&scope)).unwrap_or_default()
    }

    /// The model to look up in Pi, if there is any work for the curator.
    pub fn judge_wanted<'a>(&self, pruner: &'a Pruner, now: f64) -> Option<&'a str> {
        let model = &pruner.settings().config.curator.model;
        let wanted = || self.looked_up != *model || !self.units_due(pruner, now).is_empty();
        (self.owes_answer || (curates(pruner.settings()) && wanted())).then_some(model)
    }

    /// Takes what Pi knows of the model, and gives the answer to `/pcn enable curator` if that is owed.
    pub fn judge_found(&mut self, pruner: &mut Pruner, files: &ConfigFiles, judge: Option<Judge>) -> Option<Reply> {
        let model = &pruner.settings().config.curator.model;
        let owes_answer = std::mem::take(&mut self.owes_answer);
        if self.looked_up != *model {
            *self = Self { looked_up: model.clone(), ..Self::default() };
        }
        self.judge = judge;
        if files.curator_consent.is_none() {
            let destination = self.destination(pruner.settings());
            pruner.notices().warn(format!("The curator is on in your config. {destination}"));
        }
        owes_answer.then(|| self.enabled(pruner.settings(), files))
    }

    pub fn request(&mut self, pruner: &Pruner, now: f64) -> Option<JudgeRequest> {
        let mut steps = self.units_due(pruner, now);
        // After a failure ask about fewer units, and others first, in case one of them was the cause.
        let failures = self.backoff.failures() as usize;
        let first = failures.checked_rem(steps.len())?;
        steps.rotate_left(first);
        steps.truncate((MOST_UNITS >> failures.min(MOST_UNITS)).max(1));
        let too_small = || "its window is too small for one unit".to_owned();
        let batch = self
            .usable()
            .and_then(|judge| Batch::new(pruner.session(), &steps, judge.context_window).ok_or_else(too_small));
        let batch = batch.map_err(|problem| self.fail(problem, now)).ok()?;
        let timeout_ms = pruner.settings().config.curator.timeout_ms;
        self.backoff.wait_until(now + f64::from(timeout_ms) + FIRST_PAUSE_MS);
        Some(JudgeRequest { batch, timeout_ms })
    }

    /// The verdicts to store. Anything but a whole, sound answer changes nothing.
    pub fn answered(&mut self, pruner: &Pruner, outcome: &JudgeOutcome, now: f64) -> Option<Record> {
        let (session, config) = (pruner.session(), &pruner.settings().config.curator);
        let verdicts = match outcome.stop_reason.as_str() {
            "stop" => curator::verdicts(&outcome.answers, config.threshold)
                .ok_or_else(|| "it answered with a probability outside 0 to 1".to_owned()),
            "aborted" => Err(format!("it gave no answer within {} ms (curator.timeoutMs)", config.timeout_ms)),
            _ => Err(cause_of(&outcome.error_message)),
        };
        let mut verdicts = verdicts.map_err(|problem| self.fail(problem, now)).ok()?;
        (self.problem, self.backoff) = Default::default();
        // The user may have moved to another branch meanwhile.
        let (transcript, known) = (&session.transcript, &session.view.verdicts);
        let units = transcript.steps[transcript.live_steps()].iter().map(|step| transcript.fingerprint(step));
        let open: Vec<u64> = units.filter(|&unit| known.get(unit).is_none()).collect();
        verdicts.retain(|verdict| verdict.fingerprint().is_some_and(|unit| open.contains(&unit)));
        let decision = (!verdicts.is_empty()).then_some(Decision::Judge { verdicts })?;
        session.record(Cause::Curator, vec![decision])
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
