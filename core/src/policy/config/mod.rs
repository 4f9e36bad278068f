//! `config.yaml`: its keys, and reading its text.

mod globs;
mod schema;

pub use schema::*;

use crate::model::transcript::MOST_COPIES;

/// Why a config cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct ConfigError {
    pub line: u64,
    pub cause: String,
}

pub fn parse(source: &str) -> Result<Config, ConfigError> {
    let invalid = |line: u64, cause: String| ConfigError { line, cause };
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
    let lacks_a_part =
        |model: &str| model.split_once('/').is_none_or(|(provider, id)| provider.is_empty() || id.is_empty());
    if !config.compaction.model.trim().is_empty() && lacks_a_part(&config.compaction.model) {
        return Some((
            &["compaction"],
            "model must be a provider and an id, such as anthropic/claude-haiku-5-5".into(),
        ));
    }
    if lacks_a_part(model) {
        return Some((&["model"], "model must be a provider and an id, such as typesafe/jev-latest".into()));
    }
    (!(1..=600_000).contains(timeout_ms)).then(|| (&["timeoutMs"][..], "timeoutMs must be from 1 to 600000".into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(source: &str) -> std::result::Result<Config, String> {
        parse(source).map_err(|error| format!("config.yaml, {error}"))
    }

    #[test]
    fn empty_sections_mean_defaults() {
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
    fn errors_name_the_line_and_cause() {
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
