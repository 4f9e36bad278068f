//! `max-context.json`, in the project or in Pi's own folder. The project's file wins.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use crate::app::{
    disk,
    error::{Error, Result},
    settings::Place,
};
use pcn_core::policy::{Limit, limit::units};

const NAME: &str = "max-context.json";
const TOKENS: &str = "maxContextTokens";
const PROMPT: &str = "continuePrompt";

/// How the last reading of the file went.
#[derive(Debug, Default)]
pub struct LimitFile {
    /// The file that the limit in force came from.
    pub source: Option<PathBuf>,
    /// Why the file cannot be used.
    pub problem: Option<String>,
}

impl LimitFile {
    /// Reads the file again. None if it cannot be used.
    pub fn reload(&mut self, place: &Place) -> Option<Limit> {
        let loaded = Self::load(place);
        self.problem = loaded.as_ref().err().map(ToString::to_string);
        let (limit, source) = loaded.ok()?;
        self.source = source;
        Some(limit)
    }

    fn load(place: &Place) -> Result<(Limit, Option<PathBuf>)> {
        for path in [project_file(place), global_file(place)] {
            let Some(fields) = read(&path)? else { continue };
            let invalid = |cause: String| Error::Refused(format!("{}: {cause}", path.display()));
            let limit = match fields.get(TOKENS) {
                None | Some(Value::Null) => Limit::default(),
                Some(value) => {
                    units::parse_limit(&value.to_string()).map_err(|error| invalid(format!("{TOKENS} {error}")))?
                }
            };
            let continue_prompt = match fields.get(PROMPT) {
                None | Some(Value::Null) => None,
                Some(Value::String(prompt)) => Some(prompt.clone()).filter(|prompt| !prompt.trim().is_empty()),
                Some(_) => return Err(invalid(format!("{PROMPT} must be text"))),
            };
            return Ok((Limit { continue_prompt, ..limit }, Some(path)));
        }
        Ok(Default::default())
    }

    /// Sets the project's limit and keeps whatever else its file holds.
    pub fn save(place: &Place, limit: &Limit) -> Result<()> {
        let path = project_file(place);
        // A new project file hides the global one, whose prompt would be lost.
        let inherited =
            || limit.continue_prompt.iter().map(|prompt| (PROMPT.to_owned(), prompt.as_str().into())).collect();
        let mut fields = read(&path)?.unwrap_or_else(inherited);
        fields.insert(
            TOKENS.into(),
            limit.percent.map_or(limit.tokens.unwrap_or(0).into(), |percent| format!("{percent}%").into()),
        );
        disk::write_settings(&path, format!("{:#}\n", Value::Object(fields)).as_bytes())
    }
}

fn project_file(place: &Place) -> PathBuf {
    place.project_pi_dir().join(NAME)
}

fn global_file(place: &Place) -> PathBuf {
    Path::new(&place.agent_dir).join(NAME)
}

fn read(path: &Path) -> Result<Option<Map<String, Value>>> {
    let parse = |text: String| if text.trim().is_empty() { Ok(Map::new()) } else { serde_json::from_str(&text) };
    let text = disk::read_text(path)?;
    // Saving would write the replacement characters over the user's own.
    if let Some(line) = text.iter().flat_map(|text| text.lines()).position(|line| line.contains('\u{fffd}')) {
        return Err(Error::Settings { path: path.to_owned(), line: line as u64 + 1, cause: "it is not UTF-8".into() });
    }
    text.map(parse).transpose().map_err(|error| {
        let cause = error.to_string().split(" at line ").next().unwrap_or_default().to_owned();
        Error::Settings { path: path.to_owned(), line: error.line() as u64, cause }
    })
}
