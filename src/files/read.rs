//! `read`: one pass over a file that keeps a page of it and counts the rest.

use std::io::{self, Read};
use std::path::Path;
use std::time::{Duration, Instant};

use encoding_rs::Encoding;

use super::call::{LONGEST_LINE, from_one, naming};
use super::encoding::{self, Decoded};
use super::error::{FileError, cannot_read};
use super::reach::Reach;
use super::reply::{Naming, Page};
use super::scanner::{ALL, Position, Recent, Scanner};
use super::text_file::{self, TextFile};
use super::{Failure, image, typed_path};
use crate::mask::{Finder, Span};
use crate::options::{ReadRequest, Settings};
use crate::output::notes::Count;
use crate::output::{Limits, Reply};
use crate::text::{quote, size};

/// The time allowed for counting the file's lines. The total is optional, so it gets less than the
/// page does.
const COUNTING_TIME: Duration = Duration::from_secs(2);

const LONGEST_CHARACTER: u64 = 4;

/// While masking, this much more of a file is read: a marker is shorter than most secrets, and the
/// last secret on a page is known only by its whole.
const SPARE_FOR_MASKING: u64 = 256 << 10;

/// Why there is no page.
enum PageError {
    Io(io::Error),
    PastLastLine { lines: u64 },
    PastLastByte { bytes: u64 },
    OutOfTime { line: u64 },
}

impl From<io::Error> for PageError {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

struct Wanted {
    line: u64,
    column: Option<u64>,
    max_lines: Option<u64>,
    has_numbers: bool,
    naming: Naming,
}

pub fn run(
    request: &ReadRequest,
    settings: &Settings,
    deadline: Instant,
) -> Result<Reply, Failure> {
    let limits = &settings.limits;
    let max_lines = from_one("limit", settings.limit)?;
    let encoding = encoding::named(&request.encoding)?;
    let mut naming = naming(settings, &[request.path.as_path()], encoding);
    if request.numbers {
        naming.carried += &format!(" {}", limits.hints.switch("--numbers", "numbers"));
    }
    let path = &typed_path::resolve(request.path.as_path(), &Reach::of(&request.within))?;
    let unreadable = |error| cannot_read(path, &error);
    text_file::require_regular(path)?;
    let mut buffer = Vec::new();
    let file = TextFile::open(path, &mut buffer).map_err(unreadable)?;
    // Any file can be read by column, because that is how grep's hints point to a match in one.
    let is_forced = request.column.is_some() || encoding.is_some() || file.is_spill_file;
    let size = file.size;
    let name = quote(path);
    if !is_forced && let Some(format) = image::format_of(file.start) {
        return image::read(path, file, format, request.image_data, &naming, limits);
    }
    if !is_forced && file.start.starts_with(b"%PDF-") {
        let size = size::rounded(size);
        let guard = if path.is_relative() { "./" } else { "" };
        return Err(FileError::Pdf { name, size, guard }.into());
    }
    if !is_forced
        && [b"\xff\xfe\0\0", b"\0\0\xfe\xff"].iter().any(|mark| file.start.starts_with(*mark))
    {
        return Err(FileError::Utf32(name).into());
    }
    let mut content = file.decode(encoding).map_err(unreadable)?;
    if content.is_binary && !is_forced {
        let size = size::rounded(size);
        return Err(FileError::Binary { name, size }.into());
    }
    let offset = request.offset.unwrap_or(1);
    let column = request.column.map(|column| column.max(1));
    let line = offset.unsigned_abs().max(1);
    let mut wanted = Wanted { line, column, max_lines, has_numbers: request.numbers, naming };
    if offset < 0 {
        let counted = count_and_reopen(path, content, size, encoding, deadline);
        let lines;
        (lines, content) = counted.map_err(|error| explain(error, path, &wanted, limits))?;
        wanted.line = lines.saturating_sub(line) + 1;
    }
    match scan(path, content, size, &wanted, limits, deadline) {
        Ok(page) => Ok(page.reply(limits)),
        Err(error) => Err(explain(error, path, &wanted, limits)),
    }
}

/// Returns the number of lines, and the same text again from its start, even if the file has grown.
fn count_and_reopen(
    path: &Path,
    content: Decoded,
    size: u64,
    encoding: Option<&'static Encoding>,
    deadline: Instant,
) -> Result<(u64, Decoded), PageError> {
    let mut scanner = Scanner::new(content.stream, Position::default(), deadline);
    if !scanner.skip(ALL, ALL)? {
        return Err(PageError::OutOfTime { line: scanner.at.lines() });
    }
    Ok((scanner.at.lines(), TextFile::open_up_to(path, size, &mut Vec::new())?.decode(encoding)?))
}

fn explain(error: PageError, path: &Path, wanted: &Wanted, limits: &Limits) -> Failure {
    let name = quote(path);
    let line = wanted.line;
    Failure::from(match error {
        PageError::Io(error) => return cannot_read(path, &error),
        PageError::PastLastLine { lines } => {
            FileError::PastLastLine { offset: limits.hints.argument("offset", line), name, lines }
        }
        PageError::PastLastByte { bytes } => FileError::PastLastByte {
            column: limits.hints.argument("column", wanted.column.unwrap_or(1)),
            line,
            bytes,
        },
        PageError::OutOfTime { line } => FileError::OutOfTime { line, name },
    })
}

fn scan<'a>(
    path: &'a Path,
    content: Decoded,
    size: u64,
    wanted: &Wanted,
    limits: &Limits,
    deadline: Instant,
) -> Result<Page<'a>, PageError> {
    let mut scanner = Scanner::new(content.stream, Position::default(), deadline);
    let finder = wanted.naming.secrets.as_ref().map(|secrets| Finder::in_file(secrets, path));
    let mut earlier_lines = Recent::new(finder.as_ref().map_or(0, Finder::reach));
    if !scanner.pass(wanted.line - 1, ALL, |chunk| earlier_lines.push(chunk))? {
        return Err(PageError::OutOfTime { line: scanner.at.lines() });
    }
    let is_empty = scanner.is_at_end()?;
    if is_empty && wanted.line > 1 {
        return Err(PageError::PastLastLine { lines: scanner.at.lines() });
    }

    let start = scanner.at;
    let spare = if finder.is_some() { SPARE_FOR_MASKING } else { 0 };
    let most = limits.room().bytes as u64 + 2 * LONGEST_CHARACTER + spare;
    let mut start_of_line = Recent::new(if finder.is_some() { LONGEST_LINE } else { 0 });
    let (bytes, column) = match wanted.column.filter(|_| !is_empty) {
        Some(column) => take_piece(&mut scanner, column, most, &mut start_of_line)
            .map(|(bytes, at)| (bytes, Some(at)))?,
        None => {
            let lines = wanted.max_lines.unwrap_or(ALL).min(limits.room().lines.max(1) as u64);
            (take(&mut scanner, lines, most)?, None)
        }
    };
    let ends_file = scanner.is_at_end()?;
    let secrets = finder.map(|mut finder| {
        finder.find(earlier_lines.bytes(), false);
        secrets_in(&bytes, start_of_line.bytes(), !ends_file && !bytes.ends_with(b"\n"), finder)
    });
    let mut guesses = content.guesses;
    // A guess about the encoding says nothing of a page in ASCII.
    guesses.encoding.take_if(|_| bytes.is_ascii());

    scanner.deadline = deadline.min(Instant::now() + COUNTING_TIME);
    let count =
        |is_exact, number| if is_exact { Count::Exact(number) } else { Count::AtLeast(number) };
    let first_line_len = match memchr::memchr(b'\n', &bytes) {
        Some(end) => Count::Exact(column.unwrap_or(1) - 1 + end as u64),
        None => count(scanner.skip(1, ALL)?, line_len(start, scanner.at)),
    };
    let total_lines = count(scanner.skip(ALL, ALL)?, scanner.at.lines());
    Ok(Page {
        path,
        naming: wanted.naming.clone(),
        has_numbers: wanted.has_numbers,
        first_line: wanted.line,
        column,
        max_lines: wanted.max_lines,
        bytes,
        secrets: secrets.unwrap_or_default(),
        ends_file,
        first_line_len,
        total_lines,
        total_bytes: scanner.at.bytes.max(if matches!(total_lines, Count::Exact(_)) {
            0
        } else {
            size
        }),
        guesses,
    })
}

/// The secrets in `bytes`, including one that begins in `start_of_line`, which comes just before
/// them.
fn secrets_in(bytes: &[u8], start_of_line: &[u8], is_cut: bool, mut finder: Finder) -> Vec<Span> {
    if start_of_line.is_empty() {
        return finder.find(bytes, is_cut);
    }
    let line = [start_of_line, bytes].concat();
    Span::within(&finder.find(&line, is_cut), start_of_line.len()..line.len())
}

/// Returns the number of bytes between two positions in one line, not counting its newline.
fn line_len(start: Position, end: Position) -> u64 {
    end.bytes - start.bytes - (end.newlines - start.newlines)
}

/// Reads `lines` lines, but stops after `most` bytes.
fn take(scanner: &mut Scanner<impl Read>, lines: u64, most: u64) -> Result<Vec<u8>, PageError> {
    let mut bytes = Vec::new();
    if scanner.pass(lines, most, |chunk| bytes.extend_from_slice(chunk))? {
        bytes.shrink_to_fit();
        Ok(bytes)
    } else {
        Err(PageError::OutOfTime { line: scanner.at.lines() })
    }
}

/// Reads the line from the start of the character at `column`. Also returns the column of that
/// start. What comes before it goes to `passed`.
fn take_piece(
    scanner: &mut Scanner<impl Read>,
    column: u64,
    most: u64,
    passed: &mut Recent,
) -> Result<(Vec<u8>, u64), PageError> {
    let start = scanner.at;
    let skipped = column.saturating_sub(LONGEST_CHARACTER);
    if !scanner.pass(1, skipped, |chunk| passed.push(chunk))? {
        return Err(PageError::OutOfTime { line: scanner.at.lines() });
    }
    let mut bytes =
        if scanner.at.newlines == start.newlines { take(scanner, 1, most)? } else { Vec::new() };
    let at = (column - 1 - skipped) as usize;
    if at >= bytes.len() {
        return Err(PageError::PastLastByte { bytes: line_len(start, scanner.at) });
    }
    let reaches_column = |from: &usize| {
        let first =
            bytes[*from..].utf8_chunks().next().and_then(|chunk| chunk.valid().chars().next());
        first.is_some_and(|c| from + c.len_utf8() > at)
    };
    let from = (0..at).find(reaches_column).unwrap_or(at);
    passed.push(&bytes[..from]);
    bytes.drain(..from);
    Ok((bytes, skipped + from as u64 + 1))
}
