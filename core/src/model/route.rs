//! The model that answers a request: what it costs, how it caches, and what it accepts.
//!
//! Where a fact is not known, the route assumes what cannot hurt: that the model is the newest of its family, that it
//! binds thinking, and that its cache is still warm.

use super::{catalogue::Model, entry::Usage};

pub const MINUTE: f64 = 60_000.0;
const HOUR: f64 = 60.0 * MINUTE;

/// US dollars for one token.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Prices {
    /// A prompt token that is read from the cache.
    pub read: f64,
    /// A prompt token that is not, in a request that fills the cache.
    pub write: f64,
    /// A prompt token in a request that passes the cache by, as a summary's does.
    pub input: f64,
    pub output: f64,
}

impl Prices {
    /// What a token costs more when it has to be written again.
    pub fn rewrite(&self) -> f64 {
        self.write - self.read
    }

    /// What a prompt of this size costs, with `cached` of its tokens read from the cache.
    pub fn of_prompt(&self, tokens: f64, cached: f64) -> f64 {
        cached * self.read + (tokens - cached) * self.write
    }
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
    /// Open weights, which run behind any chat template and do not bind their thinking.
    Open,
    #[default]
    Unknown,
}

/// The first word that a name holds tells its family.
const FAMILIES: &[(&str, Family)] = &[
    ("distill gpt-oss qwen minimax mistral magistral devstral gemma llama nemotron", Family::Open),
    ("claude", Family::Claude),
    ("gpt-", Family::Gpt),
    ("gemini", Family::Gemini),
    ("deepseek", Family::DeepSeek),
    ("kimi", Family::Kimi),
    ("glm-", Family::Glm),
    ("grok", Family::Grok),
];

/// Major and minor.
type Version = (u32, u32);

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Route {
    pub model: Model,
    /// The model that the provider says it used, where Pi asked for an alias or a provider's own router.
    pub answered_as: String,
    pub family: Family,
    /// None for an alias such as `claude-opus-latest`.
    version: Option<Version>,
    /// The name that told the family, in lower case.
    name: String,
    /// Thinking is valid only while everything before it stays as it was.
    pub binds_thinking: bool,
}

fn classify(name: &str) -> Option<(Family, Option<Version>)> {
    let is_kimis_own = matches!(name.as_bytes(), [b'k', b'0'..=b'9', ..]).then_some((0, Family::Kimi));
    let named = |&(words, family): &(&str, Family)| Some((words.split(' ').find_map(|word| name.find(word))?, family));
    let (at, family) = FAMILIES.iter().find_map(named).or(is_kimis_own)?;
    let mut numbers = name[at..].split(|c: char| !c.is_ascii_digit()).filter(|digits| !digits.is_empty());
    // A longer number is a date.
    let mut number = || numbers.next().filter(|digits| digits.len() < 3).and_then(|digits| digits.parse().ok());
    Some((family, number().map(|major| (major, number().unwrap_or(0)))))
}

impl Route {
    pub fn new(model: Model, answered_as: &str) -> Self {
        let names = [answered_as, &model.id, &model.title].map(str::to_ascii_lowercase);
        let known = names.into_iter().filter_map(|name| Some((classify(&name)?, name)));
        let ((family, version), name) = known.min_by_key(|((_, version), _)| version.is_none()).unwrap_or_default();
        let mut route =
            Self { model, answered_as: answered_as.to_owned(), family, version, name, binds_thinking: false };
        route.binds_thinking = match family {
            Family::Claude if route.name.contains("fable") || route.name.contains("mythos") => !route.is_before((5, 1)),
            Family::Claude => !route.is_before((5, 5)),
            Family::Gpt => !route.is_before((6, 2)),
            Family::Unknown => true,
            _ => false,
        };
        route
    }

    fn is_before(&self, version: Version) -> bool {
        self.version.is_some_and(|own| own < version)
    }

    /// Pi replays thinking, and a provider keeps a cache, only for the very same model.
    pub fn is_same_model(&self, other: &Self) -> bool {
        let (ours, theirs) = (&self.model, &other.model);
        ours.id == theirs.id && ours.provider == theirs.provider && ours.api == theirs.api
    }

    /// Whether a user message may follow a tool result or another user message, as a note does.
    pub fn accepts_notes(&self) -> bool {
        !matches!(self.family, Family::Open | Family::Unknown) && self.model.api != "mistral-conversations"
    }

    /// Whether the provider wants the thinking of finished turns back, so that none may be left out.
    pub fn requires_thinking(&self) -> bool {
        let takes_empty = self.model.api == "openai-completions" && self.model.fills_reasoning;
        match self.family {
            // Every thought there is a signature.
            _ if self.model.api == "google-interactions" => true,
            // K2 refuses an empty field too.
            Family::Kimi => !takes_empty || self.version.is_none_or(|(major, _)| major == 2),
            Family::DeepSeek => !takes_empty,
            _ => false,
        }
    }

    /// Whether the provider itself drops the thinking of finished turns, unbilled.
    pub fn ignores_old_thinking(&self) -> bool {
        match self.family {
            Family::Claude => self.is_before(if self.name.contains("opus") { (4, 5) } else { (4, 6) }),
            Family::Gpt => self.model.api.ends_with("-responses") && self.is_before((5, 6)),
            _ => false,
        }
    }

    /// Whether the cache is found only at markers, so that a deep change rewrites every message.
    pub fn caches_at_breakpoints(&self) -> bool {
        let takes_markers = matches!(self.model.api.as_str(), "anthropic-messages" | "bedrock-converse-stream");
        match self.family {
            Family::Claude => true,
            Family::Open => takes_markers && self.model.cost.cache_write > 0.0,
            Family::Unknown => takes_markers,
            _ => false,
        }
    }

    /// How long the cache lives after its last use, where Pi or the provider's own documents say so.
    pub fn cache_lifetime_ms(&self) -> Option<f64> {
        self.model.cache_ttl_ms.or(match (self.family, self.model.long_retention) {
            (Family::Claude, false) => Some(5.0 * MINUTE),
            (Family::Claude, true) => Some(HOUR),
            (Family::Gpt, false) if self.is_before((5, 6)) => Some(HOUR),
            _ => None,
        })
    }

    /// What an image is taken to cost until usage tells. Providers scale images down to about this size.
    pub fn image_tokens(&self) -> u32 {
        if self.model.is_text_only { 15 } else { crate::text::tokens::IMAGE }
    }

    pub fn has_prices(&self) -> bool {
        self.model.cost.input > 0.0 || self.model.cost.cache_write > 0.0
    }

    /// The prices at which Pi bills a prompt of this size. All are zero for a model that has none.
    pub fn prices(&self, prompt_tokens: u32) -> Prices {
        let base = &self.model.cost;
        let tiers = base.tiers.iter().filter(|tier| prompt_tokens > tier.input_tokens_above);
        let cost = tiers.max_by_key(|tier| tier.input_tokens_above).unwrap_or(base);
        let for_an_hour =
            self.caches_at_breakpoints() && cost.cache_write > 0.0 && self.cache_lifetime_ms() >= Some(HOUR);
        let write = cost.cache_write.max(if for_an_hour { 2.0 } else { 1.0 } * cost.input);
        let input = if cost.input > 0.0 { cost.input } else { write };
        Prices { read: cost.cache_read / 1e6, write: write / 1e6, input: input / 1e6, output: cost.output / 1e6 }
    }

    /// This route with the prices that a call's own costs show, if those tell of one that the catalogue lacks.
    pub fn priced_by(&self, usage: &Usage) -> Option<Self> {
        let cost = &self.model.cost;
        let known = [cost.input, cost.output, cost.cache_read, cost.cache_write];
        let counts = [usage.input, usage.output, usage.cache_read, usage.cache_write];
        let shown = |at: usize| if counts[at] > 0 { 1e6 * usage.costs[at] / f64::from(counts[at]) } else { 0.0 };
        let prices = [0, 1, 2, 3].map(|at| if known[at] > 0.0 { known[at] } else { shown(at).max(0.0) });
        (prices != known).then(|| {
            let mut route = self.clone();
            let cost = &mut route.model.cost;
            [cost.input, cost.output, cost.cache_read, cost.cache_write] = prices;
            route
        })
    }

    /// The rules that are assumed for it, on one line.
    pub fn describe(&self) -> String {
        let lifetime = self.cache_lifetime_ms().map_or("an unknown time".into(), |ms| format!("{} min", ms / MINUTE));
        let facts = [
            (
                true,
                format!(
                    "{:?}{}",
                    self.family,
                    if self.version.is_none() && self.accepts_notes() { " (taken for the newest)" } else { "" }
                ),
            ),
            (
                self.binds_thinking,
                if self.family == Family::Unknown { "signed thinking is taken as bound" } else { "binds thinking" }
                    .into(),
            ),
            (self.requires_thinking(), "requires its thinking back".into()),
            (self.ignores_old_thinking(), "ignores old thinking".into()),
            (!self.accepts_notes(), "strict order of roles".into()),
            (
                true,
                format!(
                    "caches {} for {lifetime}",
                    if self.caches_at_breakpoints() { "at markers" } else { "any prefix" }
                ),
            ),
        ];
        facts.into_iter().filter_map(|(holds, fact)| holds.then_some(fact)).collect::<Vec<_>>().join("; ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn route(id: &str) -> Route {
        Route::new(Model { id: id.into(), ..Model::default() }, "")
    }

    #[test]
    fn the_newest_models_bind_thinking_and_so_do_aliases_and_strangers() {
        let newest = ["claude-opus-5-5", "claude-fable-5-1", "anthropic/claude-opus-5.5-fast", "openai.gpt-6.3-astra"];
        for id in newest.into_iter().chain([
            "~anthropic/claude-opus-latest",
            "~openai/gpt-sol-latest",
            "arn:aws:bedrock:x:1:profile/a1",
        ]) {
            assert!(route(id).binds_thinking, "{id}");
        }
        for id in ["claude-opus-5-20260801", "us.anthropic.claude-haiku-4-5-20251001-v1:0", "gpt-6-sol", "qwen3", "k3"]
        {
            assert!(!route(id).binds_thinking, "{id}");
        }
    }

    #[test]
    fn the_model_that_answered_outranks_the_alias() {
        let alias = Model { id: "openrouter/auto".into(), ..Model::default() };
        let answered = Route::new(alias, "anthropic/claude-sonnet-4.6");
        assert_eq!((answered.family, answered.binds_thinking), (Family::Claude, false));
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
    fn only_known_families_get_notes() {
        assert!(route("gemini-3-pro").accepts_notes());
        for id in ["mistral-large", "gpt-oss-120b", "DeepSeek-R1-Distill-Llama", "my-local-model"] {
            assert!(!route(id).accepts_notes(), "{id}");
        }
    }

    #[test]
    fn a_cache_is_never_taken_to_die_sooner_than_is_known() {
        let long = Route::new(Model { id: "claude-opus-5-5".into(), long_retention: true, ..Model::default() }, "");
        let minutes = [route("claude-opus-5-5"), long, route("deepseek-v4")]
            .map(|route| route.cache_lifetime_ms().map(|ms| ms / MINUTE));
        assert_eq!(minutes, [Some(5.0), Some(60.0), None]);
    }
}
