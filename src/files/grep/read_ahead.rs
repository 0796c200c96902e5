//! Reading a large file on a second thread, while the first searches what has been read.
//!
//! Copying a file from the kernel and counting its lines take as long as the search. Mapping it
//! would save the copy, but a file that is truncated meanwhile would then kill the process.

use std::io::{self, Read};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

use super::long_lines::LineCutter;
use crate::text::count_newlines;

const READ_BYTES: usize = 64 << 10;
const PIECE_BYTES: usize = 4 * READ_BYTES;
/// One is filled, one waits, and one is searched.
const BUFFERS: usize = 3;

/// Some whole lines of the file.
pub struct Piece {
    buffer: Vec<u8>,
    len: usize,
    pub lines_before: u64,
    pub has_cut_line: bool,
}

impl Piece {
    pub fn text(&self) -> &[u8] {
        &self.buffer[..self.len]
    }
}

/// Gives `search` each piece until it returns false. Returns `None`, with nothing read, if no
/// thread can be started.
pub fn each_piece(
    text: &mut LineCutter<impl Read + Send, impl Fn() -> bool + Send>,
    mut search: impl FnMut(&Piece) -> io::Result<bool>,
) -> Option<io::Result<()>> {
    thread::scope(|scope| {
        let (give_back, free) = mpsc::channel();
        let (send, pieces) = mpsc::channel();
        for _ in 0..BUFFERS {
            give_back.send(Vec::new()).ok()?;
        }
        let reader = move || read_pieces(text, &free, &send);
        let reader = thread::Builder::new().spawn_scoped(scope, reader).ok()?;
        for piece in pieces {
            match search(&piece) {
                Ok(true) => drop(give_back.send(piece.buffer)),
                Ok(false) => return Some(Ok(())),
                Err(error) => return Some(Err(error)),
            }
        }
        Some(reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

fn read_pieces(
    text: &mut LineCutter<impl Read, impl Fn() -> bool>,
    free: &Receiver<Vec<u8>>,
    send: &Sender<Piece>,
) -> io::Result<()> {
    let mut unfinished_line = Vec::new();
    let mut lines_before = 0;
    for mut buffer in free {
        let mut filled = unfinished_line.len();
        // This also lets go of the room that a long line took.
        buffer.resize(filled.max(PIECE_BYTES) + READ_BYTES, 0);
        buffer.shrink_to(2 * PIECE_BYTES);
        buffer[..filled].copy_from_slice(&unfinished_line);
        let mut len = 0;
        let goes_on = loop {
            buffer.resize(buffer.len().max(filled + READ_BYTES), 0);
            let read = match text.read(&mut buffer[filled..filled + READ_BYTES]) {
                Ok(0) => {
                    len = filled;
                    break Ok(false);
                }
                Ok(read) => read,
                Err(error) => break Err(error),
            };
            if let Some(newline) = memchr::memrchr(b'\n', &buffer[filled..filled + read]) {
                len = filled + newline + 1;
            }
            filled += read;
            if len > 0 && filled >= PIECE_BYTES {
                break Ok(true);
            }
        };
        unfinished_line = buffer[len..filled].to_vec();
        let lines = count_newlines(&buffer[..len]);
        let piece = Piece { buffer, len, lines_before, has_cut_line: text.has_cut };
        lines_before += lines;
        // The lines before an error are searched too.
        if send.send(piece).is_err() || !goes_on? {
            break;
        }
    }
    Ok(())
}
