//! Searching one file.

use std::cell::Cell;
use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use encoding_rs::Encoding;
use grep_matcher::Matcher;
use grep_searcher::{Searcher, SearcherBuilder, Sink, SinkContext, SinkMatch};

use super::long_lines::LineCutter;
use super::pattern::Pattern;
use super::read_ahead;
use super::secrets::LineSecrets;
use crate::files::call::LONGEST_LINE;
use crate::files::encoding::Stream;
use crate::files::reply::{Guesses, Role, Snippet};
use crate::files::text_file::TextFile;
use crate::mask::{Secrets, Span};
use crate::options::GrepOutput;
use crate::text::size;

/// How to search each file.
pub struct Plan<'a> {
    pub pattern: Pattern,
    pub output: GrepOutput,
    /// How many lines go before a match, and after it.
    pub context: (usize, usize),
    pub encoding: Option<&'static Encoding>,
    pub secrets: Option<Arc<Secrets>>,
    pub is_over: &'a (dyn Fn() -> bool + Sync),
}

/// What has been learnt about a file by reading it.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Reading {
    pub guesses: Guesses,
    pub has_cut_line: bool,
}

/// Takes the lines that a search reports.
pub trait Lines {
    /// Takes a line. `snippet` is slow, and is called only if the line may be shown. Returns
    /// whether to go on.
    fn add(
        &mut self,
        number: u64,
        is_match: bool,
        snippet: impl FnOnce() -> io::Result<Snippet>,
    ) -> io::Result<bool>;

    /// Comes whenever the reading has changed, ahead of the next line.
    fn learn(&mut self, reading: Reading);
}

pub enum NotSearched {
    Binary,
    Failed(io::Error),
}

impl From<io::Error> for NotSearched {
    fn from(error: io::Error) -> Self {
        Self::Failed(error)
    }
}

pub struct FileSearcher<'a> {
    plan: &'a Plan<'a>,
    /// A copy, since threads that share one would wait for its cache.
    pattern: Pattern,
    searcher: Searcher,
    buffer: Vec<u8>,
    most_buffered: usize,
}

impl<'a> FileSearcher<'a> {
    /// A file fails if more than `most_buffered` of it must be in memory at once.
    pub fn new(plan: &'a Plan<'a>, most_buffered: usize) -> Self {
        let searcher = SearcherBuilder::new()
            .line_terminator(plan.pattern.line_end)
            .multi_line(plan.pattern.spans_lines)
            .line_number(plan.output == GrepOutput::Content)
            .before_context(plan.context.0)
            .after_context(plan.context.1)
            .bom_sniffing(false)
            .heap_limit(Some(most_buffered))
            .build();
        Self { plan, pattern: plan.pattern.clone(), searcher, buffer: Vec::new(), most_buffered }
    }

    /// A file that `is_named` by the caller is searched even if it is binary.
    pub fn search(
        &mut self,
        path: &Path,
        is_named: bool,
        lines: &mut impl Lines,
    ) -> Result<(), NotSearched> {
        let Self { plan, pattern, searcher, .. } = self;
        let file = TextFile::open(path, &mut self.buffer)?;
        let reading = &Cell::default();
        let secrets =
            plan.secrets.as_ref().map(|secrets| LineSecrets::new(secrets, path, plan.encoding));
        let mut sink = Reporter {
            pattern,
            output: plan.output,
            secrets,
            reading,
            known: reading.get(),
            lines,
            lines_before: 0,
            wants_more: true,
        };
        let converts_crlf = pattern.spans_lines && !pattern.names_cr;
        let is_ready =
            |text: &&[u8]| plan.encoding.is_none() && !(converts_crlf && text.contains(&b'\r'));
        if let Some(text) = file.as_plain().filter(is_ready) {
            return Ok(searcher.search_slice(&pattern.matcher, text, sink)?);
        }
        // In a tree the other threads have files of their own, and context would cross the pieces.
        let reads_ahead = is_named
            && file.size >= READ_AHEAD_FROM
            && plan.context == (0, 0)
            && !pattern.spans_lines;
        let content = file.decode(plan.encoding)?;
        if content.is_binary && !is_named {
            return Err(NotSearched::Binary);
        }
        reading.set(Reading { guesses: content.guesses, has_cut_line: false });
        let longest_line = if pattern.spans_lines { usize::MAX } else { LONGEST_LINE };
        let mut text = LineCutter::new(content.stream, longest_line, plan.is_over);
        if reads_ahead
            && let Some(result) =
                read_ahead::each_piece(&mut text, |piece| sink.search(searcher, piece))
        {
            return Ok(result?);
        }
        let text = Watched { text, reading };
        let result = if pattern.spans_lines {
            let whole = read_whole(text, self.most_buffered, converts_crlf)?;
            searcher.search_slice(&pattern.matcher, &whole, &mut sink)
        } else {
            searcher.search_reader(&pattern.matcher, text, &mut sink)
        };
        sink.pass_on_reading();
        Ok(result.map_err(|error| {
            match error.raw_os_error().is_none() && error.kind() == io::ErrorKind::Other {
                // The searcher's only error of its own is a full buffer.
                true => {
                    io::Error::other("its lines are too long for so much context; ask for less")
                }
                false => error,
            }
        })?)
    }
}

fn read_whole(text: impl Read, most: usize, converts_crlf: bool) -> io::Result<Vec<u8>> {
    let mut whole = Vec::new();
    if text.take(most as u64 + 1).read_to_end(&mut whole)? > most {
        let limit = size::exact(most as u64);
        return Err(io::Error::other(format!(
            "it is over the limit of {limit} for a pattern that spans lines"
        )));
    }
    if converts_crlf {
        let mut kept = 0;
        let mut from = 0;
        let finder = memchr::memmem::Finder::new(b"\r\n");
        while let Some(len) = finder.find(&whole[from..]) {
            whole.copy_within(from..from + len, kept);
            kept += len;
            from = from + len + 1;
        }
        whole.drain(kept..from);
    }
    Ok(whole)
}

/// Keeps a [`Reading`] up to date. The reply may be due before the end of a file.
struct Watched<'a, F> {
    text: LineCutter<Stream, F>,
    reading: &'a Cell<Reading>,
}

impl<F: Fn() -> bool> Read for Watched<'_, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.text.read(buffer)?;
        self.reading.set(Reading { has_cut_line: self.text.has_cut, ..self.reading.get() });
        Ok(len)
    }
}

/// Turns what a searcher finds into [`Lines`].
struct Reporter<'a, L> {
    pattern: &'a Pattern,
    output: GrepOutput,
    secrets: Option<LineSecrets<'a>>,
    reading: &'a Cell<Reading>,
    known: Reading,
    lines: &'a mut L,
    /// The lines of the file before the text that the searcher was given.
    lines_before: u64,
    wants_more: bool,
}

fn without_line_end(line: &[u8]) -> &[u8] {
    line.strip_suffix(b"\r\n").or_else(|| line.strip_suffix(b"\n")).unwrap_or(line)
}

impl<L: Lines> Reporter<'_, L> {
    /// Returns whether to go on.
    fn search(&mut self, searcher: &mut Searcher, piece: &read_ahead::Piece) -> io::Result<bool> {
        self.lines_before = piece.lines_before;
        self.reading.set(Reading { has_cut_line: piece.has_cut_line, ..self.reading.get() });
        self.pass_on_reading();
        let pattern = self.pattern;
        searcher.search_slice(&pattern.matcher, piece.text(), &mut *self)?;
        Ok(self.wants_more)
    }

    fn pass_on_reading(&mut self) {
        if self.known != self.reading.get() {
            self.known = self.reading.get();
            self.lines.learn(self.known);
        }
    }

    fn report(
        &mut self,
        number: u64,
        line: &[u8],
        is_match: bool,
        role: impl FnOnce() -> Role,
    ) -> io::Result<bool> {
        self.pass_on_reading();
        self.lines.add(number, is_match, || {
            let secrets =
                self.secrets.as_mut().map(|secrets| secrets.find(number, line)).transpose()?;
            let line = without_line_end(line);
            Ok(Snippet::new(
                number,
                line,
                role(),
                &Span::within(&secrets.unwrap_or_default(), 0..line.len()),
            ))
        })
    }

    /// A searcher reports neighbouring matches together. Each line in which one starts is a match
    /// of its own.
    fn report_group(&mut self, found: &SinkMatch) -> io::Result<bool> {
        let matcher = &self.pattern.matcher;
        let text = found.buffer();
        let group = found.bytes_range_in_buffer();
        let find = |from: usize| {
            if from >= group.end {
                return None;
            }
            let place = matcher.find_at(text, from).ok()??;
            Some(place.start()..place.end())
        };
        let mut next = find(group.start);
        let mut start = group.start;
        for (line, number) in found.lines().zip(found.line_number().unwrap_or(1)..) {
            let end = start + line.len();
            let mut first = None::<Range<usize>>;
            let mut count = 0;
            // The last line has no newline for a match at its very end to come before.
            while let Some(place) =
                next.take_if(|place| place.start < end + usize::from(!line.ends_with(b"\n")))
            {
                next = find(place.end + usize::from(place.is_empty()));
                count += 1;
                first.get_or_insert(place);
            }
            let within = |at: usize| (at - start).min(without_line_end(line).len());
            let role = first
                .map_or(Role::Continuation, |it| Role::Match(within(it.start)..within(it.end)));
            // As in ripgrep, a count is then of matches and not of lines.
            for _ in 0..if self.output == GrepOutput::Count { count } else { 1 } {
                if !self.report(number, line, count > 0, || role.clone())? {
                    return Ok(false);
                }
            }
            start = end;
        }
        Ok(true)
    }
}

impl<L: Lines> Sink for Reporter<'_, L> {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, found: &SinkMatch) -> io::Result<bool> {
        if self.pattern.spans_lines {
            return self.report_group(found);
        }
        let matcher = &self.pattern.matcher;
        let line = without_line_end(found.bytes());
        // Finding the match again fails only if it is the CR of the line end.
        let place = || {
            matcher
                .find(line)
                .ok()
                .flatten()
                .map_or(line.len()..line.len(), |it| it.start()..it.end())
        };
        let number = self.lines_before + found.line_number().unwrap_or(0);
        self.wants_more = self.report(number, found.bytes(), true, || Role::Match(place()))?;
        Ok(self.wants_more)
    }

    fn context(&mut self, _: &Searcher, context: &SinkContext) -> io::Result<bool> {
        self.report(context.line_number().unwrap_or(0), context.bytes(), false, || Role::Context)
    }
}

/// A smaller file is searched before a second thread would pay.
const READ_AHEAD_FROM: u64 = 4 << 20;

/// The most that is buffered of the file whose turn it is: a line and the context before it, or all
/// of it for a pattern that spans lines.
pub const MOST_BUFFERED: usize = 4 * LONGEST_LINE;

/// The same for each of the threads that work ahead. A file that needs more waits for its turn.
pub const MOST_BUFFERED_AHEAD: usize = 2 << 20;
