//! Reading a setting's value. Each error says what was expected.

use std::time::Duration;

use super::keys::suggestion;
use crate::output::{Keep, Limits, size};

/// Less than this holds no footer with a line of output before it.
const SMALLEST_REPLY: usize = 150;
const FEWEST_REPLY_LINES: usize = 3;

pub fn count(text: &str) -> Result<usize, String> {
    let number = text.trim().replace('_', "").parse().ok().filter(|number| *number > 0);
    number.ok_or_else(|| "expected a whole number, 1 or more".to_owned())
}

pub fn output_size(text: &str) -> Result<usize, String> {
    let within =
        usize::try_from(size::parse(text)?).ok().filter(|bytes| (1..=Limits::MOST_BYTES).contains(bytes));
    within.ok_or_else(|| format!("expected a size from 1B to {}", size::exact(Limits::MOST_BYTES as u64)))
}

pub fn reply_size(text: &str) -> Result<usize, String> {
    let bytes = usize::try_from(size::parse(text)?).ok().filter(|bytes| *bytes >= SMALLEST_REPLY);
    bytes.ok_or_else(|| format!("expected at least {SMALLEST_REPLY} bytes, to hold a footer"))
}

pub fn reply_lines(text: &str) -> Result<usize, String> {
    let lines = Some(count(text)?).filter(|lines| *lines >= FEWEST_REPLY_LINES);
    lines.ok_or_else(|| format!("expected at least {FEWEST_REPLY_LINES} lines, to hold a footer"))
}

pub fn boolean(text: &str) -> Result<bool, String> {
    match text.trim().to_ascii_lowercase().as_str() {
        "true" | "1" | "yes" | "on" => Ok(true),
        "false" | "0" | "no" | "off" => Ok(false),
        other => Err(format!("expected true or false{}", suggestion(other, ["true", "false"]))),
    }
}

pub fn keep(text: &str) -> Result<Keep, String> {
    match text.trim().to_ascii_lowercase().as_str() {
        "tail" => Ok(Keep::Tail),
        "head" => Ok(Keep::Head),
        "both" => Ok(Keep::Both),
        other => Err(format!("expected tail, head or both{}", suggestion(other, ["tail", "head", "both"]))),
    }
}

/// Seconds, or a number with `ms`, `s`, `m`, `h` or `d`.
pub fn duration(text: &str) -> Result<Duration, String> {
    /// As good as for ever, and safe to add to a clock.
    const CENTURY: f64 = 36_525.0 * 86_400.0;
    let text = text.trim();
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let scale = match unit {
        "ms" => Some(0.001),
        "" | "s" | "sec" | "second" | "seconds" => Some(1.0),
        "m" | "min" | "minute" | "minutes" => Some(60.0),
        "h" | "hour" | "hours" => Some(3600.0),
        "d" | "day" | "days" => Some(86_400.0),
        _ => None,
    };
    let seconds = number.trim().parse::<f64>().ok().zip(scale).map(|(number, scale)| number * scale);
    let duration = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds.min(CENTURY)).ok());
    duration.ok_or_else(|| "expected seconds, or a time such as 500ms, 90s, 5m, 2h or 7d".to_owned())
}

/// As for timeout(1), zero is no timeout.
pub fn timeout(text: &str) -> Result<Option<Duration>, String> {
    if text == "none" { Ok(None) } else { Ok(Some(duration(text)?).filter(|timeout| !timeout.is_zero())) }
}

pub fn variable_names(text: &str) -> Result<Vec<String>, String> {
    let names: Vec<_> =
        text.split(',').map(str::trim).filter(|name| !name.is_empty()).map(str::to_owned).collect();
    if names.iter().any(|name| name.contains(['=', '\0'])) {
        return Err("expected the names of variables, without values".to_owned());
    }
    Ok(names)
}
