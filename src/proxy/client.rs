//! Reading from a connection piece by piece, in bounded memory.

use std::io::{self, ErrorKind};

use bytes::{Buf, BytesMut};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};

use super::request::{self, Body, Parsed};

const LONGEST_HEAD: usize = 64 << 10;
const BODY_BUFFER: usize = 128 << 10;

pub struct Reader<R> {
    pub stream: R,
    /// Read, and not yet taken.
    pub ahead: BytesMut,
}

pub fn malformed(problem: &str) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, problem)
}

impl<R: AsyncRead + Unpin> Reader<R> {
    pub fn new(stream: R) -> Self {
        Self { stream, ahead: BytesMut::new() }
    }

    pub async fn take<T>(&mut self, parse: impl Fn(&[u8]) -> Parsed<T>) -> io::Result<T> {
        loop {
            if let Some((value, len)) = parse(&self.ahead).map_err(malformed)? {
                self.ahead.advance(len);
                return Ok(value);
            }
            let room = LONGEST_HEAD.saturating_sub(self.ahead.len());
            if room == 0 {
                return Err(malformed("the head is over the limit of 64KB"));
            }
            self.ahead.reserve(room.min(8 << 10));
            if (&mut self.stream).take(room as u64).read_buf(&mut self.ahead).await? == 0 {
                return Err(ErrorKind::UnexpectedEof.into());
            }
        }
    }

    pub async fn take_bytes<const N: usize>(&mut self) -> io::Result<[u8; N]> {
        self.take(|bytes| Ok(bytes.first_chunk().map(|first| (*first, N)))).await
    }

    /// Passes on one body and no more, since a further request could be for another host.
    pub async fn pass_body(
        &mut self,
        body: Body,
        to: &mut (impl AsyncWrite + Unpin),
    ) -> io::Result<()> {
        if let Body::Bytes(len) = body {
            return self.pass(len, to).await;
        }
        loop {
            let len = self.take(request::chunk_size).await?;
            to.write_all(format!("{len:x}\r\n").as_bytes()).await?;
            self.pass(len, to).await?;
            to.write_all(b"\r\n").await?;
            if len == 0 {
                return Ok(());
            }
            self.take_bytes::<2>().await?;
        }
    }

    async fn pass(&mut self, len: u64, to: &mut (impl AsyncWrite + Unpin)) -> io::Result<()> {
        let early = self.ahead.split_to(len.min(self.ahead.len() as u64) as usize);
        to.write_all(&early).await?;
        let rest = len - early.len() as u64;
        let room = rest.clamp(1, BODY_BUFFER as u64) as usize;
        let mut source = BufReader::with_capacity(room, (&mut self.stream).take(rest));
        if tokio::io::copy_buf(&mut source, to).await? == rest {
            Ok(())
        } else {
            Err(ErrorKind::UnexpectedEof.into())
        }
    }
}
