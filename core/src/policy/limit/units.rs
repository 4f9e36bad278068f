//! A number of tokens, as people type it.

use crate::{
    error::{Refusal, Result},
    policy::Limit,
    text::{abbreviate, one_line},
};

/// Below this not even the system prompt and one file fit.
pub const SMALLEST: u32 = 8000;
const LARGEST: u32 = 100_000_000;

/// A limit in tokens, in percent of the window, or none for `off`.
pub fn parse_limit(typed: &str) -> Result<Limit> {
    let lower = typed.trim().trim_matches(['"', '\'']).to_lowercase();
    let Some(number) = lower.strip_suffix('%').or(lower.strip_suffix("percent")) else {
        return Ok(Limit { tokens: parse(typed)?, ..Limit::default() });
    };
    match number.trim().replace(',', ".").parse() {
        Ok(0.0) => Ok(Limit::default()),
        Ok(percent @ 0.0..=100.0) => Ok(Limit { percent: Some(percent), ..Limit::default() }),
        _ => Err(Refusal(format!(
            "\"{}\" is not a share of the window. Write it like 40%, up to 100%.",
            one_line(typed, 40)
        ))),
    }
}

/// A number of tokens, or None for `off`.
pub(crate) fn parse(typed: &str) -> Result<Option<u32>> {
    let refuse = |cause: &str| Refusal(format!("\"{}\" {cause}.", one_line(typed, 40)));
    let lower = typed.trim().trim_matches(['"', '\'']).to_lowercase();
    let text = lower.trim_end_matches("tokens").trim_end();
    if ["off", "none"].contains(&text) {
        return Ok(None);
    }
    if text.starts_with(['-', '−']) {
        return Err(refuse("is negative"));
    }
    let (number, unit) = match (text.strip_suffix('k'), text.strip_suffix('m')) {
        (Some(number), _) => (number.trim_end(), 1e3),
        (_, Some(number)) => (number.trim_end(), 1e6),
        _ => (text, 1.0),
    };
    let separates = |c: char| matches!(c, ',' | '_' | '\'' | '.') || c.is_whitespace();
    if !number.contains(|c: char| c.is_ascii_digit()) || !number.chars().all(|c| c.is_ascii_digit() || separates(c)) {
        return Err(refuse("is not a number of tokens. Write it like 100K, 1.5M, 250000 or 40%"));
    }
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let grouped_by_threes = whole.split(separates).skip(1).all(|group| group.len() == 3);
    // In much of the world 1,5 is one and a half and 100.000 is a hundred thousand.
    let plain_fraction = !fraction.contains(separates) && (unit > 1.0 || fraction.is_empty() || fraction == "0");
    if !grouped_by_threes || !plain_fraction {
        return Err(refuse("is ambiguous. Write it like 1.5M or 100000"));
    }
    let value: f64 =
        format!("0{}.{fraction}0", whole.replace(separates, "")).parse().map_err(|_| refuse("is not a number"))?;
    match (value * unit).round() {
        _ if value == 0.0 => Ok(None),
        tokens if tokens < f64::from(SMALLEST) => {
            Err(refuse(&format!("is too small to work in. The least is {}", abbreviate(SMALLEST))))
        }
        tokens if tokens > f64::from(LARGEST) => {
            Err(refuse(&format!("is more than any model holds. The most is {}", abbreviate(LARGEST))))
        }
        tokens => Ok(Some(tokens as u32)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn accepts_values_as_people_type_them() {
        for typed in [
            "100k",
            "100K",
            " 100 k ",
            "100,000",
            "100_000",
            "100 000",
            "0.1M",
            ".1m",
            "100000",
            "100k tokens",
            "100000.0",
        ] {
            assert_eq!(parse(typed).unwrap(), Some(100_000), "{typed}");
        }
        assert_eq!(parse("1.5 M").unwrap(), Some(1_500_000));
        for typed in ["off", "OFF", "0", "none", "0k"] {
            assert_eq!(parse(typed).unwrap(), None, "{typed}");
        }
    }

    #[test]
    fn a_percentage_is_a_share_of_the_window() {
        assert_eq!(
            ["40%", "40 %", "\"40.0%\"", "40 percent"].map(|typed| parse_limit(typed).unwrap().percent),
            [Some(40.0); 4]
        );
        assert!(["140%", "-5%", "%", "nan%"].iter().all(|typed| parse_limit(typed).is_err()));
    }

    #[test]
    fn refuses_with_the_cause() {
        for (typed, cause) in [
            ("1,5M", "ambiguous"),
            ("100.000", "ambiguous"),
            ("1.2.3k", "ambiguous"),
            ("-5k", "negative"),
            ("100", "too small"),
            ("900M", "more than any model"),
            ("lots", "not a number"),
            ("1e5", "not a number"),
            ("k", "not a number"),
        ] {
            assert!(parse(typed).unwrap_err().to_string().contains(cause), "{typed}");
        }
    }
}
