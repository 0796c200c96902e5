//! Parsing the formats in which hosts keep their settings.

mod error;
pub mod yaml;

use jsonc_parser::{CollectOptions, ParseOptions};
use serde_json::Value;

use self::error::MOST_VALUES;

pub use self::error::FormatError;

/// Comments and trailing commas are allowed. The parser's other extensions are not, since no agent
/// accepts them.
pub const JSON_DIALECT: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Json,
    Toml,
    Yaml,
}

impl Format {
    /// A text of nothing but blanks and comments gives an empty object.
    pub fn parse(self, text: &str) -> Result<Value, FormatError> {
        if count_values(text.as_bytes()) > MOST_VALUES {
            return Err(FormatError::TooManyValues(MOST_VALUES));
        }
        let content = match self {
            Self::Json => parse_json(text)?,
            Self::Toml => parse_toml(text)?,
            Self::Yaml => yaml::parse(text)?.value(),
        };
        if content.is_object() { Ok(content) } else { Err(FormatError::NoTable("an object")) }
    }
}

fn parse_json(text: &str) -> Result<Value, FormatError> {
    let parsed = jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &JSON_DIALECT);
    Ok(parsed
        .map_err(FormatError::syntax)?
        .value
        .map_or_else(|| serde_json::json!({}), Value::from))
}

fn parse_toml(text: &str) -> Result<Value, FormatError> {
    let table: toml::Table = text.parse().map_err(|error| toml_problem(text, &error))?;
    serde_json::to_value(table).map_err(FormatError::syntax)
}

/// Says where the error is. The parser's own message would quote the line, which may hold a secret.
pub fn toml_problem(text: &str, error: &toml::de::Error) -> FormatError {
    let before = &text[..text.floor_char_boundary(error.span().map_or(0, |span| span.start))];
    let column = before.rsplit('\n').next().unwrap_or_default().chars().count() + 1;
    let line = before.matches('\n').count() + 1;
    FormatError::SyntaxAt { line, column, problem: error.message().trim_end().to_owned() }
}

/// About how many values, keys and comments `text` holds, judged by the punctuation outside its
/// strings.
pub fn count_values(text: &[u8]) -> usize {
    let mut is_in_string = false;
    let mut is_escaped = false;
    let starts_value = |byte: &u8| {
        let is_quote = *byte == b'"' && !is_escaped;
        is_escaped = is_in_string && !is_escaped && *byte == b'\\';
        // A quote in a comment must not hide the lines after it.
        is_in_string = is_in_string != is_quote && *byte != b'\n';
        !is_in_string && b",{[=./#".contains(byte)
    };
    text.iter().copied().filter(starts_value).count()
}
