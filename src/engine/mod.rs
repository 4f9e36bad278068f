//! The engine of one Pi session: its settings, its branch, and the order in which things are decided.

mod compacting;
mod notices;
mod planning;

pub use compacting::{CompactionAdvice, CompactionPlan, CompactionReason, Outcome};
pub use notices::{Level, Notices};
use serde::{Deserialize, Serialize};

use crate::{
    compaction::Pacing,
    config::{Place, Settings},
    limit::Limit,
    recall::{Fetch, PAGE_BYTES, Recall},
    route::Model,
    session::{HINT_SECTION, Session},
    text::{compact, failures, plural},
    transcript::{Entry, RECALL_TOOL},
    view::Change,
};

/// What Pi is set to: the model, and its own compaction.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Host {
    pub model: Model,
    pub compacts: bool,
    pub reserve_tokens: u32,
    pub keep_recent_tokens: u32,
}

/// What the extension needs in order to send the view.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Frame<'a> {
    /// Only those that differ from the last frame's.
    pub changes: Vec<Change<'a>>,
    /// The last reply's usage describes a larger request than the next one.
    pub stale_usage: bool,
    /// A compaction of ours may become due at the end of a step.
    pub may_compact: bool,
    pub notices: Vec<String>,
}

#[derive(Default)]
pub struct Engine {
    pub place: Place,
    pub settings: Settings,
    pub limit: Limit,
    /// Why `max-context.json` cannot be used.
    pub limit_problem: Option<String>,
    pub host: Host,
    pub session: Session,
    pub notices: Notices,
    pub pacing: Pacing,
    pub ctx: crate::capture::Ctx,
    pub curator: crate::curator::Curator,
    pub observer: crate::dashboard::Observer,
}

impl Engine {
    pub fn new(place: Place) -> Self {
        failures::prepare();
        let mut engine = Self { session: Session::new(&place), place, ..Self::default() };
        engine.reload_settings();
        engine.reload_limit();
        engine
    }

    pub fn reload_settings(&mut self) {
        self.settings.reload(&self.place);
        if let Some(problem) = &self.settings.problem {
            self.notices.warn(format!("{problem}. Nothing more is removed from the context until this is fixed."));
        }
    }

    pub fn reload_limit(&mut self) {
        match Limit::load(&self.place) {
            Ok(limit) => (self.limit, self.limit_problem) = (limit, None),
            Err(error) => {
                self.notices.warn(format!("{error}. The limit in this file is not applied."));
                self.limit_problem = Some(error.to_string());
            }
        }
    }

    /// Forgets the branch, for another to be ingested.
    pub fn reset(&mut self) {
        self.session = Session::new(&self.place);
    }

    pub fn ingest(&mut self, entries: Vec<Entry>) {
        self.session.ingest(entries);
    }

    pub fn set_host(&mut self, host: Host) {
        self.session.aim_at(host.model.clone());
        self.host = host;
        if let Some(warning) = self.limit_above_window() {
            self.notices.warn(warning);
        }
    }

    pub fn limit_above_window(&self) -> Option<String> {
        let Model { id, context_window: window, .. } = &self.host.model;
        let limit = self.limit.tokens.filter(|limit| *window > 0 && limit > window)?;
        Some(format!(
            "The limit of {} is above the {} window of {id}. The window wins.",
            compact(limit),
            compact(*window)
        ))
    }

    /// Our section of the system prompt. One that is already cached stays while we are off: stubs may still stand.
    pub fn hint(&self, tools: &[String]) -> Option<&str> {
        let hint = &self.settings.config.system_hint;
        let misleads = hint.text.contains(RECALL_TOOL) && !tools.iter().any(|tool| tool == RECALL_TOOL);
        let wanted = (self.settings.is_active() && !misleads) || self.session.transcript.has_section(HINT_SECTION);
        (wanted && hint.enabled && !hint.text.trim().is_empty()).then_some(&hint.text)
    }

    pub fn render(&mut self) -> Frame<'_> {
        if self.session.unreadable > 0 {
            self.notices.warn(format!(
                "{} of decisions in this session cannot be read: damaged, or written by a newer version. \
                 What they removed is sent in full, and nothing is lost.",
                plural(self.session.unreadable, "record")
            ));
        }
        let may_compact = self.may_compact();
        let Session { transcript, view, route, meter, .. } = &mut self.session;
        let stale_usage = view.changed_from.is_some() || meter.compacted;
        Frame { changes: view.render(transcript, route), stale_usage, may_compact, notices: self.notices.take() }
    }

    pub fn recall<'a>(&'a self, fetch: Fetch<'a>) -> Recall<'a> {
        // At about four bytes a token, a page fills at most a quarter of the room.
        let page_bytes = self.ceiling().map_or(PAGE_BYTES, |ceiling| PAGE_BYTES.min(ceiling.soft as usize));
        Recall { session: &self.session, fetch, page_bytes }
    }

    /// Our part of the footer.
    pub fn footer(&self) -> String {
        let (view, raw) = (self.session.view_tokens(), self.session.raw_tokens());
        let state = match &self.settings {
            Settings { problem: Some(_), .. } => "pcn config error".into(),
            Settings { disabled: true, .. } => "pcn off".into(),
            _ if raw >= view.saturating_add(1000) => format!("pcn -{}", compact(raw - view)),
            _ => "pcn".into(),
        };
        match self.limit.tokens {
            Some(limit) => format!("{state} · ctx {}/{}", compact(view), compact(limit)),
            None => state,
        }
    }
}
