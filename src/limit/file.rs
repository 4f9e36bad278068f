//! `max-context.json`, in the project or in Pi's own folder. The project's file wins.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use super::units;
use crate::{
    config::Place,
    disk,
    error::{Error, Result},
};

const NAME: &str = "max-context.json";
const TOKENS: &str = "maxContextTokens";
const PROMPT: &str = "continuePrompt";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Limit {
    pub tokens: Option<u32>,
    /// The file that it came from.
    pub source: Option<PathBuf>,
    continue_prompt: Option<String>,
}

impl Limit {
    pub fn load(place: &Place) -> Result<Self> {
        for path in [project_file(place), global_file(place)] {
            let Some(fields) = read(&path)? else { continue };
            let invalid = |cause: String| Error::Refused(format!("{}: {cause}", path.display()));
            let tokens = match fields.get(TOKENS) {
                None | Some(Value::Null) => None,
                Some(value) => {
                    units::parse(&value.to_string()).map_err(|error| invalid(format!("{TOKENS} {error}")))?
                }
            };
            let continue_prompt = match fields.get(PROMPT) {
                None | Some(Value::Null) => None,
                Some(Value::String(prompt)) => Some(prompt.clone()).filter(|prompt| !prompt.trim().is_empty()),
                Some(_) => return Err(invalid(format!("{PROMPT} must be text"))),
            };
            return Ok(Self { tokens, source: Some(path), continue_prompt });
        }
        Ok(Self::default())
    }

    /// Sets the project's limit and keeps whatever else its file holds.
    pub fn save(&self, place: &Place, tokens: Option<u32>) -> Result<Self> {
        let path = project_file(place);
        // A new project file hides the global one, whose prompt would be lost.
        let inherited =
            || self.continue_prompt.iter().map(|prompt| (PROMPT.to_owned(), prompt.as_str().into())).collect();
        let mut fields = read(&path)?.unwrap_or_else(inherited);
        fields.insert(TOKENS.into(), tokens.unwrap_or(0).into());
        disk::write_settings(&path, format!("{:#}\n", Value::Object(fields)).as_bytes())?;
        Self::load(place)
    }

    pub fn continue_prompt(&self) -> &str {
        self.continue_prompt.as_deref().unwrap_or("continue where you left off")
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
