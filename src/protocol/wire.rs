//! Lines of JSON over a socket, in bounded memory. [`Wire`] blocks, for clients and helpers, and
//! [`AsyncWire`] is for tokio.

use std::collections::VecDeque;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::time::Instant;

use bytes::BytesMut;
use nix::poll::{PollFd, PollFlags};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::sys;
use crate::text::size;

/// From this length on a line is handled so that it is in memory as few times as possible. A reply
/// can be 64MB.
const LONG_LINE: usize = 1 << 20;

pub fn encode(message: &impl Serialize) -> io::Result<Vec<u8>> {
    let mut line = SlowlyGrowing(Vec::with_capacity(256));
    serde_json::to_writer(&mut line, message)?;
    line.write_all(b"\n")?;
    Ok(line.0)
}

/// A long line that doubled its room would reserve up to twice what it needs.
struct SlowlyGrowing(Vec<u8>);

impl Write for SlowlyGrowing {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let line = &mut self.0;
        if line.len() + bytes.len() > line.capacity().max(LONG_LINE) {
            line.reserve_exact(bytes.len() + line.len() / 8);
        }
        Write::write(line, bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The parser holds a string twice, so a long line is freed piece by piece as it is parsed.
fn decode<T: DeserializeOwned>(line: BytesMut) -> io::Result<T> {
    if line.len() < LONG_LINE {
        return Ok(serde_json::from_slice(&line)?);
    }
    let pieces = Pieces(line.chunks(LONG_LINE).map(|piece| piece.to_vec().into()).collect());
    drop(line);
    Ok(serde_json::from_reader(io::BufReader::new(pieces))?)
}

struct Pieces(VecDeque<VecDeque<u8>>);

impl Read for Pieces {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.pop_front_if(|piece| piece.is_empty());
        self.0.front_mut().map_or(Ok(0), |piece| piece.read(buffer))
    }
}

/// A buffer that splits received bytes into lines of bounded length.
#[derive(Debug)]
pub struct Lines {
    pub buffer: BytesMut,
    searched: usize,
    longest: usize,
}

impl Lines {
    pub fn new(longest: usize) -> Self {
        Self { buffer: BytesMut::new(), searched: 0, longest }
    }

    pub fn next_line(&mut self) -> io::Result<Option<BytesMut>> {
        let end = memchr::memchr(b'\n', &self.buffer[self.searched..]).map(|at| self.searched + at);
        if end.unwrap_or(self.buffer.len()) > self.longest {
            let limit = size::exact(self.longest as u64);
            return Err(io::Error::new(
                ErrorKind::InvalidData,
                format!("the message is over the limit of {limit}"),
            ));
        }
        self.searched = if end.is_some() { 0 } else { self.buffer.len() };
        let line = end.map(|end| self.buffer.split_to(end + 1));
        if line.as_ref().is_some_and(|line| line.len() >= LONG_LINE) {
            // The two share an allocation, which must go when the line does.
            self.buffer = self.buffer[..].into();
        }
        Ok(line)
    }
}

fn closed() -> io::Error {
    io::Error::new(ErrorKind::UnexpectedEof, "the connection was closed")
}

/// A blocking connection, for a process with no async runtime.
#[derive(Debug)]
pub struct Wire {
    pub stream: UnixStream,
    lines: Lines,
}

impl Wire {
    pub fn new(stream: UnixStream, longest_line: usize) -> Self {
        Self { stream, lines: Lines::new(longest_line) }
    }

    /// The connection that a helper has as its standard input.
    pub fn of_helper(longest_line: usize) -> io::Result<Self> {
        Ok(Self::new(io::stdin().as_fd().try_clone_to_owned()?.into(), longest_line))
    }

    pub fn send(&mut self, message: &impl Serialize) -> io::Result<()> {
        self.stream.write_all(&encode(message)?)
    }

    /// The next message, or `None` if none is whole by `deadline`.
    pub fn receive<T: DeserializeOwned>(
        &mut self,
        deadline: Option<Instant>,
    ) -> io::Result<Option<T>> {
        self.receive_line(deadline)?.map(decode).transpose()
    }

    /// The next line, or `None` if none is whole by `deadline`.
    pub fn receive_line(&mut self, deadline: Option<Instant>) -> io::Result<Option<BytesMut>> {
        let mut chunk = [0; 16 * 1024];
        loop {
            if let Some(line) = self.lines.next_line()? {
                return Ok(Some(line));
            }
            let mut fds = [PollFd::new(self.stream.as_fd(), PollFlags::POLLIN)];
            sys::wait(&mut fds, deadline);
            if sys::is_ready(&fds[0]) {
                match self.stream.read(&mut chunk)? {
                    0 => return Err(closed()),
                    read => self.lines.buffer.extend_from_slice(&chunk[..read]),
                }
            } else if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                return Ok(None);
            }
        }
    }

    /// Returns a message that has already arrived, if any. Call it until it returns `None` before
    /// polling the descriptor, since more may be buffered.
    pub fn try_receive<T: DeserializeOwned>(&mut self) -> io::Result<Option<T>> {
        self.receive(Some(Instant::now()))
    }

    pub fn into_async(self) -> io::Result<AsyncWire> {
        self.stream.set_nonblocking(true)?;
        Ok(AsyncWire { stream: tokio::net::UnixStream::from_std(self.stream)?, lines: self.lines })
    }
}

impl AsFd for Wire {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.stream.as_fd()
    }
}

#[derive(Debug)]
pub struct AsyncWire {
    pub stream: tokio::net::UnixStream,
    pub lines: Lines,
}

impl AsyncWire {
    pub async fn send(&mut self, message: &impl Serialize) -> io::Result<()> {
        self.stream.write_all(&encode(message)?).await
    }

    /// Safe to cancel.
    pub async fn receive_line(&mut self) -> io::Result<BytesMut> {
        loop {
            if let Some(line) = self.lines.next_line()? {
                return Ok(line);
            }
            self.lines.buffer.reserve(4096);
            if self.stream.read_buf(&mut self.lines.buffer).await? == 0 {
                return Err(closed());
            }
        }
    }

    /// Safe to cancel.
    pub async fn receive<T: DeserializeOwned>(&mut self) -> io::Result<T> {
        decode(self.receive_line().await?)
    }

    /// Returns when the other side has closed the connection. Anything that it sends meanwhile is
    /// discarded.
    pub async fn wait_for_close(&mut self) {
        let mut ignored = [0; 1024];
        while let Ok(1..) = self.stream.read(&mut ignored).await {}
    }
}
