//! All that a session has printed, within the spill limits. The newest text is in memory, and older
//! text in a few spill files, of which the oldest is dropped to make room.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Cursor, Read};
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use crate::capture::Replay;
use crate::capture::spill_file::SpillFile;
use crate::mask::{Masker, Secrets};
use crate::options::SpillConfig;
use crate::output::{Saved, Spill};
use crate::text::count_newlines;

/// A session that prints less than this needs no file.
const MOST_IN_MEMORY: usize = 128 << 10;

const FILES: u64 = 4;

/// A longer line is broken, so that any line can be held in memory when it is read.
const LONGEST_LINE: usize = 4 << 20;

struct Part {
    file: SpillFile,
    lines: u64,
    len: u64,
    /// Whether it holds text that no reply has returned.
    is_fresh: bool,
}

impl Part {
    fn new(config: &SpillConfig) -> Self {
        let file = SpillFile::of_history(config.clone(), Self::most_bytes(config));
        Self { file, lines: 0, len: 0, is_fresh: true }
    }

    /// All of one session's files together leave most of the quota to replies.
    fn most_bytes(config: &SpillConfig) -> u64 {
        config.max_bytes.min(config.quota_bytes / 4) / FILES
    }

    fn append(&mut self, text: &[u8]) {
        self.file.append(text);
        self.lines += count_newlines(text);
        self.len += text.len() as u64;
    }
}

impl Drop for Part {
    fn drop(&mut self) {
        self.file.remove();
    }
}

pub struct History {
    config: SpillConfig,
    parts: VecDeque<Part>,
    newest: Vec<u8>,
    lines_gone: u64,
    open_line_len: usize,
}

/// The history at one moment. It can be read while the session goes on.
pub struct Snapshot {
    pub text: Box<dyn Read + Send>,
    /// How many lines before `text` are no longer kept.
    pub lines_gone: u64,
    pub total_lines: u64,
}

impl History {
    pub fn new(config: SpillConfig) -> Self {
        Self { config, parts: VecDeque::new(), newest: Vec::new(), lines_gone: 0, open_line_len: 0 }
    }

    pub fn push(&mut self, text: &[u8]) {
        self.newest.extend_from_slice(text);
        self.open_line_len = memchr::memrchr(b'\n', text)
            .map_or(self.open_line_len + text.len(), |newline| text.len() - newline - 1);
        if self.open_line_len >= LONGEST_LINE {
            self.end_line();
        }
        if self.newest.len() > MOST_IN_MEMORY {
            self.store_older_half();
        }
    }

    /// Keeps the next command's output off the last one's line.
    pub fn end_line(&mut self) {
        if std::mem::take(&mut self.open_line_len) > 0 {
            self.newest.push(b'\n');
        }
    }

    /// Files hold whole lines, so that what is left starts with one.
    fn store_older_half(&mut self) {
        let kept_from = self.newest.len() - MOST_IN_MEMORY / 2;
        // Searching only the end keeps one long line from being searched again for every push.
        let older = &self.newest
            [..kept_from.min(self.newest.len() - self.open_line_len.min(self.newest.len()))];
        let Some(newline) = memchr::memrchr(b'\n', older) else { return };
        let mut text = std::mem::take(&mut self.newest);
        let mut rest = &text[..=newline];
        while !rest.is_empty() {
            let room = self
                .parts
                .back()
                .map_or(0, |part| Part::most_bytes(&self.config).saturating_sub(part.len));
            let len = match memchr::memrchr(b'\n', &rest[..rest.len().min(room as usize)]) {
                Some(end) => self.append(&rest[..=end]),
                None => self.make_room(rest),
            };
            rest = &rest[len..];
        }
        text.drain(..=newline);
        text.shrink_to(2 * MOST_IN_MEMORY);
        self.newest = text;
    }

    fn append(&mut self, lines: &[u8]) -> usize {
        if let Some(part) = self.parts.back_mut() {
            part.is_fresh = true;
            part.append(lines);
            // What is left must have no hole in it.
            if part.file.failure().is_some() {
                self.drop_oldest(self.parts.len());
            }
        }
        lines.len()
    }

    /// Starts a new file for `lines`, or gives up the first of them if no file could hold it.
    /// Returns how many bytes it gave up.
    fn make_room(&mut self, lines: &[u8]) -> usize {
        let first_len = memchr::memchr(b'\n', lines).map_or(lines.len(), |newline| newline + 1);
        if first_len as u64 > Part::most_bytes(&self.config) {
            self.drop_oldest(self.parts.len());
            self.lines_gone += 1;
            return first_len;
        }
        self.drop_oldest((self.parts.len() + 1).saturating_sub(FILES as usize));
        self.parts.push_back(Part::new(&self.config));
        0
    }

    fn drop_oldest(&mut self, count: usize) {
        self.lines_gone += self.parts.drain(..count).map(|part| part.lines).sum::<u64>();
    }

    pub fn mark_all_read(&mut self) {
        for part in self.parts.iter_mut() {
            part.is_fresh = false;
        }
    }

    pub fn mark_all_fresh(&mut self) {
        for part in self.parts.iter_mut() {
            part.is_fresh = true;
        }
    }

    /// Rewrites the text that is in memory or in a fresh file, for secrets that were not known when
    /// it was printed.
    pub fn mask_again(&mut self, secrets: &Arc<Secrets>) {
        self.newest = Masker::mask(secrets, &self.newest).0;
        for part in self.parts.iter_mut().filter(|part| part.is_fresh) {
            if part.file.replay_masked(secrets, &mut |_| {}).count > 0 {
                let mut masked = Part::new(&self.config);
                part.file.replay_masked(secrets, &mut |text| masked.append(text));
                if masked.lines != part.lines {
                    // The next snapshot then counts it as gone.
                    masked.file.remove();
                    masked.lines = part.lines;
                }
                *part = masked;
            }
        }
    }

    /// `pending` is the text that could still be redrawn.
    pub fn snapshot(&mut self, pending: &[u8]) -> Snapshot {
        let open = |part: &Part| {
            let is_whole = matches!(part.file.saved(), Saved::Whole { .. });
            let file = part.file.file().filter(|_| is_whole)?.try_clone().ok()?;
            Some(FromStart { file, offset: 0 }.take(part.len))
        };
        let files = Vec::from_iter(self.parts.iter().rev().map_while(open));
        self.drop_oldest(self.parts.len() - files.len());
        let newest = [&self.newest, pending].concat();
        let in_memory =
            count_newlines(&newest) + u64::from(newest.last().is_some_and(|last| *last != b'\n'));
        let total_lines =
            self.lines_gone + self.parts.iter().map(|part| part.lines).sum::<u64>() + in_memory;
        let newest: Box<dyn Read + Send> = Box::new(Cursor::new(newest));
        let text = files.into_iter().fold(newest, |later, file| Box::new(file.chain(later)));
        Snapshot { text, lines_gone: self.lines_gone, total_lines }
    }
}

/// Reads a file with an offset of its own.
struct FromStart {
    file: File,
    offset: u64,
}

impl Read for FromStart {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.file.read_at(buffer, self.offset).inspect(|len| self.offset += *len as u64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_histories_together_stay_within_twice_the_quota() {
        let directory = tempfile::tempdir().unwrap();
        let quota_bytes = 32 << 20;
        let config =
            SpillConfig { dir: directory.path().into(), quota_bytes, ..SpillConfig::default() };
        let mut histories = Vec::from_iter((0..16).map(|_| History::new(config.clone())));
        let lines = format!("{}\n", "x".repeat(1023)).repeat(256);
        for _ in 0..32 {
            for history in histories.iter_mut() {
                history.push(lines.as_bytes());
            }
            let files = std::fs::read_dir(&directory).unwrap();
            let stored: u64 = files.map(|file| file.unwrap().metadata().unwrap().len()).sum();
            assert!(stored <= 2 * quota_bytes, "{stored}");
        }
        for history in &mut histories {
            let Snapshot { text, lines_gone, total_lines } = history.snapshot(b"");
            let kept = count_newlines(io::read_to_string(text).unwrap().as_bytes());
            assert_eq!((lines_gone + kept, total_lines), (32 * 256, 32 * 256));
        }
    }
}
