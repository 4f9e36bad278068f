//! Settings: `config.yaml` and the project's markers.

pub mod consent;
mod place;
mod schema;

use std::path::Path;

pub use place::{Marker, Place};
pub use schema::*;

use crate::{
    disk,
    error::{Error, Result},
    transcript::MOST_COPIES,
};

#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub config: Config,
    /// Why the config file cannot be used. `config` then holds what was last in force, and no removal is made.
    pub problem: Option<String>,
    pub disabled: bool,
    pub dashboard_disabled: bool,
    /// The config file may have come with the project, and its `curator.enabled` or `curator.model` was ignored.
    pub curator_overruled: bool,
    /// Whether the user has switched the curator for this project. `config.curator.enabled` takes this into account.
    pub curator_consent: Option<bool>,
    /// The curator's section as the file has it.
    curator_as_written: Curator,
    /// The text that `config` came from, so that an unchanged file is not parsed again.
    source: Option<String>,
}

impl Settings {
    pub fn reload(&mut self, place: &Place) {
        self.disabled = place.marker(Marker::Disabled).exists();
        self.dashboard_disabled = place.marker(Marker::DashboardDisabled).exists();
        let loaded = self.reload_config(place).and_then(|()| self.reload_curator(place));
        self.config.curator.enabled &= loaded.is_ok();
        self.problem = loaded.err().map(|error| error.to_string());
    }

    /// Only the user says whether conversation text is sent away, and where to.
    fn reload_curator(&mut self, place: &Place) -> Result<()> {
        let (mut curator, default) = (self.curator_as_written.clone(), Curator::default());
        self.curator_overruled = false;
        if !consent::is_users_own_config(place) {
            let path = place.user_config_file();
            let own = parse(&disk::read_text(&path)?.unwrap_or_default(), &path)?.curator;
            self.curator_overruled =
                (curator.enabled && !own.enabled) || (curator.model != own.model && curator.model != default.model);
            (curator.enabled, curator.model) = (own.enabled, own.model);
        }
        self.curator_consent = consent::read(place)?;
        curator.enabled = self.curator_consent.unwrap_or(curator.enabled);
        self.config.curator = curator;
        Ok(())
    }

    fn reload_config(&mut self, place: &Place) -> Result<()> {
        let path = place.config_file();
        let source = disk::read_text(&path)?;
        if source.is_none() && place.chosen_config().is_some() {
            return Err(Error::Refused(format!("PCN_CONFIG_PATH names {}, which does not exist", path.display())));
        }
        if source != self.source {
            self.config = parse(source.as_deref().unwrap_or_default(), &path)?;
            self.curator_as_written = self.config.curator.clone();
            self.source = source;
        }
        Ok(())
    }

    pub fn has_file(&self) -> bool {
        self.source.is_some()
    }

    /// Whether the package may act on its own: it is on, and knows what the user wants.
    pub fn is_active(&self) -> bool {
        !self.disabled && self.problem.is_none()
    }
}

fn parse(source: &str, path: &Path) -> Result<Config> {
    let invalid = |line: u64, cause: String| Error::Settings { path: path.to_owned(), line, cause };
    let config = serde_saphyr::from_str::<Option<Config>>(source).map_err(|error| {
        let line = error.location().map_or(1, |location| location.line());
        let message = error.without_snippet().to_string();
        let cause = message
            .split(" at line ")
            .flat_map(|text| text.split(", set DuplicateKeyPolicy"))
            .next()
            .unwrap_or_default();
        let written = source.lines().nth((line as usize).saturating_sub(1)).unwrap_or_default();
        invalid(line, format!("{cause} (in \"{}\")", crate::text::one_line(written, 60)))
    })?;
    let config = config.unwrap_or_default();
    let Some((keys, cause)) = contradiction(&config) else { return Ok(config) };
    let sets =
        |key: &&str| source.lines().position(|line| line.split('#').next().is_some_and(|code| code.contains(key)));
    Err(invalid(keys.iter().find_map(sets).unwrap_or(0) as u64 + 1, cause))
}

/// Values that parse but cannot be meant, with the keys that may be to blame.
fn contradiction(config: &Config) -> Option<(&'static [&'static str], String)> {
    let Truncation { enabled, head_lines, tail_lines, min_lines } = config.strategies.truncation;
    if enabled && min_lines < head_lines.saturating_add(tail_lines) {
        let cause = format!("minLines ({min_lines}) is below headLines ({head_lines}) plus tailLines ({tail_lines})");
        return Some((&["minLines", "headLines", "tailLines"], cause));
    }
    if !(1..=MOST_COPIES).contains(&config.strategies.deduplication.max_occurrences) {
        return Some((&["maxOccurrences"], format!("maxOccurrences must be from 1 to {MOST_COPIES}")));
    }
    let Curator { model, threshold, timeout_ms, .. } = &config.curator;
    if !(0.0..=1.0).contains(threshold) {
        return Some((&["threshold"], "threshold must be from 0 to 1".into()));
    }
    if model.split_once('/').is_none_or(|(provider, id)| provider.is_empty() || id.is_empty()) {
        return Some((&["model"], "model must be a provider and an id, such as typesafe/jev-latest".into()));
    }
    (!(1..=600_000).contains(timeout_ms)).then(|| (&["timeoutMs"][..], "timeoutMs must be from 1 to 600000".into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(source: &str) -> std::result::Result<Config, String> {
        parse(source, Path::new("config.yaml")).map_err(|error| error.to_string())
    }

    #[test]
    fn row_28_empty_sections_mean_defaults() {
        for source in
            ["", "# nothing\n", "strategies:\n", "strategies:\n  truncation:\n    minLines:\ndashboard: {}\n", "---\n"]
        {
            assert_eq!(parsed(source), Ok(Config::default()), "{source}");
        }
    }

    #[test]
    fn values_as_people_type_them() {
        let clean = parsed("dashboard:\n  port: 4000\n  enabled: false\n");
        assert_eq!(clean.as_ref().map(|config| config.dashboard.port), Ok(4000));
        for source in [
            "dashboard:\r\n  port: \"4000\"\r\n  enabled: no\r\n",
            "dashboard: {port: 4_000, enabled: 'false'} # quiet",
        ] {
            assert_eq!(parsed(source), clean, "{source}");
        }
    }

    #[test]
    fn row_28_errors_name_the_line_and_cause() {
        let errors = [
            "strategies:\n  truncation: [1,\n",
            "strategies:\n  truncaton:\n    enabled: false\n",
            "strategies:\n  truncation:\n    minLines: 20\n",
            "dashboard:\n  port: many\n",
            "dashboard:\n\tport: 1\n",
            "systemHint:\n  frequency: never\n",
            "dashboard:\n  port: 1\n  port: 2\n",
        ];
        insta::assert_snapshot!(errors.map(|source| parsed(source).unwrap_err()).join("\n"));
    }
}
