//! Splits a byte stream into text and control sequences, in bounded memory.

use super::glyph;

pub const ESC: u8 = 0x1b;
pub const BELL: u8 = 0x07;
pub const BACKSPACE: u8 = 0x08;
const CANCEL: u8 = 0x18;
const SUBSTITUTE: u8 = 0x1a;

/// The longest escape sequence that is accepted; real ones are far shorter. This is also how much
/// of a control string is kept.
const MAX_SEQUENCE: usize = 256;
/// The longest control string that is accepted. No real title or hyperlink is longer.
pub const MAX_STRING: usize = 8192;

#[derive(Clone, Copy)]
pub enum Token<'a> {
    /// Bytes other than ESC, CR and BS. A character is never divided between two of these.
    Text(&'a [u8]),
    CarriageReturn,
    Backspace,
    Csi(Csi<'a>),
    /// Any other short escape sequence, without its ESC.
    Escape(&'a [u8]),
    /// A control string: the byte that opened it, and the start of its body.
    String {
        kind: u8,
        head: &'a [u8],
        ended_by_bell: bool,
    },
    /// An unfinished or oversized sequence, which may have hidden text.
    Discarded,
}

/// A sequence that opens with `ESC [`.
#[derive(Clone, Copy)]
pub struct Csi<'a> {
    pub parameters: &'a [u8],
    pub action: u8,
}

impl Csi<'_> {
    /// Whether there are only numbers, with no private marker or intermediate byte.
    pub fn is_standard(&self) -> bool {
        self.parameters.iter().all(|byte| matches!(byte, b'0'..=b';'))
    }

    pub fn numbers(&self) -> impl Iterator<Item = usize> {
        self.parameters.split(|&byte| byte == b';').map(|field| {
            let digits = field.iter().filter(|byte| byte.is_ascii_digit());
            digits.fold(0, |number, digit| (number * 10 + usize::from(digit - b'0')).min(0xffff))
        })
    }

    /// The parameter at `index`, or 0.
    #[inline]
    pub fn number(&self, index: usize) -> usize {
        match self.parameters {
            [] => 0,
            [digit @ b'0'..=b'9'] if index == 0 => usize::from(digit - b'0'),
            _ => self.numbers().nth(index).unwrap_or(0),
        }
    }

    /// The parameter at `index`, where absent and 0 both mean 1.
    pub fn count(&self, index: usize) -> usize {
        self.number(index).max(1)
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Ground,
    Character,
    Escape,
    Csi,
    String(u8),
    /// After an ESC in a control string, which should be the start of its terminator.
    StringEscape(u8),
}

#[derive(Clone, Default)]
pub struct Parser {
    state: State,
    /// The start of the unfinished character or sequence.
    held: Vec<u8>,
    /// The full length of that character or sequence. `held` may have only its start.
    received: usize,
}

impl Parser {
    #[inline]
    pub fn feed(&mut self, mut bytes: &[u8], mut emit: impl FnMut(Token<'_>)) {
        let emit = &mut emit;
        while !bytes.is_empty() {
            let used = match self.state {
                State::Ground => self.ground(bytes, emit),
                State::Character => self.character(bytes[0], emit),
                State::Escape => self.escape(bytes[0], emit),
                State::Csi => self.csi(bytes, emit),
                State::String(kind) => self.string(kind, bytes, emit),
                State::StringEscape(kind) => self.string_escape(kind, bytes[0], emit),
            };
            bytes = &bytes[used..];
        }
    }

    /// Whether the parser is not in the middle of a character or a sequence.
    pub fn is_idle(&self) -> bool {
        self.state == State::Ground
    }

    /// How many bytes of an unfinished control string or sequence there have been.
    pub fn hidden_len(&self) -> usize {
        if self.state == State::Character { 0 } else { self.received }
    }

    /// Whether the parser is in the middle of a control string.
    pub fn is_in_string(&self) -> bool {
        matches!(self.state, State::String(_) | State::StringEscape(_))
    }

    /// Ends any unfinished character or sequence, and returns to the ground state.
    pub fn finish(&mut self, emit: &mut impl FnMut(Token<'_>)) {
        match self.state {
            State::Character => emit(Token::Text(&self.held)),
            State::String(_) | State::StringEscape(_) | State::Csi | State::Escape => {
                emit(Token::Discarded)
            }
            State::Ground => {}
        }
        self.enter(State::Ground);
    }

    fn enter(&mut self, state: State) {
        self.state = state;
        self.held.clear();
        self.received = 0;
    }

    fn hold(&mut self, bytes: &[u8]) {
        let room = MAX_SEQUENCE - self.held.len();
        self.held.extend_from_slice(&bytes[..bytes.len().min(room)]);
        self.received = self.received.saturating_add(bytes.len());
    }

    /// The hot loop, which handles every token that lies whole within `bytes`. Like the handlers of
    /// the other states, it returns how many bytes it used.
    #[inline]
    fn ground(&mut self, bytes: &[u8], emit: &mut impl FnMut(Token<'_>)) -> usize {
        let mut rest = bytes;
        loop {
            // Each arm calls `emit` itself, so that after inlining the callback's match on the
            // token is optimised away.
            let len = match rest {
                [] => return bytes.len(),
                [b'\r', ..] => {
                    emit(Token::CarriageReturn);
                    1
                }
                [BACKSPACE, ..] => {
                    emit(Token::Backspace);
                    1
                }
                [ESC, after @ ..] => {
                    let Some(csi) = whole_csi(after) else {
                        self.enter(State::Escape);
                        return bytes.len() - after.len();
                    };
                    emit(Token::Csi(csi));
                    csi.parameters.len() + 3
                }
                _ => {
                    let len =
                        text_len(rest).unwrap_or_else(|| rest.len() - glyph::unfinished_len(rest));
                    if len == 0 {
                        self.enter(State::Character);
                        self.hold(rest);
                        return bytes.len();
                    }
                    emit(Token::Text(&rest[..len]));
                    len
                }
            };
            rest = &rest[len..];
        }
    }

    fn character(&mut self, byte: u8, emit: &mut impl FnMut(Token<'_>)) -> usize {
        let continues = glyph::is_continuation(byte);
        if continues {
            self.hold(&[byte]);
        }
        if !continues || glyph::unfinished_len(&self.held) == 0 {
            emit(Token::Text(&self.held));
            self.enter(State::Ground);
        }
        usize::from(continues)
    }

    fn escape(&mut self, byte: u8, emit: &mut impl FnMut(Token<'_>)) -> usize {
        match byte {
            b'[' if self.held.is_empty() => self.enter(State::Csi),
            b']' | b'P' | b'_' | b'^' | b'X' | b'k' if self.held.is_empty() => {
                self.enter(State::String(byte));
            }
            0x20..0x30 => self.hold(&[byte]),
            0x30..0x7f if self.received < MAX_SEQUENCE => {
                self.hold(&[byte]);
                emit(Token::Escape(&self.held));
                self.enter(State::Ground);
            }
            _ => {
                self.finish(emit);
                return 0;
            }
        }
        1
    }

    fn csi(&mut self, bytes: &[u8], emit: &mut impl FnMut(Token<'_>)) -> usize {
        let len = parameters_len(bytes);
        self.hold(&bytes[..len]);
        match bytes.get(len) {
            None => len,
            Some(&action @ 0x40..0x7f) => {
                let is_whole = self.received <= MAX_SEQUENCE;
                emit(if is_whole {
                    Token::Csi(Csi { parameters: &self.held, action })
                } else {
                    Token::Discarded
                });
                self.enter(State::Ground);
                len + 1
            }
            Some(_) => {
                self.finish(emit);
                len
            }
        }
    }

    fn string(&mut self, kind: u8, bytes: &[u8], emit: &mut impl FnMut(Token<'_>)) -> usize {
        // A newline ends the string here. Real terminals read on past it, but then one stray
        // opening sequence would hide all later output.
        let ends = |byte: &u8| matches!(*byte, BELL | ESC | b'\n' | b'\r' | CANCEL | SUBSTITUTE);
        let len = bytes.iter().position(ends).unwrap_or(bytes.len());
        self.hold(&bytes[..len]);
        match bytes.get(len) {
            None => return len,
            Some(&ESC) => self.state = State::StringEscape(kind),
            Some(&BELL) => self.end_string(kind, true, emit),
            Some(_) => {
                self.finish(emit);
                return len;
            }
        }
        len + 1
    }

    fn string_escape(&mut self, kind: u8, byte: u8, emit: &mut impl FnMut(Token<'_>)) -> usize {
        if byte == b'\\' {
            self.end_string(kind, false, emit);
            return 1;
        }
        emit(Token::Discarded);
        self.enter(State::Escape);
        0
    }

    fn end_string(&mut self, kind: u8, ended_by_bell: bool, emit: &mut impl FnMut(Token<'_>)) {
        if self.received > MAX_STRING {
            emit(Token::Discarded);
        } else {
            emit(Token::String { kind, head: &self.held, ended_by_bell });
        }
        self.enter(State::Ground);
    }
}

/// Parses the bytes after an ESC as a CSI sequence. Returns `None` unless they start with a
/// complete one.
#[inline(always)]
pub fn whole_csi(after_escape: &[u8]) -> Option<Csi<'_>> {
    let body = after_escape.strip_prefix(b"[")?;
    let len = parameters_len(body);
    match body.get(len) {
        Some(&action @ 0x40..0x7f) if len <= MAX_SEQUENCE => {
            Some(Csi { parameters: &body[..len], action })
        }
        _ => None,
    }
}

#[inline]
pub fn parameters_len(bytes: &[u8]) -> usize {
    let end = bytes.iter().position(|byte| !matches!(byte, 0x20..0x40));
    end.unwrap_or(bytes.len())
}

/// The distance to the next ESC, CR or BS.
#[inline(always)]
fn text_len(bytes: &[u8]) -> Option<usize> {
    // Between colour codes text is short, and a call to memchr would cost more than the search.
    if let Some(chunk) = bytes.first_chunk() {
        const ONES: u64 = u64::from_le_bytes([1; 8]);
        let word = u64::from_le_bytes(*chunk);
        let find = |byte: u8| {
            let difference = word ^ (ONES * u64::from(byte));
            difference.wrapping_sub(ONES) & !difference & (ONES << 7)
        };
        let found = find(ESC) | find(b'\r') | find(BACKSPACE);
        if found != 0 {
            return Some(found.trailing_zeros() as usize / 8);
        }
    }
    memchr::memchr3(ESC, b'\r', BACKSPACE, bytes)
}
