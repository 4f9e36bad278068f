//! How large a request may be: the model's window, or the user's limit if that is lower.

use super::Settings;
use crate::{
    model::{bare_pi::PiCompaction, session::Session},
    text::abbreviate,
};

/// A forced sweep aims this far below the ceiling, so that the next steps do not hit it again.
const TARGET: f64 = 0.7;
/// The share of the window that a request may fill. Estimates can be a little low, and the reply needs room.
const WINDOW_SHARE: f64 = 0.96;
/// Beside the system prompt there must be room for a summary and a step.
const WORKING_ROOM: u32 = 5000;

/// Sizes in estimated tokens.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ceiling {
    /// Past this, old content goes.
    pub soft: u32,
    /// Past this, recent content goes too, and a fresh result is paged.
    pub hard: u32,
}

impl Ceiling {
    /// None with no limit and no known window.
    pub fn of(session: &Session, settings: &Settings) -> Option<Self> {
        let limit = working_limit(session, settings).map(|tokens| session.meter.uncalibrated(tokens));
        let ceilings = [limit.map(|limit| Self { soft: limit, hard: limit }), Self::of_window(session, settings)];
        ceilings.into_iter().flatten().reduce(|a, b| Self { soft: a.soft.min(b.soft), hard: a.hard.min(b.hard) })
    }

    /// The soft ceiling is where Pi would compact.
    pub(super) fn of_window(session: &Session, settings: &Settings) -> Option<Self> {
        let (window, meter) = (session.route.model.context_window, &session.meter);
        let soft = PiCompaction { enabled: true, ..settings.host.compaction }.threshold(window)?;
        let hard = ((f64::from(window) * WINDOW_SHARE) as u32).max(soft);
        Some(Self { soft: meter.uncalibrated(soft), hard: meter.uncalibrated(hard) })
    }

    /// Whether the model's window sets it. A limit has no room between its two sizes.
    pub(super) fn is_window(self) -> bool {
        self.soft < self.hard
    }

    /// The size that a forced sweep aims at.
    pub(super) fn target(self) -> u32 {
        (f64::from(self.soft) * TARGET) as u32
    }

    /// What is left for the rest once `tokens` are added.
    pub(super) fn less(self, tokens: u32) -> Self {
        let taken = tokens.min(self.target());
        Self { soft: self.soft - taken, hard: self.hard - taken }
    }
}

/// The limit that is held: the user's, or the least that leaves room to work in. A file may hold any limit, and the
/// tools can grow.
pub fn working_limit(session: &Session, settings: &Settings) -> Option<u32> {
    Some(settings.limit.tokens?.max(least_limit(session.transcript.system_tokens())))
}

/// A warning, if a larger limit than the user's is held.
pub fn limit_too_small(session: &Session, settings: &Settings) -> Option<String> {
    let (problem, least) = shortfall(settings.limit.tokens?, session.transcript.system_tokens())?;
    Some(format!("{problem} The context is held under {least} instead."))
}

/// Why no work can be done under `limit` beside `fixed` tokens of system prompt and tools, if none can.
pub fn too_small(limit: u32, fixed: u32) -> Option<String> {
    shortfall(limit, fixed).map(|(problem, least)| format!("{problem} Use {least} or more."))
}

/// What is wrong with too small a limit, and the least that would do.
fn shortfall(limit: u32, fixed: u32) -> Option<(String, String)> {
    (limit < least_limit(fixed)).then(|| {
        let [limit, least, fixed] = [limit, least_limit(fixed), fixed].map(abbreviate);
        (
            format!(
                "A limit of {limit} is too small to work in: the system prompt and tools alone take about {fixed}."
            ),
            least,
        )
    })
}

fn least_limit(fixed: u32) -> u32 {
    fixed.saturating_add(WORKING_ROOM).div_ceil(1000).saturating_mul(1000)
}

/// A warning, if the limit can never be reached.
pub fn limit_above_window(session: &Session, settings: &Settings) -> Option<String> {
    let (id, window) = (&session.route.model.id, session.route.model.context_window);
    let limit = settings.limit.tokens.filter(|&limit| window > 0 && limit > window)?;
    Some(format!(
        "The limit of {} is above the {} window of {id}. The window wins.",
        abbreviate(limit),
        abbreviate(window)
    ))
}
