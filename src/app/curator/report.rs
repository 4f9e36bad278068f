//! What the user is told about the curator.

use pcn_core::{
    policy::{Pruner, Settings},
    report::Reply,
    text::{one_line, plural},
};

use super::{Curator, Judge};
use crate::app::{check::Check, settings::ConfigFiles};

const OVERRULED: &str = "curator.enabled and curator.model are ignored in a config file that may have come with the \
    project; set them in ~/.pi-ninja/config.yaml";

impl Curator {
    /// The judge's name, with its host where that is known.
    fn name(&self, settings: &Settings) -> String {
        let name = one_line(&settings.config.curator.model, 120);
        let judge = self.judge.as_ref().filter(|_| self.is_looked_up(settings));
        judge.map_or_else(|| name.clone(), |judge| format!("{name} at {}", one_line(&judge.host, 120)))
    }

    fn is_looked_up(&self, settings: &Settings) -> bool {
        self.looked_up == settings.config.curator.model
    }

    pub(super) fn destination(&self, settings: &Settings) -> String {
        format!(
            "It sends excerpts of your prompts, the model's replies, tool calls and their results to {}. \
             /pcn disable curator stops that.",
            self.name(settings)
        )
    }

    pub(super) fn usable(&self) -> Result<&Judge, String> {
        match &self.judge {
            None => Err("Pi knows no decision model of that name (curator.model)".into()),
            Some(Judge { has_key: false, .. }) => Err("Pi has no key for its provider; add one with /login".into()),
            Some(judge) => Ok(judge),
        }
    }

    /// The answer to `/pcn enable curator`.
    pub(super) fn enabled(&self, settings: &Settings, files: &ConfigFiles) -> Reply {
        let text = format!("The curator is on for this project. {}", self.destination(settings));
        match self.obstacle(settings).or_else(|| files.curator_overruled.then(|| OVERRULED.into())) {
            Some(caveat) => Reply::warning(format!("{text} But {caveat}.")),
            None => Reply::info(text),
        }
    }

    /// Why no request can be made at all.
    fn obstacle(&self, settings: &Settings) -> Option<String> {
        if !settings.is_active() {
            return Some("it waits while pruning is off or paused".into());
        }
        self.usable().err().filter(|_| self.is_looked_up(settings))
    }

    pub fn checks(&self, pruner: &Pruner, files: &ConfigFiles) -> Vec<Check> {
        let overruled = files.curator_overruled.then(|| Err(OVERRULED.into()));
        std::iter::once(self.health(pruner))
            .chain(overruled)
            .map(|finding| Check { name: "Curator", finding })
            .collect()
    }

    fn health(&self, pruner: &Pruner) -> Result<String, String> {
        let (settings, verdicts) = (pruner.settings(), &pruner.session().view.verdicts);
        if !settings.config.curator.enabled {
            return Ok("off, so nothing is sent to a judge (/pcn enable curator)".into());
        }
        let failures = plural(self.backoff.failures() as usize, "request");
        let failure =
            self.problem.as_ref().map(|problem| format!("{problem}. {failures} failed in a row; it tries again later"));
        let distrust = verdicts.distrusted.then(|| "it rejects nearly everything, so its verdicts are ignored".into());
        if let Some(problem) = self.obstacle(settings).or(failure).or(distrust) {
            return Err(format!("{}: {problem}", self.name(settings)));
        }
        let rejected = verdicts.all.iter().filter(|judged| !judged.verdict.keep).count();
        Ok(format!(
            "on, with {}; {} judged, {rejected} rejected",
            self.name(settings),
            plural(verdicts.all.len(), "unit")
        ))
    }
}
