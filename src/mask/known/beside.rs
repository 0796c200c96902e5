//! Finding a value that is a secret only in its own context, such as `postgres` in
//! `POSTGRES_PASSWORD=postgres`.

use std::ops::Range;

use memchr::memmem::Finder;

use super::spellings;
use crate::mask::hit::End;
use crate::mask::scan::{at_most, run_len};
use crate::mask::variables::Context;

/// Enough for a table with aligned columns.
const LONGEST_SEPARATOR: usize = 48;

#[derive(Debug)]
pub struct Beside {
    anchor: Finder<'static>,
    spellings: Vec<Vec<u8>>,
    /// In a URL, the text that follows the value. Otherwise the anchor is a name, and a separator
    /// follows it.
    after: Option<Vec<u8>>,
}

impl Beside {
    pub fn new(value: &[u8], context: &Context) -> Self {
        let (anchor, after) = match context {
            Context::Name(name) => (name, None),
            Context::Url { before, after } => (before, Some(after.clone().into_bytes())),
        };
        Self {
            anchor: Finder::new(anchor).into_owned(),
            spellings: spellings::escaped(value),
            after,
        }
    }

    pub fn find(&self, text: &[u8], end: End) -> impl Iterator<Item = Range<usize>> {
        self.anchor.find_iter(text).filter_map(move |anchor| {
            let after_anchor = anchor + self.anchor.needle().len();
            self.separator_lens(&text[after_anchor..]).find_map(|separator| {
                let start = after_anchor + separator;
                let len = self
                    .spellings
                    .iter()
                    .find_map(|value| self.value_len(&text[start..], value, end))?;
                Some(start..start + len)
            })
        })
    }

    /// Each length that the separator at the start of `text` could have. The value may start with a
    /// quote too.
    fn separator_lens(&self, text: &[u8]) -> Range<usize> {
        /// A shorter name, such as `PASS`, is also a word, and a space after it means nothing.
        const SHORTEST_IN_A_TABLE: usize = 8;
        if self.after.is_some() {
            return 0..1;
        }
        let len =
            run_len(at_most(text, LONGEST_SEPARATOR), |byte| b" \t\"'\\=:>,]|".contains(&byte));
        let is_sign = |byte: &u8| {
            b"=:,".contains(byte)
                || (b" \t".contains(byte) && self.anchor.needle().len() >= SHORTEST_IN_A_TABLE)
        };
        text[..len].iter().position(is_sign).map_or(0..0, |sign| sign + 1..len + 1)
    }

    fn value_len(&self, text: &[u8], value: &[u8], end: End) -> Option<usize> {
        let Some(rest) = text.strip_prefix(value) else {
            return (end == End::Pause && !text.is_empty() && value.starts_with(text))
                .then_some(text.len());
        };
        let ends_there = match &self.after {
            Some(after) => rest.starts_with(after) || (end != End::Line && after.starts_with(rest)),
            None => !rest.first().is_some_and(|next| next.is_ascii_alphanumeric() || *next == b'_'),
        };
        ends_there.then_some(value.len())
    }
}
