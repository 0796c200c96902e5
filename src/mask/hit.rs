//! A secret that was found, and what its marker will say.

use std::ops::Range;

use super::marker::{MARKER_START, Relation};

/// What a marker calls the secret that it replaces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Label<'a> {
    Variable(&'a str, Relation),
    Kind(&'static str),
}

impl<'a> Label<'a> {
    pub fn marker(self) -> String {
        match self {
            Self::Variable(name, relation) => format!("{MARKER_START}{name}{}]", relation.suffix()),
            Self::Kind(kind) => format!("{MARKER_START}{kind}]"),
        }
    }

    /// The variable whose value is exactly the masked text.
    pub fn exact_variable(self) -> Option<&'a str> {
        match self {
            Self::Variable(name, Relation::Whole) => Some(name),
            Self::Variable(..) | Self::Kind(_) => None,
        }
    }

    /// The label for a text that is related in this way to the one that `self` stands for.
    pub fn narrowed(self, to: Relation) -> Self {
        match self {
            Self::Variable(name, relation) => Self::Variable(name, relation.max(to)),
            Self::Kind(_) => self,
        }
    }
}

/// A secret, or the part of it that is on one line.
#[derive(Clone, Debug)]
pub struct Hit<'a> {
    pub range: Range<usize>,
    pub label: Label<'a>,
    /// Whether the secret began on an earlier line, and so has been counted.
    pub is_continuation: bool,
}

/// Why a text ends where it does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    /// No secret was cut short there.
    Line,
    /// The output is over, perhaps because its writer was killed.
    Stream,
    /// A reply is due, and more may follow.
    Pause,
}

impl<'a> Hit<'a> {
    pub fn new(range: Range<usize>, label: Label<'a>) -> Self {
        Self { range, label, is_continuation: false }
    }

    /// The label for a marker that replaces `range`, which may be more or less than this secret.
    pub fn label_within(&self, range: &Range<usize>) -> Label<'a> {
        if *range == self.range { self.label } else { self.label.narrowed(Relation::Part) }
    }
}
