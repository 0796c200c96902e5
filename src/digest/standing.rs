//! What the steps of the digest make of a line.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// A `keep` pattern of the user's names it. The number is the pattern's.
    Kept(u16),
    /// It is left out only for lack of room.
    Needed,
    /// It is inside a run of like lines or like blocks.
    InRun,
    Blank,
    /// The rest are redundant.
    Pass,
    Step,
    Repeat,
    LibraryFrame,
    Noise(u16),
}

impl Standing {
    pub fn is_needed(self) -> bool {
        matches!(self, Self::Kept(_) | Self::Needed)
    }

    /// Whether it is left after the first step.
    pub fn remains(self) -> bool {
        self.is_needed() || self == Self::InRun
    }

    pub fn is_redundant(self) -> bool {
        !self.remains() && self != Self::Blank
    }
}
