//! Which earlier messages the model is still drawing on.
//!
//! Each line and each name belongs to the latest message that holds it. When a step or a prompt takes one over, it has
//! used the message that had it. When a result does, that message has only become less unique.

use ahash::AHashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::Transcript;
use crate::model::entry::Kind;

/// Shorter lines, such as `} else {`, are the same in any file.
const SHORTEST_LINE: usize = 12;
/// Twice what Pi lets a tool return. It bounds the memory that one message can take.
const MOST_LINES: usize = 4000;

/// Uses are followed for between one and two times this many steps, so a long history costs no more than a short one.
const SPAN: usize = 250;

/// What has become of one message's content.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Use {
    /// The last step that repeated one of its lines, or else its own.
    pub of_line: usize,
    /// The same for its names.
    pub of_name: usize,
    lines: u32,
    /// Those that no later message has.
    own_lines: u32,
}

impl Use {
    /// The share of its lines that would be gone from the view with it. Never quite 0.
    pub fn unique_share(&self) -> f64 {
        f64::from(self.own_lines + 1) / f64::from(self.lines + 1)
    }
}

#[derive(Debug, Default)]
pub(super) struct Uses {
    /// One for each message from `first` on, as far as they have been read.
    all: Vec<Use>,
    first: usize,
    /// Places in `all`, by half of a hash. A rare collision only makes one message look used.
    lines: AHashMap<u32, u32>,
    names: AHashMap<u32, u32>,
}

impl Uses {
    /// Reads the messages that are new.
    fn catch_up(&mut self, transcript: &Transcript) {
        let oldest = (transcript.steps.len() / SPAN).checked_sub(1).filter(|&span| span > 0);
        let first = oldest.map_or(0, |span| transcript.steps[span * SPAN].message).max(transcript.live_from);
        if self.first != first {
            *self = Self { first, ..Self::default() };
        }
        for index in self.first + self.all.len()..transcript.messages.len() {
            let (message, place) = (&transcript.messages[index], self.all.len() as u32);
            let (step, is_use) = (message.step, matches!(message.kind, Kind::Assistant | Kind::User));
            let (text, mut own) = (transcript.text(index), 0);
            let lines = text.lines().take(MOST_LINES).map(str::trim_ascii).filter(|line| line.len() >= SHORTEST_LINE);
            for line in lines {
                match self.lines.insert(xxh3_64(line.as_bytes()) as u32, place) {
                    Some(owner) if owner == place => continue,
                    Some(owner) => {
                        let earlier = &mut self.all[owner as usize];
                        earlier.own_lines -= 1;
                        earlier.of_line = if is_use { step } else { earlier.of_line };
                    }
                    None => {}
                }
                own += 1;
            }
            self.all.push(Use { of_line: step, of_name: step, lines: own, own_lines: own });
            for name in transcript.names(index) {
                if let Some(owner) = self.names.insert(name.key as u32, place).filter(|_| is_use) {
                    self.all[owner as usize].of_name = step;
                }
            }
        }
    }
}

impl Transcript {
    /// Finds the lines and names of the new messages now, and not when they are first asked for.
    pub fn read_ahead(&self) {
        self.uses.borrow_mut().catch_up(self);
    }

    /// What has become of a message's content. One that is too old to be followed counts as never used.
    pub fn use_of(&self, index: usize) -> Use {
        let mut uses = self.uses.borrow_mut();
        uses.catch_up(self);
        let unused = Use { of_line: self.messages[index].step, of_name: self.messages[index].step, ..Use::default() };
        index.checked_sub(uses.first).map_or(unused, |place| uses.all[place])
    }
}
