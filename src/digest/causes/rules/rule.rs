//! What a rule for error lines can say.

/// How well a line explains a failure. The best rank comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Rank {
    /// A tool's own account of what is wrong: a compiler's error, a failed assertion.
    Diagnostic,
    /// An exception or an error message that the program may have survived. In the report of a
    /// failed test it counts as a diagnostic.
    Runtime,
    /// The name of a failed test. The lines after it count as that test's report, unless the rule
    /// has `Link::NextTest`.
    FailedTest,
    /// A line that says that something failed, but not why.
    Consequence,
    /// An application's log line at error level.
    Log,
}

impl Rank {
    pub const ALL: [Self; 5] =
        [Self::Diagnostic, Self::Runtime, Self::FailedTest, Self::Consequence, Self::Log];
}

/// What a line says about the lines around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Link {
    None,
    /// The message is the next line with words in it.
    Next(Rank),
    /// The message is the line before, unless that line matched a rule itself.
    Previous(Rank),
    /// The message is the next line that is indented no further than this one.
    Traceback,
    /// A test logged this line. It is an error only if that test fails.
    TestLog,
    /// The test named here failed, so the last line that it logged was an error.
    BlameTestLog,
    /// What follows is from another test, so any report ends here.
    NextTest,
}

/// A rule that recognises one format in which tools print a failure.
#[derive(Clone, Copy)]
pub struct Rule {
    /// The rank of a matching line, or `None` if the line itself is not worth showing.
    pub rank: Option<Rank>,
    /// The pattern is tried only on lines that contain one of these strings. Each must have at
    /// least four bytes, and matching is fastest when its first four are rare.
    pub keywords: &'static [&'static str],
    /// A regex over bytes. It is matched against the line without its [`RELAY_PREFIX`].
    pub pattern: &'static str,
    /// A regex that the line before must match.
    pub previous: Option<&'static str>,
    pub link: Link,
}

impl Rule {
    pub const fn link(self, link: Link) -> Self {
        Self { link, ..self }
    }

    pub const fn after(self, previous: &'static str) -> Self {
        Self { previous: Some(previous), ..self }
    }
}

pub const fn rule(rank: Rank, keywords: &'static [&'static str], pattern: &'static str) -> Rule {
    Rule { rank: Some(rank), ..hidden(keywords, pattern) }
}

pub const fn hidden(keywords: &'static [&'static str], pattern: &'static str) -> Rule {
    Rule { rank: None, keywords, pattern, previous: None, link: Link::None }
}
