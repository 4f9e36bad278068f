//! Whether a recalled copy of a file still matches the file. An edit made against an outdated copy fails, or worse.

use crate::model::transcript::{Action, Call, Message, Operation, Transcript, stops_short};

/// What is known of a file as it is now.
pub enum OnDisk {
    Text(String),
    Missing,
    Unknown,
}

/// Reads the file at an absolute path.
pub type Disk<'a> = &'a dyn Fn(&str) -> OnDisk;

/// No more files than this are read for one message.
const MOST_FILES: usize = 16;

/// Words for the heading of a recalled message whose text is `original`. Empty if no file is known to differ.
pub fn warning(transcript: &Transcript, message: &Message, original: &str, disk: Disk) -> &'static str {
    let calls = transcript.calls_behind(message);
    let touches = calls.iter().flat_map(|call| call.touches.iter().map(move |touch| (call, touch)));
    // A result shows what its call read, and a step what its calls wrote.
    let shown = touches.filter(|(_, touch)| (touch.operation == Operation::Read) == message.call.is_some());
    let warnings = shown.take(MOST_FILES).filter_map(|(call, touch)| {
        let was_changed = transcript.files.all[touch.file].last_change > Some(message.step);
        let differs = match disk(&transcript.files.absolute(touch.file)) {
            OnDisk::Missing if message.failed => false,
            OnDisk::Missing if !was_changed => return Some(", as it was then; the file is not on disk now"),
            OnDisk::Text(now) => {
                shows_file(call, touch.is_whole, message, original, &now).map_or(was_changed, |same| !same)
            }
            _ => was_changed,
        };
        differs.then_some(", as it was then; the file has been changed since")
    });
    warnings.min().unwrap_or_default()
}

/// Whether a message whose text is `original` agrees with the file as it is `now`. None where the message does not hold
/// the file's text in a form that can be compared.
pub fn shows_file(call: &Call, is_whole: bool, message: &Message, original: &str, now: &str) -> Option<bool> {
    let [original, now] = [original, now].map(|text| text.trim_start_matches('\u{feff}').replace("\r\n", "\n"));
    match call.action {
        _ if message.failed || message.images > 0 => None,
        Action::Read { first_line } => {
            let from_there: String = now.split_inclusive('\n').skip(first_line - 1).collect();
            Some(
                stops_short(&original)
                    .map_or(from_there.trim_end() == original.trim_end(), |part| from_there.starts_with(part)),
            )
        }
        Action::Write => {
            call.argument("content").map(|content| content.replace("\r\n", "\n").trim_start_matches('\u{feff}') == now)
        }
        Action::Edit if !message.released => {
            Some(call.replacements().all(|(_, new)| now.contains(&new.replace("\r\n", "\n"))))
        }
        Action::Shell if message.call.is_some() && is_whole => {
            // `cat -n` puts a number and a tab before each line.
            let unnumbered = original.lines().map(|line| {
                line.split_once('\t')
                    .filter(|(number, _)| number.trim().parse::<u32>().is_ok())
                    .map_or(line, |(_, rest)| rest)
            });
            Some(
                original.contains(now.trim_end()) || unnumbered.collect::<Vec<_>>().join("\n").contains(now.trim_end()),
            )
        }
        // A part of one file, as `sed -n` prints it.
        Action::Shell if message.call.is_some() && call.touches.len() == 1 && call.output.is_only_files => {
            let is_plain =
                call.command().is_some_and(|command| !command.contains(['|', ';']) && !command.contains("echo"));
            is_plain.then(|| original.lines().all(|line| now.contains(line)))
        }
        _ => None,
    }
}
