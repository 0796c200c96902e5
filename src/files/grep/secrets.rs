//! The secrets in the lines that `grep` shows.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use encoding_rs::Encoding;

use crate::files::call::{LONGEST_LINE, TIME_LIMIT};
use crate::files::encoding::Stream;
use crate::files::scanner::{ALL, Position, Recent, Scanner};
use crate::files::text_file::TextFile;
use crate::mask::{Finder, Secrets, Span};

/// A line of a private key is known only by the lines before it, which a searcher does not report.
/// So this reads the file a second time, as far as the last line that is shown.
pub struct LineSecrets<'a> {
    path: &'a Path,
    encoding: Option<&'static Encoding>,
    finder: Finder,
    text: Option<Scanner<Stream>>,
    /// How many lines the finder has gone past.
    passed: u64,
}

impl<'a> LineSecrets<'a> {
    pub fn new(
        secrets: &Arc<Secrets>,
        path: &'a Path,
        encoding: Option<&'static Encoding>,
    ) -> Self {
        Self { path, encoding, finder: Finder::in_file(secrets, path), text: None, passed: 0 }
    }

    /// The secrets in `line`, which still has its line end. The numbers must rise from call to
    /// call.
    pub fn find(&mut self, number: u64, line: &[u8]) -> io::Result<Vec<Span>> {
        if number > self.passed + 1 {
            let text = match &mut self.text {
                Some(text) => text,
                None => {
                    let stream =
                        TextFile::open(self.path, &mut Vec::new())?.decode(self.encoding)?.stream;
                    self.text.insert(Scanner::new(
                        stream,
                        Position::default(),
                        Instant::now() + TIME_LIMIT,
                    ))
                }
            };
            let mut between = Recent::new(self.finder.reach());
            if !text.skip(self.passed.saturating_sub(text.at.newlines), ALL)?
                || !text.pass(number - 1 - self.passed, ALL, |chunk| between.push(chunk))?
            {
                return Err(io::ErrorKind::TimedOut.into());
            }
            self.finder.find(between.bytes(), false);
        }
        self.passed = number;
        Ok(self.finder.find(line, line.len() >= LONGEST_LINE))
    }
}
