//! How lines end in the bytes that a program wrote.

/// What the terminal did to the program's newlines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Newline {
    /// Newlines are unchanged, as in a pipe or a PTY with `OPOST` off. LF starts a line, and CR LF
    /// stays CR LF.
    Bare,
    /// The terminal put a CR before each LF, and the transcript takes it out again. A lone LF only
    /// moves down.
    Translated,
}
