//! A provider that counts a request's tokens, keeps a prompt cache and writes a bill.

use crate::{
    model::{
        catalogue::{Cost, Model},
        entry::Usage,
    },
    text::tokens,
};

pub const MINUTE: f64 = 60_000.0;

fn model(api: &str, id: &str, [input, cache_read, cache_write]: [f64; 3], minutes: Option<f64>) -> Model {
    let cost = Cost { input, cache_read, cache_write, ..Cost::default() };
    let cache_ttl_ms = minutes.map(|minutes| minutes * MINUTE);
    Model { api: api.into(), id: id.into(), context_window: 1_000_000, cost, cache_ttl_ms, ..Model::default() }
}

/// A rewrite costs 25 reads, and any change loses all of the cache.
pub fn claude() -> Model {
    model("anthropic-messages", "claude-opus-5-5", [4.0, 0.2, 5.0], Some(5.0))
}

/// A rewrite costs 10 reads, and the cache serves up to the first change.
pub fn gpt() -> Model {
    model("openai-completions", "gpt-5-chat", [2.0, 0.2, 0.0], None)
}

/// Every token of every request is paid for in full.
pub fn uncached() -> Model {
    model("openai-completions", "qwen3.5-397b", [0.6, 0.0, 0.0], Some(0.0))
}

#[derive(Default)]
pub struct Provider {
    /// The last request, and when it came.
    last: (Vec<String>, f64),
    /// What was counted for each request.
    pub calls: Vec<Usage>,
}

impl Provider {
    /// `request` has the text of each message.
    pub fn serve(&mut self, model: &Model, request: Vec<String>, now: f64) -> Usage {
        let size =
            |messages: &[String]| messages.iter().map(|text| tokens::estimate(text) + tokens::FRAME).sum::<u32>();
        let (last, at) = &self.last;
        let common = last.iter().zip(&request).take_while(|(old, new)| old == new).count();
        let is_alive = model.cost.cache_read > 0.0 && now - at < model.cache_ttl_ms.unwrap_or(30.0 * MINUTE);
        let is_found = common == last.len() || model.api != "anthropic-messages";
        let cache_read = if is_alive && is_found { size(&request[..common]) } else { 0 };
        let input = size(&request) - cache_read;
        let Cost { cache_read: read, cache_write: write, input: plain, .. } = model.cost;
        let cost = (f64::from(cache_read) * read + f64::from(input) * write.max(plain)) / 1e6;
        self.last = (request, now);
        self.calls.push(Usage { input, cache_read, cost, ..Usage::default() });
        self.calls[self.calls.len() - 1]
    }

    pub fn dollars(&self) -> f64 {
        self.calls.iter().map(|usage| usage.cost).sum()
    }

    pub fn largest(&self) -> u32 {
        self.calls.iter().map(Usage::prompt).max().unwrap_or(0)
    }
}
