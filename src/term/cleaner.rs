//! Acts on each token: plain lines take the fast path, and the rest is drawn in the window.

use std::mem;

use super::parser::{Csi, Token};
use super::plain::{BATCH, PlainText};
use super::sequences::{self, Payload};
use super::window::{Ending, Window};
use super::{Losses, Newline, Size, colour, glyph};

#[derive(Clone)]
pub struct Cleaner {
    newline: Newline,
    window: Window,
    /// The text printed while `is_plain` is set. It belongs at the window's cursor.
    plain: PlainText,
    is_plain: bool,
    /// The number of carriage returns not acted on yet, because they may turn out to be part of a
    /// newline.
    pending_returns: usize,
    alternate: Option<Box<AlternateScreen>>,
    uses_line_drawing: bool,
    losses: Losses,
}

impl Cleaner {
    pub fn new(size: Size, newline: Newline) -> Self {
        let (cols, rows) = size.clamped();
        Self {
            newline,
            window: Window::new(cols, rows),
            plain: PlainText::new(cols, rows),
            is_plain: true,
            pending_returns: 0,
            alternate: None,
            uses_line_drawing: false,
            losses: Losses::default(),
        }
    }

    #[inline(always)]
    pub fn accept(&mut self, token: Token<'_>, out: &mut dyn FnMut(&[u8])) {
        match token {
            Token::Csi(csi @ Csi { action: b'm', .. }) => {
                self.losses.sequences |= !csi.is_standard() && !sequences::is_known_csi(csi);
            }
            _ if self.alternate.is_some() => self.accept_on_alternate_screen(token, out),
            Token::Text(text) => self.text(text, out),
            Token::CarriageReturn => self.pending_returns = self.pending_returns.saturating_add(1),
            // grep follows each colour code with "erase to end of line", which erases nothing after
            // plain text.
            Token::Csi(Csi { action: b'K', parameters: b"" | b"0" })
                if self.is_plain && self.pending_returns == 0 => {}
            Token::Csi(csi) => self.csi(csi, out),
            Token::Backspace => self.synced_window(out).backspace(),
            Token::Escape(sequence) => self.escape(sequence, out),
            Token::String { kind, head, .. } => match sequences::payload(kind, head) {
                Payload::Command => {}
                Payload::Decoration => self.losses.decoration = true,
                Payload::Content => self.losses.sequences = true,
            },
            Token::Discarded => self.losses.sequences = true,
        }
    }

    /// Takes plain or coloured lines from the start of `bytes` without the parser, provided that
    /// the fast path is active. Returns how many bytes it used.
    pub fn accept_lines(&mut self, bytes: &[u8], out: &mut dyn FnMut(&[u8])) -> usize {
        if self.alternate.is_some() || !self.only_appends() {
            return 0;
        }
        colour::strip(bytes, &mut |text| self.append_plain(text, out))
    }

    /// See [`Window::overdrawn_len`].
    pub fn overdrawn_len(&mut self, bytes: &[u8]) -> usize {
        let is_drawing = self.alternate.is_none() && !self.is_plain && !self.uses_line_drawing;
        if is_drawing { self.window.overdrawn_len(bytes, self.newline) } else { 0 }
    }

    /// Counts as lost whatever a checkpoint could not preserve. Returns whether anything is lost.
    pub fn settle_losses(&mut self) -> bool {
        self.note_alternate_text();
        self.window.frames.end_doubts();
        self.losses.is_certain() || self.window.frames.has_lost()
    }

    pub fn possible_losses(&self) -> Losses {
        self.losses
            .and(Losses { bare_counter: self.window.frames.has_doubts(), ..Losses::default() })
    }

    /// The text that has not been emitted yet and could still be lost.
    pub fn into_text_at_risk(mut self) -> Vec<u8> {
        let mut text: Vec<_> =
            self.window.frames.waiting_lines().flat_map(|line| [line, b"\n"].concat()).collect();
        self.flush(&mut |more| text.extend_from_slice(more));
        text
    }

    /// Emits the rows that have left the window.
    pub fn drain(&mut self, out: &mut dyn FnMut(&[u8])) {
        drain(&mut self.window, out);
    }

    /// Emits all that has left the screen, plain text included.
    pub fn emit_scrolled_off(&mut self, out: &mut dyn FnMut(&[u8])) {
        self.leave_plain(out);
        self.drain(out);
    }

    pub fn flush(&mut self, out: &mut dyn FnMut(&[u8])) {
        self.note_alternate_text();
        self.leave_plain(out);
        self.window.flush();
        self.drain(out);
        // Free the buffers, because a session may now stay idle for a long time.
        let (cols, rows) = self.window.size();
        self.plain = PlainText::new(cols, rows);
        self.window.scrolled_off = Vec::new();
    }

    /// Emits everything, and starts afresh.
    pub fn finish(&mut self, out: &mut dyn FnMut(&[u8])) {
        match self.alternate.take() {
            None => self.finish_main_screen(out),
            Some(alternate) => self.finish_both_screens(*alternate, out),
        }
        *self = Self { losses: self.take_losses(), ..Self::new(self.size(), self.newline) };
    }

    pub fn take_losses(&mut self) -> Losses {
        let (overwritten, bare_counter) = self.window.frames.take_verdict();
        mem::take(&mut self.losses).and(Losses { overwritten, bare_counter, ..Losses::default() })
    }

    pub fn resize(&mut self, size: Size, out: &mut dyn FnMut(&[u8])) {
        let (cols, rows) = size.clamped();
        self.leave_plain(out);
        self.window.resize(cols, rows);
        self.plain = PlainText::new(cols, rows);
        if let Some(alternate) = &mut self.alternate {
            alternate.resize(size);
        }
    }

    fn size(&self) -> Size {
        let (cols, rows) = self.window.size();
        Size { cols: cols as u16, rows: rows as u16 }
    }

    fn finish_main_screen(&mut self, out: &mut dyn FnMut(&[u8])) {
        if self.is_plain {
            self.window.frames.end_doubts();
            after_window(&mut self.window, out)(self.plain.as_bytes());
        } else {
            self.synced_window(out).finish();
            self.drain(out);
        }
    }

    /// Emits the main screen and then the alternate screen's last frame. A program that dies does
    /// not switch back, so anything printed after its death is on the alternate screen too.
    fn finish_both_screens(&mut self, alternate: AlternateScreen, out: &mut dyn FnMut(&[u8])) {
        let (frame, is_partial) = alternate.into_last_frame();
        self.losses.full_screen |= is_partial;
        self.emit_scrolled_off(out);
        self.window.finish();
        let text = &mut self.window.scrolled_off;
        if !frame.is_empty() && text.last().is_some_and(|&last| last != b'\n') {
            text.push(b'\n');
        }
        text.extend(frame);
        self.drain(out);
    }

    #[inline(always)]
    fn only_appends(&self) -> bool {
        self.is_plain && self.pending_returns == 0 && matches!(self.newline, Newline::Bare)
    }

    #[inline(always)]
    fn text(&mut self, text: &[u8], out: &mut dyn FnMut(&[u8])) {
        if self.only_appends() {
            self.append_plain(text, out);
        } else {
            self.text_by_lines(text, out);
        }
    }

    fn text_by_lines(&mut self, mut text: &[u8], out: &mut dyn FnMut(&[u8])) {
        while let Some(&first) = text.first() {
            let used = if first == b'\n' {
                self.line_feed(out);
                1
            } else if self.is_plain && self.pending_returns == 0 {
                let len = match self.newline {
                    Newline::Bare => text.len(),
                    Newline::Translated => line_len(text),
                };
                self.append_plain(&text[..len], out);
                len
            } else if self.uses_line_drawing {
                self.print_line_drawing(text, out)
            } else {
                self.synced_window(out).print_some(text)
            };
            text = &text[used..];
        }
    }

    #[inline(always)]
    fn line_feed(&mut self, out: &mut dyn FnMut(&[u8])) {
        let added_returns = usize::from(matches!(self.newline, Newline::Translated));
        let pending_returns = mem::take(&mut self.pending_returns);
        let starts_line = pending_returns >= added_returns;
        let is_crlf = pending_returns > added_returns;
        if self.is_plain && starts_line {
            return self.append_plain(if is_crlf { b"\r\n" } else { b"\n" }, out);
        }
        let ending = if is_crlf { Ending::CrLf } else { Ending::Lf };
        self.synced_window(out).line_feed(ending, starts_line);
        self.is_plain = self.window.is_at_fresh_line() && !self.uses_line_drawing;
    }

    #[inline(always)]
    fn append_plain(&mut self, text: &[u8], out: &mut dyn FnMut(&[u8])) {
        if !self.plain.try_append(text) {
            self.plain.append_and_trim(text, &mut after_window(&mut self.window, out));
        }
    }

    fn print_line_drawing(&mut self, text: &[u8], out: &mut dyn FnMut(&[u8])) -> usize {
        let Some(character) = glyph::line_drawing(text[0]) else {
            return self.synced_window(out).print_some(&text[..glyph::Glyph::first(text).len]);
        };
        // The letters that stand for the parts of a box are decoration. Any other was probably
        // meant as text.
        self.losses.sequences |= !b"jklmnqtuvwx".contains(&text[0]);
        self.synced_window(out).print_some(character.encode_utf8(&mut [0; 4]).as_bytes());
        1
    }

    /// Returns the window, after applying any pending plain text and carriage returns to it.
    #[inline(always)]
    fn synced_window(&mut self, out: &mut dyn FnMut(&[u8])) -> &mut Window {
        if self.is_plain {
            self.leave_plain(out);
        }
        if self.pending_returns > 0 {
            self.pending_returns = 0;
            self.window.carriage_return();
        }
        if self.window.scrolled_off.len() >= BATCH {
            self.drain(out);
        }
        &mut self.window
    }

    /// Leaves the fast path, and draws the plain text that is still on the screen into the window's
    /// rows.
    #[inline(never)]
    fn leave_plain(&mut self, out: &mut dyn FnMut(&[u8])) {
        self.is_plain = false;
        let mut text = self.plain.visible(&mut after_window(&mut self.window, out));
        while !text.is_empty() {
            let used = match text {
                [b'\n', ..] => {
                    self.window.line_feed(Ending::Lf, true);
                    1
                }
                [b'\r', b'\n', ..] => {
                    self.window.line_feed(Ending::CrLf, true);
                    2
                }
                _ => self.window.print_some(text),
            };
            text = &text[used..];
        }
        self.plain.clear();
    }

    fn csi(&mut self, csi: Csi<'_>, out: &mut dyn FnMut(&[u8])) {
        if !csi.is_standard() {
            return self.private_csi(csi, out);
        }
        // Queries and similar sequences draw nothing, so they must not end the fast path.
        if matches!(csi.action, b'c' | b'g' | b'i' | b'n' | b'q' | b't') {
            self.losses.sequences |= !sequences::is_known_csi(csi);
            return;
        }
        let window = self.synced_window(out);
        let (row, col) = window.cursor();
        let number = csi.number(0);
        let count = number.max(1);
        match (csi.action, number) {
            (b'A', _) => window.move_up(count),
            (b'B' | b'e', _) => window.move_down(count),
            (b'C' | b'a', _) => window.move_to(row, col + count),
            (b'D', _) => window.move_left(count),
            (b'E', _) => {
                window.move_down(count);
                window.carriage_return();
            }
            (b'F', _) => {
                window.move_up(count);
                window.carriage_return();
            }
            (b'G' | b'`', _) => window.move_to_column(count - 1),
            (b'H' | b'f', _) => window.move_absolute(count - 1, csi.count(1) - 1),
            (b'd', _) => window.move_to(count - 1, col),
            (b'I', _) => window.move_by_tabs(count.cast_signed()),
            (b'Z', _) => window.move_by_tabs(-count.cast_signed()),
            (b'J', 0) => window.erase_below(),
            (b'J', 1) => window.erase_above(),
            (b'J', 2) => window.clear_screen(),
            (b'K', 0) => window.erase_row_from(col),
            (b'K', 1) => window.erase_cells(0..col + 1),
            (b'K', 2) => window.erase_row_from(0),
            (b'X', _) => window.erase_cells(col..col + count),
            (b'@', _) => window.insert_cells(count),
            (b'P', _) => window.delete_cells(count),
            (b'L', _) => window.insert_rows(count),
            (b'M', _) => window.delete_rows(count),
            (b'S', _) => window.scroll_up(count),
            (b'T', _) => window.scroll_down(count),
            (b'b', _) => window.repeat(count),
            (b'h' | b'l', 4) => window.insert_mode = csi.action == b'h',
            (b'r', _) => match csi.number(1) {
                0 => window.set_region(count - 1..usize::MAX),
                end => window.set_region(count - 1..end),
            },
            (b's', _) => window.save_cursor(),
            (b'u', _) => window.restore_cursor(),
            _ => self.losses.sequences |= !sequences::is_known_csi(csi),
        }
    }

    fn private_csi(&mut self, csi: Csi<'_>, out: &mut dyn FnMut(&[u8])) {
        match (csi.parameters, csi.action) {
            ([b'?', ..], b'h' | b'l') => {
                let is_set = csi.action == b'h';
                for mode in csi.numbers() {
                    match mode {
                        7 => self.synced_window(out).clips_at_margin = !is_set,
                        47 | 1047 | 1049 if is_set => self.enter_alternate_screen(),
                        47 | 1047 | 1049 => self.leave_alternate_screen(),
                        2026 => self.synced_window(out).frames.set_synchronized(is_set),
                        // Bracketed paste, which line editors turn on while they read.
                        2004 => self.window.set_line_editor_active(is_set),
                        _ => {}
                    }
                }
            }
            (b"!", b'p') => self.synced_window(out).reset_modes(),
            _ => self.losses.sequences |= !sequences::is_known_csi(csi),
        }
    }

    fn escape(&mut self, sequence: &[u8], out: &mut dyn FnMut(&[u8])) {
        match sequence {
            b"7" => self.synced_window(out).save_cursor(),
            b"8" => self.synced_window(out).restore_cursor(),
            b"D" => self.synced_window(out).line_feed(Ending::Lf, false),
            b"E" => self.synced_window(out).line_feed(Ending::Lf, true),
            b"M" => self.synced_window(out).reverse_line_feed(),
            b"c" => {
                self.leave_alternate_screen();
                self.uses_line_drawing = false;
                let window = self.synced_window(out);
                window.reset_modes();
                window.clear_screen();
                window.move_absolute(0, 0);
            }
            b"(0" => {
                self.leave_plain(out);
                self.uses_line_drawing = true;
            }
            _ => {
                self.uses_line_drawing &= !matches!(sequence, [b'(', _]);
                self.losses.sequences |= !sequences::is_known_escape(sequence);
            }
        }
    }

    fn enter_alternate_screen(&mut self) {
        let size = self.size();
        let newline = self.newline;
        self.alternate.get_or_insert_with(|| Box::new(AlternateScreen::new(size, newline)));
    }

    fn leave_alternate_screen(&mut self) {
        self.note_alternate_text();
        self.alternate = None;
    }

    fn note_alternate_text(&mut self) {
        if let Some(alternate) = &mut self.alternate {
            self.losses.full_screen |= mem::take(&mut alternate.has_drawn);
        }
    }

    fn accept_on_alternate_screen(&mut self, token: Token<'_>, out: &mut dyn FnMut(&[u8])) {
        match (token, &mut self.alternate) {
            (Token::Csi(csi), _) if !csi.is_standard() => self.private_csi(csi, out),
            (Token::Escape(b"c"), _) => self.escape(b"c", out),
            (_, Some(alternate)) => alternate.accept(token),
            (_, None) => {}
        }
    }
}

/// Wraps `out` for plain text that has scrolled off. The window's rows are older than that text, so
/// they are emitted first.
fn after_window(window: &mut Window, out: &mut dyn FnMut(&[u8])) -> impl FnMut(&[u8]) {
    |text| {
        window.evict_all(text);
        drain(window, out);
        if !text.is_empty() {
            out(text);
        }
    }
}

fn drain(window: &mut Window, out: &mut dyn FnMut(&[u8])) {
    if !window.scrolled_off.is_empty() {
        out(&window.scrolled_off);
        window.scrolled_off.clear();
    }
}

#[inline]
fn line_len(text: &[u8]) -> usize {
    let newline = if text.len() < 16 {
        text.iter().position(|&byte| byte == b'\n')
    } else {
        memchr::memchr(b'\n', text)
    };
    newline.unwrap_or(text.len())
}

/// A screen with no history. If the program never switches back from it, its last frame becomes
/// output.
#[derive(Clone)]
struct AlternateScreen {
    cleaner: Cleaner,
    /// Whether text has been drawn since the owner last reset this flag.
    has_drawn: bool,
    has_dropped: bool,
}

impl AlternateScreen {
    fn new(size: Size, newline: Newline) -> Self {
        Self { cleaner: Cleaner::new(size, newline), has_drawn: false, has_dropped: false }
    }

    /// Handles one token. The caller deals with the tokens that switch screens.
    #[inline(never)]
    fn accept(&mut self, token: Token<'_>) {
        self.has_drawn |= matches!(token, Token::Text(text) if is_visible(text));
        self.cleaner.accept(token, &mut discarding_sink(&mut self.has_dropped));
    }

    fn resize(&mut self, size: Size) {
        self.cleaner.resize(size, &mut discarding_sink(&mut self.has_dropped));
    }

    /// Returns the text now on the screen, and whether anything else that was drawn on it has been
    /// lost.
    fn into_last_frame(mut self) -> (Vec<u8>, bool) {
        self.cleaner.emit_scrolled_off(&mut discarding_sink(&mut self.has_dropped));
        let mut frame = Vec::new();
        self.cleaner.finish(&mut |text| frame.extend_from_slice(text));
        // A program may start drawing on any row, so blank rows at the top are dropped.
        let blank_rows = frame.iter().take_while(|&&byte| byte == b'\n').count();
        let losses = self.cleaner.take_losses();
        (frame.split_off(blank_rows), self.has_dropped || losses.is_certain())
    }
}

fn discarding_sink(has_dropped: &mut bool) -> impl FnMut(&[u8]) {
    |text| *has_dropped = *has_dropped || is_visible(text)
}

fn is_visible(text: &[u8]) -> bool {
    text.iter().any(|&byte| byte > b' ')
}
