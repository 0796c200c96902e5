//! Parsers for the values of options. Each error says what was expected.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::paths::expand_home;
use super::{OsText, Target, nameable_directory, suggestion};
use crate::mask::{Mask, Pattern};
use crate::output::{Keep, Limits};
use crate::text::{BadValue, expected, size};

/// A smaller reply cannot hold a footer and a line of output.
pub const SMALLEST_REPLY: usize = 150;
pub const FEWEST_REPLY_LINES: usize = 3;

/// A time, which JSON carries as a number of seconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "f64", into = "f64")]
pub struct Seconds(pub Duration);

impl From<Seconds> for f64 {
    fn from(Seconds(time): Seconds) -> Self {
        time.as_secs_f64()
    }
}

impl TryFrom<f64> for Seconds {
    type Error = &'static str;

    fn try_from(seconds: f64) -> Result<Self, Self::Error> {
        /// Longer times count as this, so that adding one to a clock cannot overflow.
        const CENTURY: f64 = 36_525.0 * 86_400.0;
        Duration::try_from_secs_f64(seconds.min(CENTURY))
            .map(Self)
            .or(Err("a time must be 0 seconds or more"))
    }
}

/// The time after which a command is ended, if there is one. As for timeout(1), zero means none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Option<Seconds>", into = "Option<Seconds>")]
pub struct Timeout(pub Option<Duration>);

impl From<Option<Seconds>> for Timeout {
    fn from(time: Option<Seconds>) -> Self {
        Self(time.map(|Seconds(time)| time).filter(|time| !time.is_zero()))
    }
}

impl From<Timeout> for Option<Seconds> {
    fn from(Timeout(time): Timeout) -> Self {
        time.map(Seconds)
    }
}

/// Adapts a parser of text to a value that need not be UTF-8.
pub fn text<T>(parse: fn(&str) -> Result<T, BadValue>) -> impl Fn(&OsStr) -> Result<T, BadValue> {
    move |value| parse(&value.to_string_lossy())
}

/// Like [`text`], for a setting that is `None` until it is given.
pub fn optional<T>(
    parse: fn(&str) -> Result<T, BadValue>,
) -> impl Fn(&OsStr) -> Result<Option<T>, BadValue> {
    move |value| text(parse)(value).map(Some)
}

pub fn count(text: &str) -> Result<usize, BadValue> {
    let number = text.trim().replace('_', "").parse().ok().filter(|number| *number > 0);
    number.ok_or_else(|| expected("a whole number, 1 or more"))
}

pub fn position(text: &str) -> Result<u64, BadValue> {
    count(text).map(|number| number as u64)
}

/// A number too large to hold counts as the largest that can be held.
pub fn signed(text: &str) -> Result<i64, BadValue> {
    let number: i128 =
        text.trim().replace('_', "").parse().map_err(|_| expected("a whole number"))?;
    Ok(number.clamp(i64::MIN.into(), i64::MAX.into()) as i64)
}

pub fn output_size(text: &str) -> Result<usize, BadValue> {
    let within = usize::try_from(size::parse(text)?)
        .ok()
        .filter(|bytes| (1..=Limits::MOST_BYTES).contains(bytes));
    within.ok_or_else(|| {
        expected(format!("a size from 1B to {}", size::exact(Limits::MOST_BYTES as u64)))
    })
}

pub fn reply_size(text: &str) -> Result<usize, BadValue> {
    let bytes = usize::try_from(size::parse(text)?).ok().filter(|bytes| *bytes >= SMALLEST_REPLY);
    bytes.ok_or_else(|| expected(format!("at least {SMALLEST_REPLY} bytes, to hold a footer")))
}

pub fn reply_lines(text: &str) -> Result<usize, BadValue> {
    let lines = Some(count(text)?).filter(|lines| *lines >= FEWEST_REPLY_LINES);
    lines.ok_or_else(|| expected(format!("at least {FEWEST_REPLY_LINES} lines, to hold a footer")))
}

pub fn boolean(text: &str) -> Result<bool, BadValue> {
    match text.trim().to_ascii_lowercase().as_str() {
        "true" | "1" | "yes" | "on" => Ok(true),
        "false" | "0" | "no" | "off" => Ok(false),
        other => Err(expected(format!("true or false{}", suggestion(other, ["true", "false"])))),
    }
}

pub fn keep(text: &str) -> Result<Keep, BadValue> {
    match text.trim().to_ascii_lowercase().as_str() {
        "tail" => Ok(Keep::Tail),
        "head" => Ok(Keep::Head),
        "both" => Ok(Keep::Both),
        "digest" => Ok(Keep::Digest),
        other => {
            let suggestion = suggestion(other, ["tail", "head", "both", "digest"]);
            Err(expected(format!("tail, head, both or digest{suggestion}")))
        }
    }
}

pub fn mask(text: &str) -> Result<Mask, BadValue> {
    match (text.trim().to_ascii_lowercase().as_str(), boolean(text)) {
        ("env", _) => Ok(Mask::Env),
        ("all", _) | (_, Ok(true)) => Ok(Mask::All),
        (_, Ok(false)) => Ok(Mask::Off),
        (other, Err(_)) => {
            Err(expected(format!("off, env or all{}", suggestion(other, ["off", "env", "all"]))))
        }
    }
}

/// One pattern on each line.
pub fn mask_patterns(text: &str) -> Result<Vec<Pattern>, BadValue> {
    const MOST: usize = 100;
    let lines: Vec<_> = text.lines().filter(|line| !line.is_empty()).collect();
    if !(1..=MOST).contains(&lines.len()) {
        return Err(expected(format!("a regular expression, or up to {MOST} on a line each")));
    }
    lines.into_iter().map(|line| line.to_owned().try_into()).collect()
}

/// Seconds, or a number with `ms`, `s`, `m`, `h` or `d`.
pub fn duration(text: &str) -> Result<Duration, BadValue> {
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
    let seconds =
        number.trim().parse::<f64>().ok().zip(scale).map(|(number, scale)| number * scale);
    let duration =
        seconds.and_then(|seconds| Seconds::try_from(seconds).ok()).map(|Seconds(time)| time);
    duration.ok_or_else(|| expected("seconds, or a time such as 500ms, 90s, 5m, 2h or 7d"))
}

pub fn whole_seconds(text: &str) -> Result<u64, BadValue> {
    duration(text).map(|time| time.as_secs())
}

pub fn timeout(text: &str) -> Result<Timeout, BadValue> {
    Ok(if text == "none" { None } else { Some(Seconds(duration(text)?)) }.into())
}

/// `None` stands for detecting the host. Whether the name is known is checked with the whole
/// configuration.
pub fn host(text: &str) -> Result<Option<String>, BadValue> {
    Ok(Some(text.to_ascii_lowercase()).filter(|name| name != "auto"))
}

fn path(value: &OsStr) -> Result<PathBuf, BadValue> {
    if value.is_empty() { Err(expected("a path")) } else { Ok(expand_home(Path::new(value))) }
}

pub fn program(value: &OsStr) -> Result<OsText, BadValue> {
    path(value).map(OsText::of)
}

/// Paths with a colon or a newline between them. A relative one would mean another place in each
/// project.
pub fn absolute_paths(value: &OsStr) -> Result<Vec<OsText>, BadValue> {
    let parts =
        value.as_bytes().split(|byte| matches!(byte, b':' | b'\n')).filter(|part| !part.is_empty());
    let paths: Vec<_> = parts.map(|part| expand_home(Path::new(OsStr::from_bytes(part)))).collect();
    if paths.iter().any(|path| path.is_relative()) {
        return Err(expected("paths that start with / or ~/"));
    }
    Ok(paths.iter().map(OsText::of).collect())
}

pub fn spill_directory(value: &OsStr) -> Result<PathBuf, BadValue> {
    nameable_directory(&path(value)?)
}

pub fn socket(value: &OsStr) -> Result<Target, BadValue> {
    std::path::absolute(path(value)?)
        .map(Target::Socket)
        .map_err(|error| BadValue::Other(error.to_string()))
}

pub fn sandbox(text: &str) -> Result<Target, BadValue> {
    text.parse().map(Target::Sandbox)
}

pub fn variable_names(text: &str) -> Result<Vec<String>, BadValue> {
    let names: Vec<_> = text
        .split([',', '\n'])
        .map(str::trim)
        .filter(|name| !name.is_empty())
        .map(str::to_owned)
        .collect();
    if names.iter().any(|name| name.contains(['=', '\0'])) {
        return Err(expected("the names of variables, without values"));
    }
    Ok(names)
}

/// What `grep` lists.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum GrepOutput {
    #[default]
    Content,
    Files,
    Count,
}
