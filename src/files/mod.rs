//! `read`, `grep` and `find`.

mod call;
mod encoding;
mod error;
mod filter;
mod find;
mod glob;
mod grep;
mod ignores;
mod image;
mod ordered;
mod reach;
mod read;
mod reply;
mod scanner;
mod text_file;
mod timed;
mod typed_path;
mod walk;

use std::path::Path;
use std::time::Instant;

use self::call::TIME_LIMIT;
pub use self::call::{FIND_RESULTS, GREP_LINE_CHARS, GREP_MATCHES};
use self::error::cannot_read;
use crate::failure::Failure;
use crate::options::{FileRequest, Settings};
use crate::output::Reply;

pub fn run(request: FileRequest, settings: &Settings) -> Result<Reply, Failure> {
    let answer = match request {
        FileRequest::Read(request) => read::run(request, settings, Instant::now() + TIME_LIMIT),
        FileRequest::Grep(request) => grep::run(request, settings, TIME_LIMIT),
        FileRequest::Find(request) => find::run(request, settings, TIME_LIMIT),
    };
    // An error is masked here, before anything can shorten it through the middle of a secret.
    answer.map_err(|failure| failure.masked(settings))
}

/// Opens the file that `read` would show.
pub fn open(typed: &Path) -> Result<std::fs::File, Failure> {
    let path = typed_path::resolve(typed, &reach::Reach::default())?;
    text_file::require_regular(&path)?;
    std::fs::File::open(&path).map_err(|error| cannot_read(&path, &error))
}
