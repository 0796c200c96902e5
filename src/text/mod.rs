//! Small tools for the text that people and models read. No I/O.

mod bad_value;
pub mod binary;
mod display;
mod newlines;
mod quote;
pub mod size;

use std::time::Duration;

pub(crate) use self::bad_value::{BadValue, expected};
pub(crate) use self::display::*;
pub(crate) use self::newlines::count_newlines;
pub(crate) use self::quote::quote;

/// Formats a number with its noun, such as `1 line` or `2 lines`.
pub fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Formats a duration in seconds, such as `1.5s` or `45s`.
pub fn seconds(duration: Duration) -> String {
    format!("{}s", duration.as_millis() as f64 / 1000.0)
}

/// Formats a time roughly, in its largest unit, such as `12s` or `3h`.
pub fn age(secs: u64) -> String {
    match secs {
        ..120 => format!("{secs}s"),
        120..7200 => format!("{}m", secs / 60),
        7200..172_800 => format!("{}h", secs / 3600),
        _ => format!("{}d", secs / 86_400),
    }
}
