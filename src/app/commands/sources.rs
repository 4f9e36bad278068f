//! The system prompt and the tools by source, drawn for the terminal.

use pcn_core::{
    report::map::{Source, SourcePart},
    text::{abbreviate, dollars, one_line},
};

const HEAVIEST: usize = 6;
const NAME_WIDTH: usize = 36;

/// The heaviest sources, without their parts.
pub fn in_short(sources: &[Source]) -> String {
    let rows: String = sources.iter().take(HEAVIEST).map(|source| row(&source.whole, "")).collect();
    let more = sources.len().checked_sub(HEAVIEST).filter(|more| *more > 0);
    let more = more.map_or("tool by tool".into(), |more| format!("and {more} more"));
    format!("{}{rows}\n  {more}: /context-map sources", head(sources))
}

pub fn in_full(sources: &[Source]) -> String {
    let rows = sources.iter().flat_map(|source| {
        std::iter::once(row(&source.whole, "")).chain(source.parts.iter().map(|part| row(part, "  ")))
    });
    head(sources) + &rows.collect::<String>()
}

fn head(sources: &[Source]) -> String {
    let tokens = abbreviate(sources.iter().map(|source| source.whole.tokens).sum());
    let price: Option<f64> = sources.iter().map(|source| source.whole.dollars).sum();
    let price = price.map_or(String::new(), |price| format!(", {} for 100 calls", dollars(price)));
    format!("System prompt and tools: about {tokens} tokens on every call{price}")
}

fn row(part: &SourcePart, indent: &str) -> String {
    let price = part.dollars.map_or(String::new(), |price| format!("{:>6}  ", dollars(price)));
    let name = format!("{indent}{}", one_line(&part.name, 120));
    format!("\n  {:>5}  {price}{name:NAME_WIDTH$}  {}", abbreviate(part.tokens), part.used).trim_end().into()
}
