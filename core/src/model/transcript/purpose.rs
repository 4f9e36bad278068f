//! What a result is for, where that is a reason to keep it. It follows the content, whichever tool or script brought it.

use serde_json::Value;

use super::{Action, Call, FileId, Message, Purpose, Transcript};
use crate::text::{lists, name_words};

const INSTRUCTION_FILES: &str = "skill.md agents.md agents.override.md claude.md claude.local.md gemini.md system.md \
    append_system.md copilot-instructions.md .cursorrules";
/// Words in the name of a tool that puts something to the user.
const ASKING: &str = "ask askuser askuserquestion question questions questionnaire interview approve approval confirm \
    confirmation clarify elicit elicitation feedback human";
/// How such tools start their results, after "User" or "The user".
const ANSWERING: &str =
    "wrote selected answered responded replied said says chose entered approved rejected declined denied has";
/// Arguments that hold a whole list of things to do.
const WHOLE_LISTS: &[&str] = &["todos", "todoList", "todo_list", "plan"];
/// A plan or a spec is looked for in this many of the latest prompts, and a file in this many of the latest skills.
const MOST_SOURCES: usize = 8;

/// Whether a tool of this name puts something to the user.
pub fn asks_user(tool: &str) -> bool {
    name_words(tool).iter().any(|word| lists(ASKING, word))
}

fn delivers_user_words(call: &Call, result: &Message) -> bool {
    let has = |name: &str| call.arguments.get(name).is_some();
    let is_question = has("questions") || (has("question") && (has("options") || has("choices")));
    let head = result.text[..result.text.floor_char_boundary(60)].to_ascii_lowercase();
    let verb = head.trim_start_matches("the ").strip_prefix("user ").and_then(|rest| rest.split([' ', ':']).next());
    // A permission gate turns any call into an error that may hold the user's reason.
    let sounds_like_it =
        verb.is_some_and(|verb| lists(ANSWERING, verb)) || head.contains("by user") || head.contains("by the user");
    let is_other = call.action == Action::Other;
    (is_other && (asks_user(&call.tool) || is_question)) || (sounds_like_it && (is_other || result.failed))
}

fn keeps_task_list(call: &Call) -> bool {
    let words = name_words(&call.tool);
    let has = |list: &str| words.iter().any(|word| lists(list, word));
    let is_named =
        has("todo todos todowrite todoread plan checklist") || (has("task tasks") && has("create add update list"));
    call.action == Action::Other && (is_named || holds_whole_list(call))
}

fn holds_whole_list(call: &Call) -> bool {
    WHOLE_LISTS.iter().any(|name| call.arguments.get(name).is_some_and(Value::is_array))
}

/// Whether the call replaces, empties or prints all of its list, so that earlier calls say nothing more.
fn restates_task_list(call: &Call) -> bool {
    let is_unfiltered = call.arguments.as_object().is_some_and(|arguments| arguments.len() == 1);
    let merges = call.arguments.get("merge") == Some(&Value::Bool(true));
    (holds_whole_list(call) && !merges) || (is_unfiltered && matches!(call.argument("action"), Some("list" | "clear")))
}

pub(super) fn is_instruction_file(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    is_skill(path) || name.ends_with(".mdc") || lists(INSTRUCTION_FILES, &name.to_ascii_lowercase())
}

fn is_skill(path: &str) -> bool {
    let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
    // A skill may be a single Markdown file in a folder of skills.
    name.eq_ignore_ascii_case("SKILL.md")
        || (name.ends_with(".md") && (folder == "skills" || folder.ends_with("/skills")))
}

/// A skill whose text is in the conversation.
#[derive(Debug)]
pub(super) struct Skill {
    message: usize,
    /// Its folder as `File::path` spells it, with the last slash. None if a tool loaded it by name.
    folder: Option<String>,
}

impl Transcript {
    /// Works out what a new result is for.
    pub(super) fn note_purpose(&mut self, index: usize) {
        let message = &self.messages[index];
        let Some(call) = self.call_of(message) else { return };
        let pointed_to: Vec<FileId> =
            call.files().filter(|&file| self.skill_points_to(&self.files.all[file].path)).collect();
        let read_skills =
            call.files().map(|file| &self.files.all[file].path).filter(|path| is_skill(path) && call.shows_files());
        let mut skills: Vec<Skill> =
            read_skills.map(|path| Skill { message: index, folder: Some(folder_of(path)) }).collect();
        let purpose = if call.with_nested().any(|call| delivers_user_words(call, message)) {
            Purpose::UserWords
        } else if message.failed {
            return;
        } else if call.with_nested().any(keeps_task_list) {
            Purpose::TaskList
        } else if call.with_nested().any(|call| name_words(&call.tool).iter().any(|word| word == "skill")) {
            skills.push(Skill { message: index, folder: None });
            Purpose::Skill
        } else if self.shows_brief(call) {
            Purpose::Brief
        } else {
            Purpose::Ordinary
        };
        let restated = (purpose == Purpose::TaskList && restates_task_list(call)).then(|| call.tool.clone());
        self.task_lists.extend(restated.map(|tool| (tool, index)));
        self.skills.extend(skills);
        pointed_to.into_iter().for_each(|file| self.files.all[file].instructs = true);
        self.messages[index].purpose = purpose;
    }

    /// Pi puts a skill that the user calls with `/skill:name` into the prompt.
    pub(super) fn note_skill_in_prompt(&mut self, index: usize) {
        let tag = self.messages[index].text.strip_prefix("<skill name=").and_then(|rest| rest.lines().next());
        if let Some(path) = tag.and_then(|tag| tag.split("location=\"").nth(1)?.split('"').next()) {
            self.skills.push(Skill { message: index, folder: Some(folder_of(&self.files.normalise(path))) });
        }
    }

    /// A skill points to the files of its own folder that it names, and to any document that it names.
    fn skill_points_to(&self, path: &str) -> bool {
        self.skills.iter().rev().take(MOST_SOURCES).any(|Skill { message, folder }| {
            let inside = match folder {
                Some(folder) => path.strip_prefix(folder.as_str()).filter(|_| !folder.is_empty()),
                None => path.split_once("skills/").and_then(|(_, below)| Some(below.split_once('/')?.1)),
            };
            let named_as = inside.or(is_document(path).then_some(path));
            named_as.is_some_and(|name| self.messages[*message].text.contains(name))
        })
    }

    fn shows_brief(&self, call: &Call) -> bool {
        let prompts = self.open_prompts.iter().rev().take(MOST_SOURCES).map(|&index| &self.messages[index]);
        let mut names = call.files().filter_map(|file| self.files.all[file].path.rsplit('/').next());
        call.shows_files()
            && names.any(|name| is_document(name) && prompts.clone().any(|prompt| prompt.text.contains(name)))
    }

    /// Whether a result belongs to the latest state of its tool's list: it is the last full statement of it, or a
    /// change since.
    pub fn is_current_task_list(&self, index: usize) -> bool {
        let message = &self.messages[index];
        let is_current = |call: &Call| self.task_lists.get(&call.tool).is_none_or(|&restated| restated <= index);
        message.purpose == Purpose::TaskList && self.call_of(message).is_some_and(is_current)
    }
}

fn is_document(path: &str) -> bool {
    [".md", ".mdx", ".rst"].iter().any(|ending| path.ends_with(ending))
}

fn folder_of(path: &str) -> String {
    path[..path.rfind('/').map_or(0, |slash| slash + 1)].to_owned()
}
