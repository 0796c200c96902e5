//! How a file begins, and how its lines end.

pub const BYTE_ORDER_MARK: &str = "\u{feff}";

/// Splits `text` into its byte order mark, which may be empty, and the rest.
pub fn split_mark(text: &str) -> (&'static str, &str) {
    text.strip_prefix(BYTE_ORDER_MARK).map_or(("", text), |body| (BYTE_ORDER_MARK, body))
}

pub fn line_ending(text: &str) -> &'static str {
    if text.find('\n').is_some_and(|end| text[..end].ends_with('\r')) { "\r\n" } else { "\n" }
}
