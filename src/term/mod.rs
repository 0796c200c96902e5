//! Terminal output as text: the transcript of a stream, its screen, and the names of keys.
//!
//! Nothing here does I/O. A [`Transcript`] passes bytes through `binary` (is this text at all?),
//! `parser` (text or control sequence?) and `cleaner`, which keeps plain lines in `plain` and
//! draws everything else in a `window` of `row`s. Lines with nothing but `colour` skip the parser,
//! and so do `overdrawn` frames. `frames` and `sequences` decide which of the dropped bytes count
//! as `losses`.

mod binary;
mod cleaner;
mod colour;
mod frames;
mod glyph;
mod key;
mod losses;
mod newline;
mod overdrawn;
mod parser;
mod plain;
mod progress;
mod query;
mod row;
mod scan;
#[cfg(feature = "cli")]
mod screen;
mod sequences;
mod size;
mod transcript;
mod window;

#[cfg(all(test, feature = "cli"))]
mod tests;

pub use self::key::Key;
pub use self::losses::{Losses, has_quoted_escape};
pub use self::newline::Newline;
pub use self::parser::ESC;
pub use self::query::QueryFilter;
#[cfg(feature = "cli")]
pub use self::screen::Screen;
pub use self::size::Size;
pub use self::transcript::{Checkpoint, Transcript};
