//! The model that a request goes to: what it costs, how it caches, and what it accepts.

use super::json::Json;

const MINUTE: f64 = 60_000.0;

/// How Pi names a model in a reply.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ModelName {
    pub api: String,
    pub provider: String,
    pub id: String,
}

/// Looks a model up among those that Pi knows.
pub type Catalogue<'a> = &'a dyn Fn(&ModelName) -> Option<Model>;

/// A model as Pi's catalogue describes it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Model {
    pub api: String,
    pub provider: String,
    pub id: String,
    pub context_window: u32,
    pub cost: Cost,
    pub cache_ttl_ms: Option<f64>,
    /// Pi sends an empty reasoning field where a message has none.
    pub fills_reasoning: bool,
}

impl Model {
    /// `long_retention` is whether Pi asks providers for their long cache (`PI_CACHE_RETENTION=long`).
    pub fn read(model: &impl Json, long_retention: bool) -> Self {
        let provider = model.string_at("provider");
        let is_deepseek = provider == "deepseek" || model.string_at("baseUrl").to_lowercase().contains("deepseek.com");
        let fills = || model.field("compat")?.field("requiresReasoningContentOnAssistantMessages")?.boolean();
        let seconds = || model.field("promptCache")?.field(if long_retention { "long" } else { "short" })?.number();
        Self {
            api: model.string_at("api"),
            provider,
            id: model.string_at("id"),
            context_window: model.count_at("contextWindow"),
            cost: model.field("cost").map(|cost| Cost::read(&cost)).unwrap_or_default(),
            cache_ttl_ms: seconds().map(|seconds| 1000.0 * seconds),
            fills_reasoning: fills().unwrap_or(is_deepseek) && model.is_true_at("reasoning"),
        }
    }

    pub fn name(&self) -> ModelName {
        ModelName { api: self.api.clone(), provider: self.provider.clone(), id: self.id.clone() }
    }
}

/// US dollars for a million tokens.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cost {
    pub input: f64,
    pub output: f64,
    pub cache_read: f64,
    pub cache_write: f64,
    /// The size of prompt from which a tier applies.
    pub input_tokens_above: u32,
    pub tiers: Vec<Cost>,
}

impl Cost {
    fn read(cost: &impl Json) -> Self {
        Self { tiers: cost.items_at("tiers").iter().map(Self::read_tier).collect(), ..Self::read_tier(cost) }
    }

    fn read_tier(tier: &impl Json) -> Self {
        let [input, output, cache_read, cache_write] =
            ["input", "output", "cacheRead", "cacheWrite"].map(|name| tier.number_at(name));
        let input_tokens_above = tier.count_at("inputTokensAbove");
        Self { input, output, cache_read, cache_write, input_tokens_above, tiers: Vec::new() }
    }
}

/// US dollars for one prompt token.
#[derive(Clone, Copy, Debug)]
pub struct Prices {
    pub read: f64,
    pub write: f64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Family {
    Claude,
    Gpt,
    Gemini,
    DeepSeek,
    Kimi,
    Glm,
    Grok,
    #[default]
    Unknown,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Route {
    pub model: Model,
    pub family: Family,
    /// Major and minor, from the id.
    pub version: (u32, u32),
    /// Thinking is valid only while everything before it stays as it was.
    pub binds_thinking: bool,
}

impl Route {
    pub fn new(model: Model) -> Self {
        let id = model.id.to_ascii_lowercase();
        let families = [
            // Open weights run behind any chat template, whatever they were distilled from.
            ("distill", Family::Unknown),
            ("gpt-oss", Family::Unknown),
            ("claude", Family::Claude),
            ("gpt-", Family::Gpt),
            ("gemini", Family::Gemini),
            ("deepseek", Family::DeepSeek),
            ("kimi", Family::Kimi),
            ("glm-", Family::Glm),
            ("grok", Family::Grok),
        ];
        let (at, family) =
            families.iter().find_map(|(name, family)| Some((id.find(name)?, *family))).unwrap_or_default();
        let mut numbers = id[at..].split(|c: char| !c.is_ascii_digit()).filter(|digits| !digits.is_empty());
        // A longer number is a date.
        let mut number = || numbers.next().filter(|digits| digits.len() < 3).and_then(|digits| digits.parse().ok());
        let version = (number().unwrap_or(0), number().unwrap_or(0));
        let binds_thinking = match family {
            Family::Claude if id.contains("fable") || id.contains("mythos") => version >= (5, 1),
            Family::Claude => version >= (5, 5),
            Family::Gpt => version >= (6, 2),
            _ => false,
        };
        Self { model, family, version, binds_thinking }
    }

    /// Pi replays thinking, and a provider keeps a cache, only for the very same model.
    pub fn is_same_model(&self, other: &Self) -> bool {
        let (ours, theirs) = (&self.model, &other.model);
        ours.id == theirs.id && ours.provider == theirs.provider && ours.api == theirs.api
    }

    /// Whether a user message may follow a tool result or another user message, as a note does.
    pub fn accepts_notes(&self) -> bool {
        self.family != Family::Unknown && self.model.api != "mistral-conversations"
    }

    /// Whether the provider wants the thinking of finished turns back, so that none may be left out.
    pub fn requires_thinking(&self) -> bool {
        let takes_empty = self.model.api == "openai-completions" && self.model.fills_reasoning;
        match self.family {
            // Every thought there is a signature.
            _ if self.model.api == "google-interactions" => true,
            // K2 refuses an empty field too.
            Family::Kimi => !takes_empty || self.version.0 == 2,
            Family::DeepSeek => !takes_empty,
            _ => false,
        }
    }

    /// Whether the provider itself drops the thinking of finished turns, unbilled.
    pub fn ignores_old_thinking(&self) -> bool {
        let is = |name: &str| self.model.id.to_ascii_lowercase().contains(name);
        match self.family {
            _ if self.version == (0, 0) => false,
            Family::Claude => self.version < if is("opus") { (4, 5) } else { (4, 6) },
            Family::Gpt => self.model.api.ends_with("-responses") && self.version < (5, 6),
            _ => false,
        }
    }

    /// Whether the cache is found only at markers, so that a deep change rewrites every message.
    pub fn caches_at_breakpoints(&self) -> bool {
        self.family == Family::Claude || (self.model.api == "anthropic-messages" && self.model.cost.cache_write > 0.0)
    }

    pub fn cache_lifetime_ms(&self) -> f64 {
        // Where nobody states a lifetime, a long guess is safe: it never takes a warm cache for cold.
        self.model.cache_ttl_ms.unwrap_or(if self.caches_at_breakpoints() { 5.0 } else { 60.0 } * MINUTE)
    }

    pub fn has_prices(&self) -> bool {
        self.model.cost.input > 0.0
    }

    /// The prices for a prompt of this size. A model without any gets typical ones, of which only the ratio counts.
    pub fn prices(&self, prompt_tokens: u32) -> Prices {
        let base = &self.model.cost;
        let tiers = base.tiers.iter().filter(|tier| prompt_tokens > tier.input_tokens_above);
        let cost = tiers.max_by_key(|tier| tier.input_tokens_above).unwrap_or(base);
        let input = if cost.input > 0.0 { cost.input } else { 1.0 };
        let read = if cost.cache_read > 0.0 { cost.cache_read } else { input / 10.0 };
        let for_an_hour = self.caches_at_breakpoints() && self.cache_lifetime_ms() >= 60.0 * MINUTE;
        let write = if for_an_hour { 2.0 * input } else { cost.cache_write.max(input) };
        Prices { read: read / 1e6, write: write / 1e6 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn route(id: &str) -> Route {
        Route::new(Model { id: id.into(), ..Model::default() })
    }

    #[test]
    fn knows_which_models_bind_thinking() {
        for id in ["claude-opus-5-5", "claude-fable-5-1", "anthropic/claude-opus-5.5-fast", "openai.gpt-6.3-astra"] {
            assert!(route(id).binds_thinking, "{id}");
        }
        for id in ["claude-opus-5-20260801", "us.anthropic.claude-haiku-4-5-20251001-v1:0", "gpt-6-sol", "qwen3"] {
            assert!(!route(id).binds_thinking, "{id}");
        }
    }

    #[test]
    fn knows_which_models_ignore_old_thinking() {
        for id in ["claude-opus-4-1", "claude-sonnet-4-5-20250929", "claude-haiku-4-5", "claude-3-7-sonnet"] {
            assert!(route(id).ignores_old_thinking(), "{id}");
        }
        for id in ["claude-opus-4-5", "claude-sonnet-4-6", "claude-haiku-5-5", "~anthropic/claude-opus-latest"] {
            assert!(!route(id).ignores_old_thinking(), "{id}");
        }
    }

    #[test]
    fn notes_only_for_known_families() {
        assert!(route("gemini-3-pro").accepts_notes());
        for id in ["mistral-large", "gpt-oss-120b", "DeepSeek-R1-Distill-Llama", "my-local-model"] {
            assert!(!route(id).accepts_notes(), "{id}");
        }
    }
}
