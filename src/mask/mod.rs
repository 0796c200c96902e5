//! Masking: finding secrets in text, and putting a marker in their place.
//!
//! [`Secrets`] says what to look for, and searches whole lines. A [`Masker`] applies that to a
//! stream.

mod colour;
pub mod env_file;
mod forms;
mod hit;
mod known;
mod marker;
mod names;
mod paths;
mod pattern;
mod remains;
#[cfg(any(test, fuzzing))]
pub mod samples;
mod scan;
mod secrets;
mod spans;
mod stream;
mod tally;
#[cfg(test)]
mod tests;
mod variables;
mod wide;
mod words;

pub use self::marker::Relation;
pub use self::marker::{Refusal, markers, markers_in_command};
pub use self::pattern::Pattern;
pub use self::secrets::{Mask, Secrets};
pub use self::spans::{Finder, Marker, Span};
pub use self::stream::Masker;
pub use self::tally::Tally;
pub use self::variables::Secret;
