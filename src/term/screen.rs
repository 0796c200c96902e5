//! What a session's terminal shows now, and its answers to programs' queries.

use avt::{ScreenKind, Terminal};

use super::Size;
use super::glyph;
use super::parser::{self, Csi, ESC, Parser, Token};
use super::query::Query;

/// One call to `feed` stops answering queries after this many bytes of answers. A program that asks
/// for more is not reading them.
const MAX_ANSWERS: usize = 4096;
/// The most bytes passed to avt at once. It keeps the rows that scroll off in memory until the call
/// returns.
const MAX_PIECE: usize = 256;
const MAX_BATCH: usize = 64 * 1024;
/// The width and height of a cell in pixels, as reported to programs that ask.
const CELL: (usize, usize) = (8, 16);

/// A terminal's screen, without history.
pub struct Screen {
    parser: Parser,
    grid: Grid,
}

struct Grid {
    terminal: Terminal,
    /// Text and colour codes that are not drawn yet. Batching lets us skip the lines that would
    /// scroll off before anyone saw them.
    batch: Vec<u8>,
    /// Whether a scroll region may be set. If so, no line can be skipped, because it may stay on
    /// the screen however many follow it.
    may_have_region: bool,
}

impl Screen {
    /// A blank screen.
    pub fn new(size: Size) -> Self {
        let (cols, rows) = size.clamped();
        let terminal = Terminal::new(cols, rows).expect("a clamped size is not zero");
        Self {
            parser: Parser::default(),
            grid: Grid { terminal, batch: Vec::new(), may_have_region: false },
        }
    }

    /// Draws more output, and returns the answers to write back to the program.
    pub fn feed(&mut self, bytes: &[u8]) -> Vec<u8> {
        let mut answers = Vec::new();
        for batch in bytes.chunks(MAX_BATCH) {
            self.parser.feed(batch, |token| {
                if let Some(query) = self.grid.accept(token).filter(|_| answers.len() < MAX_ANSWERS)
                {
                    self.grid.draw_batch();
                    answers.extend_from_slice(self.grid.answer(query).as_bytes());
                }
            });
            self.grid.draw_batch();
        }
        self.grid.batch = Vec::new();
        answers
    }

    /// Returns the text of every row, without trailing blanks.
    pub fn lines(&self) -> Vec<String> {
        let rows = self.grid.terminal.screen().visible_rows();
        rows.map(|row| row.text().trim_end_matches(' ').to_owned()).collect()
    }

    /// The rows of each line, which has more than one if it wrapped. Only a line's last row is
    /// trimmed.
    pub fn wrapped_lines(&self) -> Vec<Vec<String>> {
        let mut lines = Vec::new();
        let mut rows = Vec::new();
        for row in self.grid.terminal.screen().visible_rows() {
            if row.wraps_to_next() {
                rows.push(row.text());
            } else {
                rows.push(row.text().trim_end_matches(' ').to_owned());
                lines.push(std::mem::take(&mut rows));
            }
        }
        if !rows.is_empty() {
            lines.push(rows);
        }
        lines
    }

    /// The text of the cursor's row, up to the cursor.
    pub fn before_cursor(&self) -> String {
        let cursor = self.grid.terminal.cursor();
        let Some(row) = self.grid.terminal.screen().row(cursor.row) else { return String::new() };
        row.cells()
            .iter()
            .take(cursor.col)
            .filter(|cell| cell.width() > 0)
            .map(avt::Cell::char)
            .collect()
    }

    /// Whether the program has asked for pasted text to be bracketed.
    pub fn takes_pastes(&self) -> bool {
        self.grid.terminal.bracketed_paste_mode()
    }

    /// The cursor's row and column, counted from 1.
    pub fn cursor(&self) -> (usize, usize) {
        self.grid.cursor()
    }

    /// Whether the alternate screen is active.
    pub fn is_full_screen(&self) -> bool {
        self.grid.is_full_screen()
    }

    /// Whether a program has taken over either screen. On the main one, `top` and its like hide the
    /// cursor and ask for the cursor keys, which neither a progress bar nor a line editor does both
    /// of.
    pub fn is_drawn_on(&self) -> bool {
        self.is_full_screen()
            || (self.application_cursor_keys() && !self.grid.terminal.cursor().visible)
    }

    /// Whether the program has turned on application cursor mode, which changes how the cursor keys
    /// are encoded.
    pub fn application_cursor_keys(&self) -> bool {
        self.grid.terminal.cursor_key_app_mode()
    }

    /// Returns the escape sequences and text that repaint this screen on another terminal of the
    /// same size.
    pub fn restore_sequence(&self) -> String {
        let mut dump = self.grid.terminal.dump().replace('\u{9b}', "\x1b[");
        if self.is_full_screen() {
            // The program will leave the alternate screen with mode 1049, which also restores the
            // cursor, so it must be entered with the same mode.
            dump = dump.replace("\x1b[?1047h", "\x1b[?1049h");
        }
        let mut sequence = "\x1b[0m\x1b[r\x1b[H\x1b[2J".to_owned();
        // avt places the cursor with DECRSPS, which few terminals know.
        let mut parts = dump.split("\u{90}1$t");
        sequence.extend(parts.next());
        for (report, rest) in parts.filter_map(|part| part.split_once('\u{9c}')) {
            let position: Vec<_> = report.split(';').take(2).collect();
            sequence += &format!("\x1b[{}H{rest}", position.join(";"));
        }
        sequence
    }

    /// Follows a change in the terminal's size.
    pub fn resize(&mut self, size: Size) {
        let (cols, rows) = size.clamped();
        self.grid.terminal.resize(cols, rows);
    }
}

impl Grid {
    /// Draws a token or adds it to the batch. If the token is a query, returns it instead.
    fn accept(&mut self, token: Token<'_>) -> Option<Query> {
        match token {
            Token::Text(text) => {
                // Stray bytes on either side of a dropped sequence must not join into a character.
                if glyph::unfinished_len(&self.batch) > 0 {
                    self.draw_batch();
                }
                self.batch.extend_from_slice(text);
            }
            Token::CarriageReturn => self.batch.push(b'\r'),
            Token::Backspace => self.batch.push(b'\x08'),
            Token::Csi(csi) => match Query::from_csi(csi) {
                None => self.csi(csi),
                query => return query,
            },
            Token::Escape(sequence) => {
                self.draw_batch();
                draw(&mut self.terminal, &[&[ESC], sequence].concat());
            }
            Token::String { kind: b']', head, ended_by_bell } => {
                return Query::from_command(head, ended_by_bell);
            }
            Token::String { .. } | Token::Discarded => {}
        }
        None
    }

    fn csi(&mut self, csi: Csi<'_>) {
        let (cols, rows) = self.terminal.size();
        let can_wait = matches!(csi.action, b'm' | b'K');
        if !can_wait {
            self.draw_batch();
        }
        self.batch.extend_from_slice(b"\x1b[");
        match csi.action {
            b'b' => self.batch.extend(csi.count(0).min(cols).to_string().bytes()),
            _ => self.batch.extend_from_slice(csi.parameters),
        }
        self.batch.push(csi.action);
        if csi.action == b'r' && csi.is_standard() {
            let is_whole = csi.count(0) == 1 && (csi.number(1) == 0 || csi.number(1) == rows);
            self.may_have_region = !is_whole;
        }
        if !can_wait {
            self.draw_batch();
        }
    }

    fn draw_batch(&mut self) {
        let (unseen, seen) = self.batch.split_at(self.unseen_len());
        if !unseen.is_empty() {
            draw(&mut self.terminal, &persistent_state(unseen));
        }
        draw(&mut self.terminal, seen);
        self.batch.clear();
    }

    /// Returns how many bytes at the start of the batch need not be drawn, because enough lines
    /// follow to push them off the screen.
    fn unseen_len(&self) -> usize {
        let (_, rows) = self.terminal.size();
        if self.may_have_region || self.batch.len() < rows {
            return 0;
        }
        let rows_below = rows - self.cursor().0;
        let mut newlines = memchr::memrchr_iter(b'\n', &self.batch).skip(rows + rows_below);
        let line_end = newlines.find(|&index| self.batch[..index].ends_with(b"\r"));
        line_end.map_or(0, |index| index - 1)
    }

    fn cursor(&self) -> (usize, usize) {
        let cursor = self.terminal.cursor();
        (cursor.row + 1, (cursor.col + 1).min(self.terminal.size().0))
    }

    fn is_full_screen(&self) -> bool {
        self.terminal.active_screen_kind() == ScreenKind::Alternate
    }

    fn answer(&self, query: Query) -> String {
        let (cols, rows) = self.terminal.size();
        let marker = |private| if private { "?" } else { "" };
        match query {
            Query::Status => "\x1b[0n".to_owned(),
            Query::CursorPosition { private } => {
                let (row, col) = self.cursor();
                format!("\x1b[{}{row};{col}R", marker(private))
            }
            // A VT220 with colour, and none of the extras that would invite more questions.
            Query::PrimaryAttributes => "\x1b[?62;22c".to_owned(),
            Query::SecondaryAttributes => "\x1b[>1;10;0c".to_owned(),
            Query::Version => format!("\x1bP>|tailcap {}\x1b\\", env!("CARGO_PKG_VERSION")),
            Query::WindowSize(14) => format!("\x1b[4;{};{}t", rows * CELL.1, cols * CELL.0),
            Query::WindowSize(16) => format!("\x1b[6;{};{}t", CELL.1, CELL.0),
            Query::WindowSize(number) => format!("\x1b[{};{rows};{cols}t", number - 10),
            Query::Mode { private, number } => {
                let state = match self.private_mode(number).filter(|_| private) {
                    None => 0,
                    Some(true) => 1,
                    Some(false) => 2,
                };
                format!("\x1b[{}{number};{state}$y", marker(private))
            }
            Query::Colour { number, ended_by_bell } => {
                let level = if number == 11 { "0000" } else { "ffff" };
                let end = if ended_by_bell { "\x07" } else { "\x1b\\" };
                format!("\x1b]{number};rgb:{level}/{level}/{level}{end}")
            }
        }
    }

    fn private_mode(&self, number: usize) -> Option<bool> {
        match number {
            1 => Some(self.terminal.cursor_key_app_mode()),
            25 => Some(self.terminal.cursor().visible),
            47 | 1047 | 1049 => Some(self.is_full_screen()),
            2004 => Some(self.terminal.bracketed_paste_mode()),
            _ => None,
        }
    }
}

fn draw(terminal: &mut Terminal, bytes: &[u8]) {
    let mut text = String::from_utf8_lossy(bytes);
    // avt treats U+0080 to U+009F as C1 controls. They are removed because our parser passes them
    // as text, and so has put no limit on the sequences that they start.
    if memchr::memchr(0xc2, bytes).is_some() {
        text.to_mut().retain(|character| !('\u{80}'..='\u{9f}').contains(&character));
    }
    let mut rest = &*text;
    while !rest.is_empty() {
        let (piece, after) = rest.split_at(rest.floor_char_boundary(MAX_PIECE));
        terminal.feed(piece);
        rest = after;
    }
}

/// Returns the sequences in `skipped` that affect later text: the colour codes since the last
/// reset, and the last shift between character sets.
fn persistent_state(skipped: &[u8]) -> Vec<u8> {
    let mut effects = Vec::new();
    effects.extend(memchr::memrchr2(0x0e, 0x0f, skipped).map(|index| skipped[index]));
    let resets = [&b"\x1b[0m"[..], b"\x1b[m"];
    let mut escapes = memchr::memrchr_iter(ESC, skipped);
    let reset =
        escapes.find(|&index| resets.iter().any(|reset| skipped[index..].starts_with(reset)));
    let styled = &skipped[reset.unwrap_or(0)..];
    for escape in memchr::memchr_iter(ESC, styled) {
        if let Some(Csi { parameters, action: b'm' }) = parser::whole_csi(&styled[escape + 1..]) {
            effects.extend_from_slice(&styled[escape..escape + parameters.len() + 3]);
        }
    }
    effects
}
