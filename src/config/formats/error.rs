//! Why a settings file cannot be parsed or edited. None of these quotes the file, which may hold a
//! secret.

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum FormatError {
    /// In the parser's words.
    #[error("{0}")]
    Syntax(String),
    #[error("line {line}, column {column}: {problem}")]
    SyntaxAt { line: usize, column: usize, problem: String },
    #[error("it is over the limit of {0} values")]
    TooManyValues(usize),
    #[error("it is nested more than {0} deep")]
    TooDeep(usize),
    #[error("it holds a NUL character")]
    Nul,
    #[error("it holds more than one document")]
    SeveralDocuments,
    #[error("it ends too early")]
    EndsEarly,
    #[error("a mapping is not closed")]
    OpenMapping,
    /// The field is what the format calls a table, such as `an object`.
    #[error("it does not hold {0}")]
    NoTable(&'static str),
    #[error("`{key}` is not {table}")]
    NotATable { key: String, table: &'static str },
    #[error("a line of it ends in a carriage return alone")]
    LoneCarriageReturn,
    #[error("its layout is too unusual to edit safely")]
    UnusualLayout,
}

impl FormatError {
    pub fn syntax(error: impl std::fmt::Display) -> Self {
        Self::Syntax(error.to_string())
    }
}

/// A parsed value takes hundreds of bytes, so a file's size alone does not bound memory.
pub const MOST_VALUES: usize = 500_000;
