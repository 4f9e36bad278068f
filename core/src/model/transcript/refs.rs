//! Refs: short names for the parts of a branch. They count from its start, so they never change.

use std::{fmt, str::FromStr};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ref {
    /// `r1`: a tool result.
    Result(usize),
    /// `s1`: a step's narration and calls.
    Step(usize),
    /// `t1`: a step's thinking.
    Thinking(usize),
    /// `u1`: any other message.
    Other(usize),
}

impl Ref {
    /// Counted from 0 among the refs of its kind.
    pub fn index(self) -> usize {
        let (Self::Result(index) | Self::Step(index) | Self::Thinking(index) | Self::Other(index)) = self;
        index
    }

    /// Another ref of the same kind.
    pub fn with_index(self, index: usize) -> Self {
        match self {
            Self::Result(_) => Self::Result(index),
            Self::Step(_) => Self::Step(index),
            Self::Thinking(_) => Self::Thinking(index),
            Self::Other(_) => Self::Other(index),
        }
    }
}

impl fmt::Display for Ref {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (letter, index) = match *self {
            Self::Result(index) => ('r', index),
            Self::Step(index) => ('s', index),
            Self::Thinking(index) => ('t', index),
            Self::Other(index) => ('u', index),
        };
        write!(out, "{letter}{}", index + 1)
    }
}

impl FromStr for Ref {
    type Err = ();

    /// Also takes a ref as it is copied from a stub: `R17`, `[pcn r17:`, `17`.
    fn from_str(text: &str) -> Result<Self, ()> {
        let text = text.trim_matches(|c: char| !c.is_ascii_alphanumeric()).to_ascii_lowercase();
        let text = text.strip_prefix("pcn").unwrap_or(&text).trim_start();
        let (letter, digits) = text.split_at(text.find(|c: char| c.is_ascii_digit()).ok_or(())?);
        let index = digits.parse::<usize>().ok().and_then(|number| number.checked_sub(1)).ok_or(())?;
        match letter {
            "r" | "" => Ok(Self::Result(index)),
            "s" => Ok(Self::Step(index)),
            "t" => Ok(Self::Thinking(index)),
            "u" => Ok(Self::Other(index)),
            _ => Err(()),
        }
    }
}
