//! A terminal's dimensions, and their `COLSxROWS` spelling.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::text::{BadValue, expected};

const SIDES: RangeInclusive<u16> = 2..=Size::LONGEST_SIDE;

/// The dimensions of a terminal, in characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Size {
    /// The width.
    pub cols: u16,
    /// The height.
    pub rows: u16,
}

impl Size {
    pub(super) const LONGEST_SIDE: u16 = 1000;

    /// Columns and rows within the supported range: a viewer's terminal can report anything.
    pub(super) fn clamped(self) -> (usize, usize) {
        let clamp = |side: u16| usize::from(side.clamp(*SIDES.start(), *SIDES.end()));
        (clamp(self.cols), clamp(self.rows))
    }
}

impl Default for Size {
    fn default() -> Self {
        Self { cols: 120, rows: 40 }
    }
}

impl fmt::Display for Size {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}x{}", self.cols, self.rows)
    }
}

impl FromStr for Size {
    type Err = BadValue;

    fn from_str(text: &str) -> Result<Self, BadValue> {
        let (cols, rows) = text
            .split_once(['x', 'X'])
            .ok_or_else(|| expected(format!("COLSxROWS, such as {}", Self::default())))?;
        Ok(Self { cols: parse_side(cols, "columns")?, rows: parse_side(rows, "rows")? })
    }
}

impl From<Size> for String {
    fn from(size: Size) -> Self {
        size.to_string()
    }
}

impl TryFrom<String> for Size {
    type Error = BadValue;

    fn try_from(text: String) -> Result<Self, BadValue> {
        text.parse()
    }
}

fn parse_side(text: &str, name: &'static str) -> Result<u16, BadValue> {
    let side = text.trim().parse().ok().filter(|side| SIDES.contains(side));
    side.ok_or_else(|| BadValue::OutOfRange { name, least: *SIDES.start(), most: *SIDES.end() })
}
