//! What the text of one line says about whether it is a frame of a progress display.

/// What was seen in a line, up to its first sign of progress.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Signs {
    /// A percentage, a count such as `3/10`, a rate, a bar, a spinner, an ellipsis or a word such
    /// as `Loading`.
    pub progress: bool,
    /// Values with only a comma, a semicolon or a tab between them, as in a row of a table.
    pub fields: bool,
    /// Any letter or digit.
    pub content: bool,
}

impl Signs {
    /// Whether the line is a frame, however it was replaced.
    pub fn is_frame(self) -> bool {
        self.progress && !self.fields
    }

    #[inline]
    pub fn of(line: &[u8]) -> Self {
        let mut signs = Self::default();
        let mut words = 0;
        let mut at = 0;
        while let Some(rest @ [first, ..]) = line.get(at..) {
            let mut len = 1;
            signs.progress = match first {
                b' ' => false,
                b'a'..=b'z' | b'A'..=b'Z' => {
                    len = run_len(rest, u8::is_ascii_alphabetic);
                    signs.content = true;
                    words += 1;
                    if is_fault(&rest[..len]) {
                        return signs;
                    }
                    words <= 2 && names_an_activity(&rest[..len])
                }
                b'0'..=b'9' => {
                    len = run_len(rest, u8::is_ascii_digit);
                    signs.content = true;
                    is_part_of_whole(&rest[len..]) && !line[..at].ends_with(b"/")
                }
                b',' | b';' | b'\t' => {
                    signs.fields |= rest.get(1).is_some_and(|next| *next != b' ');
                    false
                }
                b'/' => {
                    rest.starts_with(b"/s") && !rest.get(2).is_some_and(u8::is_ascii_alphabetic)
                }
                b'.' | b'#' | b'=' => rest.starts_with(&[*first; 3]),
                _ => {
                    len = symbol_len(rest);
                    signs.content |= len == 0;
                    len = len.max(1);
                    is_progress_symbol(rest)
                }
            };
            if signs.progress {
                break;
            }
            at += len;
        }
        signs
    }
}

/// Whether values have only a comma, a semicolon or a tab between them, anywhere in `line`. The
/// comma in `got 1,024` does not count.
pub fn has_fields(line: &[u8]) -> bool {
    memchr::memchr3_iter(b',', b';', b'\t', line).any(|at| {
        let before = &line[..at];
        let after = &line[at + 1..];
        let is_in_number = line[at] == b','
            && run_len(after, u8::is_ascii_digit) == 3
            && before.last().is_some_and(u8::is_ascii_digit)
            && before.contains(&b' ');
        after.first().is_some_and(|next| *next != b' ') && !is_in_number
    })
}

/// Whether `line` has a word such as `error`, other than in a count such as `2 failed`.
pub fn reports_fault(line: &[u8]) -> bool {
    let mut is_after_number = false;
    terms(line)
        .any(|term| !std::mem::replace(&mut is_after_number, is_number(term)) && is_fault(term))
}

/// Whether `line` has a bar, a spinner or an ellipsis, which no column of numbers has.
pub fn has_bar(line: &[u8]) -> bool {
    line.windows(3)
        .any(|three| matches!(three, b"..." | b"###" | b"===") || is_progress_symbol(three))
}

/// The text between the numbers of a line, to recognise other lines that differ from it only in
/// those.
pub struct Counter<'a> {
    start: &'a [u8],
    after_numbers: Vec<&'a [u8]>,
}

impl<'a> Counter<'a> {
    pub fn of(line: &'a [u8]) -> Self {
        let mut pieces = Vec::new();
        let mut start = 0;
        for number in terms(line).filter(|term| is_number(term)) {
            let at = number.as_ptr().addr() - line.as_ptr().addr();
            // All but one of the spaces before a number are its padding.
            let kept = line[start..at].trim_ascii_end().len() + 1;
            pieces.push(&line[start..at.min(start + kept)]);
            start = at + run_len(number, u8::is_ascii_digit);
        }
        pieces.push(&line[start..]);
        Self { start: pieces.remove(0), after_numbers: pieces }
    }

    #[inline]
    pub fn matches(&self, line: &[u8]) -> bool {
        let after_number = |rest: &[u8], piece: &&[u8]| {
            let padding = run_len(rest, |byte| *byte == b' ');
            let digits = run_len(&rest[padding..], u8::is_ascii_digit);
            (digits > 0 && rest[padding + digits..].starts_with(piece))
                .then_some(padding + digits + piece.len())
        };
        let skip = |at: usize, piece| Some(at + after_number(&line[at..], piece)?);
        line.starts_with(self.start)
            && self.after_numbers.iter().try_fold(self.start.len(), skip) == Some(line.len())
    }
}

/// Whether the two lines differ only in their numbers and punctuation. `later` may also have more
/// words.
pub fn differ_only_in_numbers(earlier: &[u8], later: &[u8]) -> bool {
    let mut later = words(later).peekable();
    if has_words(earlier) {
        words(earlier).all(|word| later.next() == Some(word))
    } else {
        later.peek().is_none()
    }
}

pub fn has_words(line: &[u8]) -> bool {
    words(line).next().is_some()
}

/// Whether both lines start with the same label, such as the name of a file that is being fetched.
pub fn have_same_label(earlier: &[u8], later: &[u8]) -> bool {
    let label = |line| words(line).next();
    label(earlier).is_some_and(|it| !is_fault(it) && Some(it) == label(later))
}

/// Whether all that `earlier` said is also in `later`. If `may_grow` is set, its last word may have
/// grown.
pub fn is_repeated_in(earlier: &[u8], later: &[u8], may_grow: bool) -> bool {
    // Leading and trailing marks do not count, since they may be a spinner or an underline.
    let start = earlier.iter().position(|byte| is_in_term(*byte)).unwrap_or(0);
    let end = earlier.iter().rposition(|byte| is_in_term(*byte)).map_or(0, |last| last + 1);
    let core = &earlier[start..end];
    let is_edge = |byte: Option<&u8>| !byte.is_some_and(u8::is_ascii_alphanumeric);
    let is_whole_at = |at: usize| {
        is_edge(later[..at].last())
            && later[at..].starts_with(core)
            && (may_grow || is_edge(later.get(at + core.len())))
    };
    core.first().is_some_and(|first| memchr::memchr_iter(*first, later).any(is_whole_at))
}

/// The runs of letters and digits. ASCII is parted from other scripts, some of which use no spaces.
fn terms(mut line: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        while let len @ 1.. = symbol_len(line) {
            line = &line[len.min(line.len())..];
        }
        let len = match run_len(line, u8::is_ascii_alphanumeric) {
            0 => (0..line.len())
                .find(|at| line[*at].is_ascii() || symbol_len(&line[*at..]) > 0)
                .unwrap_or(line.len()),
            len => len,
        };
        line.split_off(..len).filter(|term| !term.is_empty())
    })
}

fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    terms(line).filter(|term| !is_number(term))
}

/// `12MB` is a number with its unit, but `row12` and `3f9a1c` are names.
fn is_number(term: &[u8]) -> bool {
    const LONGEST_UNIT: usize = 3;
    let digits = run_len(term, u8::is_ascii_digit);
    digits > 0 && term.len() <= digits + LONGEST_UNIT
}

fn is_in_term(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || !byte.is_ascii()
}

/// The length of the punctuation mark, symbol or emoji that `text` starts with, or 0 for anything
/// else.
#[inline]
fn symbol_len(text: &[u8]) -> usize {
    match text {
        [byte, ..] if !is_in_term(*byte) => 1,
        [0xe2, 0x80..=0xbf, 0x80..=0xbf, ..] => 3,
        [0xf0, 0x9f, 0x80..=0xbf, 0x80..=0xbf, ..] => 4,
        _ => 0,
    }
}

/// Whether `text` starts with an ellipsis, a heavy rule, a block, or the braille or a disc of a
/// spinner.
fn is_progress_symbol(text: &[u8]) -> bool {
    matches!(
        text,
        [0xe2, 0x80, 0xa6, ..]
            | [0xe2, 0x94, 0x81, ..]
            | [0xe2, 0x96, 0x80..=0xb1, ..]
            | [0xe2, 0x97, 0x90..=0x93, ..]
            | [0xe2, 0xa0..=0xa3, ..]
    )
}

/// Whether a word starts like `error`, `warning` or `failed`. A sign of progress after it does not
/// count.
#[inline]
fn is_fault(word: &[u8]) -> bool {
    let start = word.first_chunk::<4>().map(|start| start.map(|letter| letter | 0x20));
    matches!(
        start.as_ref(),
        Some(b"erro" | b"warn" | b"fail" | b"fata" | b"pani" | b"miss" | b"noth" | b"cann")
    )
}

#[inline]
fn names_an_activity(word: &[u8]) -> bool {
    matches!(word, [_, _, _, _, .., b'i', b'n', b'g'] | b"RUNS" | b"queued")
}

/// Whether the text after a number makes it a percentage or a count such as `3/10`, and not a date.
#[inline]
fn is_part_of_whole(after: &[u8]) -> bool {
    match after {
        [b'%', ..] | [b' ', b'%', ..] | [b' ', b'o', b'f', b' ', b'0'..=b'9', ..] => true,
        [b'/', whole @ ..] => {
            let len = run_len(whole, u8::is_ascii_digit);
            len > 0 && whole.get(len) != Some(&b'/')
        }
        _ => false,
    }
}

#[inline]
fn run_len(text: &[u8], is_in_run: impl Fn(&u8) -> bool) -> usize {
    text.iter().position(|byte| !is_in_run(byte)).unwrap_or(text.len())
}
