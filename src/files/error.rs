//! Why `read`, `grep` or `find` can give no reply.

use std::io;
use std::path::Path;

use crate::capture::spill_name;
use crate::failure::{Failure, Reason};
use crate::output::status;
use crate::sys;
use crate::text::{count, quote, size};

#[derive(Debug, thiserror::Error)]
pub enum FileError {
    #[error("{0} is in UTF-32. Get its text with: iconv -f UTF-32 -t UTF-8 <{0}")]
    Utf32(String),
    #[error("{path} is {kind}, not a regular file. {advice}")]
    NotRegular { path: String, kind: &'static str, advice: &'static str },
    #[error("cannot start the search: {reason}")]
    NoThread { reason: String },
    #[error("the limit is {most} globs, of {size} in all")]
    TooManyGlobs { most: usize, size: String },
    #[error(
        "{name} is a PDF document ({size}). Get its text with: pdftotext -layout {guard}{name} -"
    )]
    Pdf { name: String, size: String, guard: &'static str },
    #[error("{name} is a binary file ({size}). Look at it with file, strings or od.")]
    Binary { name: String, size: String },
    #[error("cannot decode {label}; give an encoding such as {known}")]
    UnknownEncoding { label: String, known: &'static str },
    #[error("{name} is a {kind} image {what} over the limit of {limit}. Make a smaller copy.")]
    ImageTooLarge { name: String, kind: String, what: String, limit: String },
    #[error("{name} is a {kind} image that cannot be decoded: {error}")]
    BrokenImage { name: String, kind: String, error: image::ImageError },
    #[error("the glob is longer than {limit} bytes")]
    GlobTooLong { limit: usize },
    #[error(
        "the glob {glob} leaves the root; give the directory as the path, and leave it out of the \
         glob"
    )]
    GlobLeavesRoot { glob: String },
    #[error("invalid glob {glob}: {problem}")]
    BadGlob { glob: String, problem: String },
    #[error("the spill file {path} has expired. Run its command again.")]
    Expired { path: String },
    #[error("cannot read {path}: {reason}")]
    Unreadable { path: String, reason: String },
    #[error("{name} must be 1 or more")]
    Zero { name: String },
    #[error("{offset} is past the end: the last {noun} is number {total}")]
    PastLastResult { offset: String, noun: String, total: u64 },
    #[error(
        "{path} {why}, and this tool reads only there. Use the `bash` tool, as with cat, grep or \
         find. The user can allow more places with `read_paths` in tailcap's config.toml"
    )]
    OutOfReach { path: String, why: &'static str },
    #[error("the pattern is longer than {limit} bytes")]
    PatternTooLong { limit: usize },
    #[error("invalid pattern: {cause}. {advice}")]
    BadPattern { cause: String, advice: String },
    #[error("{missing}. Nearest: {nearest}")]
    NearlyThere { missing: Failure, nearest: String },
    #[error("{offset} is past the end of {name}, which has {}", count(*lines, "line"))]
    PastLastLine { offset: String, name: String, lines: u64 },
    #[error("{column} is past the end of line {line}, which has {}", count(*bytes, "byte"))]
    PastLastByte { column: String, line: u64, bytes: u64 },
    #[error(
        "ran out of time at line {line} of {name}. Take a part by its bytes, with tail -c or dd."
    )]
    OutOfTime { line: u64, name: String },
}

impl Reason for FileError {
    fn status(&self) -> u8 {
        status::TOOL_ERROR
    }
}

/// Why the patterns of an ignore file are not used.
#[derive(Debug, thiserror::Error)]
pub enum UnusablePatterns {
    #[error("it goes over the limit of {0} patterns")]
    TooMany(usize),
    #[error("it goes over the limit of {} of patterns", size::exact(*.0 as u64))]
    TooLarge(usize),
    #[error("it goes over the limit of {} of patterns with wildcards", size::exact(*.0 as u64))]
    TooManyWildcards(usize),
    #[error("a line is over the limit of {0} bytes")]
    LongLine(usize),
    #[error("its patterns are too complex to compile")]
    TooComplex,
    #[error("its patterns took too long to match, and were dropped part of the way")]
    TooSlow,
}

pub fn is_spill_file(path: &Path) -> bool {
    path.file_name().is_some_and(spill_name::is_our_name)
}

pub fn cannot_read(path: &Path, error: &io::Error) -> Failure {
    if error.kind() == io::ErrorKind::NotFound && is_spill_file(path) {
        return Failure::from(FileError::Expired { path: quote(path) });
    }
    Failure::from(FileError::Unreadable { path: quote(path), reason: sys::reason(error) })
}
