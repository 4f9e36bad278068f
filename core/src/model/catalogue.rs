//! A model as Pi's catalogue describes it.

use super::json::Json;

/// How Pi names a model in a reply.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ModelName {
    pub api: String,
    pub provider: String,
    pub id: String,
}

/// Looks a model up among those that Pi knows.
pub type Catalogue<'a> = &'a dyn Fn(&ModelName) -> Option<Model>;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Model {
    pub api: String,
    pub provider: String,
    pub id: String,
    /// For display. It may tell the family where the id does not, as with a Bedrock profile.
    pub title: String,
    pub context_window: u32,
    /// Pi sends it a short placeholder for each image.
    pub is_text_only: bool,
    pub cost: Cost,
    /// Pi asks the provider for its long-lived cache.
    pub long_retention: bool,
    /// The cache's lifetime, where the catalogue states one.
    pub cache_ttl_ms: Option<f64>,
    /// Pi sends an empty reasoning field where a message has none.
    pub fills_reasoning: bool,
    /// Pi declares a new tool at its place in the conversation, so that all before it stays as it was.
    pub adds_tools_in_place: bool,
}

impl Model {
    /// `long_retention` is whether Pi asks providers for their long cache (`PI_CACHE_RETENTION=long`).
    pub fn read(model: &impl Json, long_retention: bool) -> Self {
        let provider = model.string_at("provider");
        let is_deepseek = provider == "deepseek" || model.string_at("baseUrl").to_lowercase().contains("deepseek.com");
        let fills = || model.field("compat")?.field("requiresReasoningContentOnAssistantMessages")?.boolean();
        let seconds = || model.field("promptCache")?.field(if long_retention { "long" } else { "short" })?.number();
        let supports = |what: &str| model.field("compat").is_some_and(|compat| compat.is_true_at(what));
        let additions = [
            "supportsMidConvoToolChanges",
            "supportsMidConvoToolAdditions",
            "supportsAdditionalTools",
            "supportsToolSearch",
        ];
        Self {
            api: model.string_at("api"),
            provider,
            id: model.string_at("id"),
            title: model.string_at("name"),
            context_window: model.count_at("contextWindow"),
            is_text_only: model
                .field("input")
                .is_some_and(|input| input.items().iter().all(|kind| kind.string().as_deref() != Some("image"))),
            long_retention,
            cost: model.field("cost").map(|cost| Cost::read(&cost)).unwrap_or_default(),
            cache_ttl_ms: seconds().map(|seconds| 1000.0 * seconds),
            fills_reasoning: fills().unwrap_or(is_deepseek) && model.is_true_at("reasoning"),
            adds_tools_in_place: supports("supportsMidConvoSystemMessages") && additions.into_iter().any(supports),
        }
    }

    /// One of Pi's virtual models, which picks another model for each request.
    pub fn is_router(&self) -> bool {
        self.api == "pi-virtual"
    }

    pub fn is_named(&self, name: &ModelName) -> bool {
        self.id == name.id && self.provider == name.provider && self.api == name.api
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
