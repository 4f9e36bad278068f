//! Learning what the provider counts for each kind of content.
//!
//! Between two calls the prompt grows by a known amount of text, hidden reasoning, images and steps, and the usage says
//! by how many tokens. A least-squares fit over those differences gives a price in tokens for each kind, so that none
//! skews another. What the fit does not explain of the last prompt is carried as an offset.

use crate::model::{
    route::Route,
    view::{Content, Weights},
};

const KINDS: usize = 4;
type Vector = [f64; KINDS];

/// How far each first guess may be off: for a token of text, one of hidden reasoning, an image and a step.
const DOUBT: Vector = [0.25, 0.5, 600.0, 25.0];
/// Older calls count for less, since the kind of text changes as the work does.
const MEMORY: f64 = 0.98;
/// Estimates are never off by more than this factor. Usage that says so is not about what we see.
const PLAUSIBLE: f64 = 4.0;

#[derive(Clone, Debug)]
pub struct Calibration {
    guess: Vector,
    /// The normal equations of the calls so far.
    products: [Vector; KINDS],
    moments: Vector,
    /// The provider's tokens for one of each kind.
    tokens: Vector,
    /// The provider's tokens that `tokens` does not explain, in the first prompt and in the last.
    first_offset: Option<f64>,
    offset: f64,
}

impl Default for Calibration {
    fn default() -> Self {
        Self::new(&Route::default(), 1.0)
    }
}

fn dot(a: Vector, b: Vector) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

impl Calibration {
    /// `scale` is the best guess for text.
    pub fn new(route: &Route, scale: f64) -> Self {
        let guess = [scale, 0.0, f64::from(route.image_tokens()), 0.0];
        Self {
            guess,
            products: Default::default(),
            moments: Vector::default(),
            tokens: guess,
            first_offset: None,
            offset: 0.0,
        }
    }

    /// The provider's tokens for each estimated token of text.
    pub fn scale(&self) -> f64 {
        self.tokens[0]
    }

    pub fn weights(&self) -> Weights {
        let [_, hidden_reasoning, image, step] = self.tokens.map(|tokens| tokens / self.scale());
        Weights {
            hidden_reasoning,
            image: image as u32,
            step: step as u32,
            offset: (self.offset / self.scale()) as i32,
        }
    }

    /// The provider's tokens for this content, without any offset.
    pub fn tokens_of(&self, content: Content) -> f64 {
        dot(self.tokens, content.amounts())
    }

    /// Reasoning that comes with a signature is sent back in it.
    pub(super) fn expect_replayed_reasoning(&mut self) {
        if std::mem::replace(&mut self.guess[1], 1.0) == 0.0 {
            self.solve();
        }
    }

    /// Learns from a prompt that grew from `before` to `after` by this many tokens, with nothing else changed.
    pub(super) fn note_growth(&mut self, before: Content, after: Content, tokens: f64) {
        let added: Vector = std::array::from_fn(|kind| after.amounts()[kind] - before.amounts()[kind]);
        let (least, most) = (added[0] / PLAUSIBLE, PLAUSIBLE * dot(added, [1.0, 1.0, 2000.0, 50.0]));
        if (least..=most).contains(&tokens) {
            // The error of an estimate grows with the text, so each token counts the same, whatever its message.
            self.learn(added, tokens, 900.0 + 20.0 * added[0]);
        }
    }

    /// Learns from a first prompt, of which a provider's own preamble is an unknown part.
    pub(super) fn note_start(&mut self, content: Content, tokens: f64) {
        if (1.0 / PLAUSIBLE..=PLAUSIBLE).contains(&(tokens / self.tokens_of(content))) {
            self.learn(content.amounts(), tokens, 250_000.0 + 20.0 * f64::from(content.text));
        }
    }

    fn learn(&mut self, amounts: Vector, tokens: f64, variance: f64) {
        for (kind, amount) in amounts.iter().enumerate() {
            self.moments[kind] = MEMORY * self.moments[kind] + amount * tokens / variance;
            self.products[kind] =
                std::array::from_fn(|other| MEMORY * self.products[kind][other] + amount * amounts[other] / variance);
        }
        self.solve();
    }

    /// One kind at a time, each held to what is possible.
    fn solve(&mut self) {
        let bounds = [(1.0 / PLAUSIBLE, PLAUSIBLE), (0.0, 1.0), (0.0, 10_000.0), (0.0, 200.0)];
        for kind in (0..16).flat_map(|_| 0..KINDS) {
            let (prior, own) = (DOUBT[kind].powi(-2), self.products[kind][kind]);
            let others = dot(self.products[kind], self.tokens) - own * self.tokens[kind];
            let best = (self.moments[kind] - others + prior * self.guess[kind]) / (own + prior);
            self.tokens[kind] = best.clamp(bounds[kind].0, bounds[kind].1);
        }
    }

    /// Takes the provider's count as the size of this content. A count far below ours is believed only if `is_edited`,
    /// since a server that cuts long prompts reports what it kept.
    pub(super) fn anchor(&mut self, content: Content, tokens: f64, is_edited: bool) {
        if is_edited || tokens * PLAUSIBLE >= self.tokens_of(content) {
            self.offset = tokens - self.tokens_of(content);
            self.first_offset.get_or_insert(self.offset);
        }
    }

    /// Most of the history has gone, and with it whatever of the offset came from there.
    pub(super) fn forget_history(&mut self) {
        self.offset = self.offset.min(self.first_offset.unwrap_or(0.0)).max(0.0);
    }
}
