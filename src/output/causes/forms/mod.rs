//! The terms in which a form of error line is described.

mod table;

pub(super) use table::{FORMS, ORIGIN_PHRASES, QUOTED_SOURCE, WRAPPER};

/// How much a line says about a failure, the best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rank {
    /// A tool's own account of what is wrong: a compiler's error, a failed assertion.
    Diagnostic,
    /// An exception or a complaint, which the program may have survived. In the report of a failed
    /// test it counts as a diagnostic.
    Runtime,
    /// The name of a failed test. It opens that test's report, unless linked to the next test.
    FailedTest,
    /// Says that something failed, and not why.
    Consequence,
    /// An application's log line at error level.
    Log,
}

impl Rank {
    pub(super) const ALL: [Self; 5] =
        [Self::Diagnostic, Self::Runtime, Self::FailedTest, Self::Consequence, Self::Log];
}

/// What a line says about the lines around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Link {
    None,
    /// The message is the next line with words in it.
    Next(Rank),
    /// The message is the line before, unless that has a form of its own.
    Previous(Rank),
    /// The message is the next line that is indented no further than this one.
    Traceback,
    /// A test printed this, and only its verdict tells whether as an error.
    Remark,
    /// The test named here failed, so its last remark was an error.
    BlameRemark,
    /// What follows is from another test, so any report ends here.
    NextTest,
}

/// One way in which tools print a failure.
pub(super) struct Form {
    /// `None` where the line itself is not worth showing.
    pub(super) rank: Option<Rank>,
    /// The pattern is tried only on lines that hold one of these. Each has at least four bytes, and
    /// is cheapest when its first four are rare.
    pub(super) clues: &'static [&'static str],
    /// A regex over bytes, for the line without its [`WRAPPER`].
    pub(super) pattern: &'static str,
    /// A regex that the line before must match.
    pub(super) previous: Option<&'static str>,
    pub(super) link: Link,
}

impl Form {
    const fn link(self, link: Link) -> Self {
        Self { link, ..self }
    }

    const fn after(self, previous: &'static str) -> Self {
        Self { previous: Some(previous), ..self }
    }
}

const fn form(rank: Rank, clues: &'static [&'static str], pattern: &'static str) -> Form {
    Form { rank: Some(rank), ..unshown(clues, pattern) }
}

const fn unshown(clues: &'static [&'static str], pattern: &'static str) -> Form {
    Form { rank: None, clues, pattern, previous: None, link: Link::None }
}
