//! What can be wrong with a value that was given as text.

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BadValue {
    #[error("expected {0}")]
    Expected(String),
    #[error("the size is too large")]
    SizeTooLarge,
    #[error("a count of bytes has no decimal point; write 50000 or 1.5KB")]
    FractionOfByte,
    #[error("{name} must be a number from {least} to {most}")]
    OutOfRange { name: &'static str, least: u16, most: u16 },
    #[error("unknown key; use {0}")]
    UnknownKey(&'static str),
    #[error("`{0}` is no signal; use a name such as INT, TERM or KILL, or its number")]
    UnknownSignal(String),
    #[error("a footer needs a UTF-8 path of at most {0} bytes with no control characters")]
    UnnameablePath(usize),
    #[error("it is over the limit of {0}")]
    TooLong(String),
    #[error(
        "once compiled it is over the limit of {0}; use smaller counts, or ASCII classes such as \
         [0-9a-z]"
    )]
    TooLargeCompiled(String),
    #[error("it did not compile within the limit of {0} seconds")]
    TooSlowToCompile(u64),
    /// In the words of a parser or of the system.
    #[error("{0}")]
    Other(String),
}

pub fn expected(what: impl Into<String>) -> BadValue {
    BadValue::Expected(what.into())
}
