//! Notes on the results of `grep` and `find`.

use std::fmt;
use std::time::Duration;

use super::files::ReadOn;
use super::words::{Words, say};
use crate::output::hints::Hints;
use crate::output::limit::Limit;
use crate::text::{count, seconds, size};

#[derive(Clone, Debug, PartialEq)]
pub enum SearchNote {
    /// A limit on the reply ended the page before entry `next`.
    Page {
        noun: Noun,
        first: u64,
        next: u64,
        limit: Limit,
        is_clipped: bool,
    },
    /// `--limit` ended the page. `more` is the argument that shows more, with its value.
    CountReached {
        noun: Noun,
        most: u64,
        more: (&'static str, u64),
    },
    /// `skip_to` is the number of the entry after it, if there is one.
    NextTooLarge {
        noun: Noun,
        limit: Limit,
        skip_to: Option<u64>,
    },
    /// A list of names has no `matches`, and only its number of `entries`.
    Totals {
        noun: Noun,
        entries: u64,
        matches: u64,
        files: u64,
        is_partial: bool,
    },
    OutOfTime(Duration),
    /// `carried` is the arguments that a `read` must repeat.
    LongLines {
        characters: usize,
        way: ReadOn,
        carried: String,
    },
    MatchCut {
        part: CutPart,
        limit: Limit,
        way: ReadOn,
        carried: String,
    },
    /// `first` names the first of the paths.
    Skipped {
        reason: SkipReason,
        first: String,
        paths: u64,
    },
    NothingFound {
        noun: Noun,
        obeys_ignore_files: bool,
    },
    NearMiss {
        miss: NearMiss,
        name: String,
    },
    OtherCaseUntried,
    LikelyMistake(LikelyMistake),
}

/// What a search lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Noun {
    Matches,
    Files,
    Results,
}

/// What is cut of a match that does not fit by itself.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CutPart {
    Match,
    Context,
    Line,
}

/// Why a file, or a part of one, was not searched.
#[derive(Clone, Debug, PartialEq)]
pub enum SkipReason {
    /// The path could not be read. The string is the reason.
    Unreadable(String),
    /// One of several paths that the caller gave could not be searched. The string is the whole
    /// error.
    BadPath(String),
    /// A line was too long to search in full. The number is how many of its bytes were searched.
    LongLine(usize),
    /// An ignore file, or a file that leads to one, was not used. The string is the reason.
    IgnoreFile(String),
    Binary,
    Link,
    Special,
}

/// What a search that found nothing would have found with a small change.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NearMiss {
    TextInOtherCase,
    NameInOtherCase,
    SimilarName,
    Ignored,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LikelyMistake {
    /// No path was given, so the caller may have meant to search a pipe.
    MeantInput,
    MeantGit,
    AnchoredGlob,
    EmptyGlob,
    /// The pattern has `\|`, which means "or" in a basic regular expression but is a literal bar
    /// here.
    EscapedBar,
}

impl SearchNote {
    pub fn words(&self, hints: &Hints) -> Words {
        match self {
            Self::Page { noun, first, next, limit, is_clipped } => {
                let clip = if *is_clipped { "; clipped" } else { "" };
                say(format!("Showing {noun} {first}-{} ({limit}{clip}).", next - 1))
                    .and(hints.go_on(*next))
            }
            Self::CountReached { noun, most, more: (name, value) } => say(format!(
                "{most} {noun} limit reached."
            ))
            .and(format!("Use {} for more, or refine pattern.", hints.argument(name, value))),
            Self::NextTooLarge { noun, limit, skip_to } => {
                let skip = skip_to
                    .map(|next| format!(", or use {} to skip it", hints.argument("offset", next)));
                say(format!("The next of the {noun} does not fit ({limit})."))
                    .and(format!("Raise that limit{}.", skip.unwrap_or_default()))
            }
            Self::Totals { noun, entries, matches, files, is_partial } => {
                let counted = match matches {
                    0 => count(*entries, noun.singular()),
                    1 => "1 match in 1 file".to_owned(),
                    _ => format!("{matches} matches in {}", count(*files, "file")),
                };
                say(match (is_partial, matches) {
                    (true, _) => format!("Found at least {counted} before counting stopped."),
                    (false, 0) => format!("{counted} in all."),
                    (false, _) => format!("{counted}."),
                })
            }
            Self::OutOfTime(limit) => {
                say(format!("The search is incomplete ({} time limit).", seconds(*limit)))
                    .and("Narrow the path or the pattern.")
            }
            Self::LongLines { characters, way, carried } => {
                say(format!("Long lines are cut to {characters} characters."))
                    .and(see(way, carried, hints))
            }
            Self::MatchCut { part, limit, way, carried } => {
                say(format!("{} cut ({limit}).", part.name())).and(see(way, carried, hints))
            }
            Self::Skipped { reason, first, paths } => reason.words(first, *paths),
            Self::NothingFound { noun, obeys_ignore_files } => {
                let verdict =
                    say(if *noun == Noun::Results { "No results." } else { "No matches." });
                if !obeys_ignore_files {
                    return verdict;
                }
                let flag = hints.switch("--no-ignore", "noIgnore");
                verdict.and(format!("Any ignored files were left out: {flag} includes them."))
            }
            Self::NearMiss { miss, name } => say(miss.statement(name, hints)),
            Self::OtherCaseUntried => {
                say(format!("To match in any case, add {}.", hints.switch("-i", "ignoreCase")))
            }
            Self::LikelyMistake(mistake) => mistake.words(),
        }
    }
}

fn see(way: &ReadOn, carried: &str, hints: &Hints) -> String {
    match &way.call {
        Some(call) => format!("See: {call}"),
        None => format!("Read the file with {}{carried}.", way.arguments(hints)),
    }
}

impl Noun {
    pub fn singular(self) -> &'static str {
        match self {
            Self::Matches => "match",
            Self::Files => "file",
            Self::Results => "result",
        }
    }
}

impl fmt::Display for Noun {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Matches => "matches",
            Self::Files => "files",
            Self::Results => "results",
        })
    }
}

impl CutPart {
    fn name(self) -> &'static str {
        match self {
            Self::Match => "Match",
            Self::Context => "Context",
            Self::Line => "Line",
        }
    }
}

impl SkipReason {
    fn words(&self, first: &str, paths: u64) -> Words {
        let more = if paths > 1 { ", ..." } else { "" };
        let some = |noun| format!("{} ({first}{more})", count(paths, noun));
        let advice = if paths > 1 { "Name one to search it." } else { "Name it to search it." };
        match self {
            Self::Unreadable(reason) => {
                say(format!("Could not search {}: {reason}.", some("path")))
            }
            Self::BadPath(error) if paths > 1 => {
                say(format!("Left out {paths} paths. The first: {error}"))
            }
            Self::BadPath(error) => say(format!("Left out 1 path: {error}")),
            Self::LongLine(searched) => say(format!(
                "A line was too long in {}: only its first {} was searched.",
                some("file"),
                size::exact(*searched as u64)
            )),
            Self::IgnoreFile(reason) => {
                say(format!("Skipped the ignore rules of {}: {reason}.", some("file")))
            }
            Self::Binary => say(format!("Skipped {}.", some("binary file"))).and(advice),
            Self::Link => say(format!("Skipped {}.", some("symbolic link"))).and(advice),
            Self::Special => say(format!("Skipped {}.", some("special file"))),
        }
    }
}

impl NearMiss {
    fn statement(self, name: &str, hints: &Hints) -> String {
        match self {
            Self::TextInOtherCase => {
                format!(
                    "The pattern matches in another case: add {}.",
                    hints.switch("-i", "ignoreCase")
                )
            }
            Self::NameInOtherCase => format!("The glob matches in another case, as in {name}."),
            Self::SimilarName => format!("The nearest name is {name}."),
            Self::Ignored => format!("An ignored path matches: {name}."),
        }
    }
}

impl LikelyMistake {
    fn words(self) -> Words {
        match self {
            Self::MeantInput => {
                say("With no path, the working directory is searched, never standard input.")
            }
            Self::MeantGit => say(".git is searched only if it is given as the path."),
            Self::AnchoredGlob => say("A glob with a slash starts at the root.")
                .and("Put **/ before it to match at any depth."),
            Self::EmptyGlob => say("No file was searched, since the globs select none."),
            Self::EscapedBar => say(r"Here \| is a plain bar.").and("For alternatives, write a|b."),
        }
    }
}
