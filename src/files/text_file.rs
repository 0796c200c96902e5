//! Opening a file so that reading it can neither block nor go on for ever.

use std::fs::{self, File, FileType};
use std::io::{self, Read};
use std::os::unix::fs::{FileTypeExt, OpenOptionsExt};
use std::path::Path;

use encoding_rs::Encoding;

use super::Failure;
use super::encoding::{self, Decoded, SAMPLE};
use super::error::{FileError, cannot_read, is_spill_file};
use crate::text::quote;

pub struct TextFile<'a> {
    /// The file's size when it was opened. Files under `/proc` report 0.
    pub size: u64,
    /// Its first bytes, which tell what kind of file it is.
    pub start: &'a [u8],
    pub rest: io::Take<File>,
    pub is_spill_file: bool,
}

/// Refuses a path that the caller gave directly, unless it is a regular file. This comes before
/// opening it, because merely opening a FIFO or a device can have side effects.
pub fn require_regular(path: &Path) -> Result<(), Failure> {
    let kind = fs::metadata(path).map_err(|error| cannot_read(path, &error))?.file_type();
    if kind.is_file() {
        return Ok(());
    }
    let path = quote(path);
    let (kind, advice) = describe(kind);
    Err(FileError::NotRegular { path, kind, advice }.into())
}

impl<'a> TextFile<'a> {
    /// Opens a path that was just seen to be a regular file. `buffer` can be used again for the
    /// next file.
    pub fn open(path: &Path, buffer: &'a mut Vec<u8>) -> io::Result<Self> {
        Self::open_up_to(path, u64::MAX, buffer)
    }

    /// Like [`TextFile::open`], but takes the file to be no larger than `most_size`.
    pub fn open_up_to(path: &Path, most_size: u64, buffer: &'a mut Vec<u8>) -> io::Result<Self> {
        let file = File::options()
            .read(true)
            .custom_flags(libc::O_NONBLOCK | libc::O_NOCTTY)
            .open(path)?;
        let metadata = file.metadata()?;
        if !metadata.is_file() {
            return Err(io::Error::other("it is no longer a regular file"));
        }
        let size = metadata.len().min(most_size);
        let mut rest = file.take(if size == 0 { u64::MAX } else { size });
        let mut len = 0;
        buffer.resize(SAMPLE, 0);
        while len < SAMPLE {
            match rest.read(&mut buffer[len..]) {
                Ok(0) => break,
                Ok(read) => len += read,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(Self { size, start: &buffer[..len], rest, is_spill_file: is_spill_file(path) })
    }

    /// The whole text, if it has all been read and decoding would not change it. Most files of a
    /// tree are such.
    pub fn as_plain(&self) -> Option<&'a [u8]> {
        Some(self.start).filter(|start| start.len() < SAMPLE && encoding::is_plain(start))
    }

    /// Without an `encoding`, it is detected.
    pub fn decode(self, encoding: Option<&'static Encoding>) -> io::Result<Decoded> {
        let start = self.start.to_vec();
        let rest = Box::new(self.rest);
        // A spill file is not decoded, because the line numbers and columns in footers refer to its
        // raw bytes.
        if self.is_spill_file && encoding.is_none() {
            return Ok(Decoded {
                stream: encoding::rejoin(start, rest),
                guesses: Default::default(),
                is_binary: false,
            });
        }
        encoding::decode(start, rest, encoding)
    }
}

fn describe(kind: FileType) -> (&'static str, &'static str) {
    const USE_A_COMMAND: &str =
        "Read it with a command that ends, such as `timeout 5 head -c 1000`.";
    if kind.is_dir() {
        ("a directory", "List it with find: give it as the path, and '*' as the pattern.")
    } else if kind.is_fifo() {
        ("a FIFO", USE_A_COMMAND)
    } else if kind.is_socket() {
        ("a socket", "It has no content to read.")
    } else {
        ("a device", USE_A_COMMAND)
    }
}
