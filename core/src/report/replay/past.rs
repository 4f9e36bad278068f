//! What the analytics database would have learnt from the sessions that were replayed so far.

use std::collections::{BTreeMap, VecDeque};

use super::file::Recording;
use crate::{
    model::{
        entry::{Entry, Kind},
        inventory::{Habits, RECENT_STEPS, ToolUse},
    },
    policy::Settings,
};

/// These bound its size. More idle sessions than this would hardly change the shelf.
const MOST_TOOLS: usize = 2000;
const MOST_IDLE_SESSIONS: usize = 200;

/// Steps of one session.
#[derive(Clone, Copy, Debug, Default)]
struct Stretch {
    /// The time of the last, in milliseconds since the epoch.
    at: f64,
    steps: u32,
    /// Their prompts together.
    tokens: f64,
}

impl Stretch {
    fn add(&mut self, reply: &Entry) {
        *self = Self { at: reply.at, steps: self.steps + 1, tokens: self.tokens + f64::from(reply.usage.prompt()) };
    }
}

/// The lists are in order of time.
#[derive(Debug, Default)]
pub struct Past {
    /// For each tool, the sessions that offered it since its last call.
    idle: BTreeMap<String, VecDeque<Stretch>>,
    latest: VecDeque<Stretch>,
}

impl Past {
    /// The habits as this session began. It then counts among them, so sessions must come in the order of their start.
    pub fn admit(&mut self, recording: &Recording, settings: &Settings) -> Habits {
        let analytics = &settings.config.analytics;
        if !analytics.enabled {
            return Habits::default();
        }
        let began = recording.own_replies().next().map_or(0.0, |reply| reply.at);
        let keep_from = analytics.keeps_from(began);
        for sessions in self.idle.values_mut().chain([&mut self.latest]) {
            sessions.retain(|session| session.at >= keep_from);
        }
        self.idle.retain(|_, sessions| !sessions.is_empty());
        let habits = self.habits();
        self.note(recording);
        habits
    }

    fn habits(&self) -> Habits {
        let steps = |sessions: &VecDeque<Stretch>| sessions.iter().map(|session| session.steps).sum::<u32>();
        let used = |idle: &VecDeque<Stretch>| ToolUse {
            idle_sessions: idle.len() as u32,
            idle_steps: steps(idle),
            used_at: None,
        };
        let all_steps = f64::from(steps(&self.latest));
        Habits {
            tools: self.idle.iter().map(|(name, idle)| (name.clone(), used(idle))).collect(),
            steps: all_steps / self.latest.len().max(1) as f64,
            request_tokens: self.latest.iter().map(|session| session.tokens).sum::<f64>() / all_steps.max(1.0),
        }
    }

    fn note(&mut self, recording: &Recording) {
        // For each tool: whether it is on offer now, and the steps that it was.
        let (mut whole, mut offers) = (Stretch::default(), BTreeMap::<&str, (bool, Stretch)>::new());
        for entry in &recording.entries {
            for tool in entry.parts.iter().filter(|part| part.is_tool) {
                offers.entry(&tool.name).or_default().0 = !tool.text.is_empty();
            }
            if recording.is_own_reply(entry) {
                whole.add(entry);
                offers.values_mut().filter(|(is_on, _)| *is_on).for_each(|(_, offer)| offer.add(entry));
            }
        }
        let own = recording.entries.iter().filter(|entry| entry.kind != Kind::Aside && entry.at >= recording.forked_at);
        for call in own.flat_map(|entry| &entry.calls) {
            offers.remove(call.name.as_str());
            self.idle.remove(&call.name);
        }
        for (name, (_, offer)) in offers.into_iter().filter(|(_, (_, offer))| offer.steps > 0) {
            if self.idle.len() < MOST_TOOLS || self.idle.contains_key(name) {
                let idle = self.idle.entry(name.to_owned()).or_default();
                idle.drain(..(idle.len() + 1).saturating_sub(MOST_IDLE_SESSIONS));
                idle.push_back(offer);
            }
        }
        self.latest.extend((whole.steps > 0).then_some(whole));
        while self.latest.iter().skip(1).map(|session| session.steps).sum::<u32>() >= RECENT_STEPS {
            self.latest.pop_front();
        }
    }
}
