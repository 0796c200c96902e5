//! Accepting connections up to a limit, and carrying bytes between two.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt, Interest};
use tokio::net::tcp::{ReadHalf, WriteHalf};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio::time::timeout;

pub use super::list::LOOPBACK;
use crate::sys::confine::{Splice, send_unpaced};

/// For the proxy, and again for all the ports that are carried in or out. Further ones wait.
pub const MOST_CONNECTIONS: usize = 256;

const BUFFER: usize = 16 << 10;

/// A connection gets a pipe once it has filled its buffer this often.
const FULL_READS_OF_A_FLOOD: u32 = 16;

const PAUSE: Duration = Duration::from_millis(100);

pub async fn accept_for_ever<F: Future<Output = io::Result<()>> + Send + 'static>(
    listener: TcpListener,
    places: Arc<Semaphore>,
    serve: impl Fn(TcpStream) -> F,
) {
    send_unpaced(&listener);
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            // There may be no descriptor left.
            tokio::time::sleep(Duration::from_millis(50)).await;
            continue;
        };
        let Ok(place) = Arc::clone(&places).acquire_owned().await else { return };
        let _ = stream.set_nodelay(true);
        let served = serve(stream);
        tokio::spawn(async move { drop((served.await, place)) });
    }
}

/// Notes whether any bytes have passed.
#[derive(Default)]
pub struct Traffic(AtomicBool);

impl Traffic {
    /// Carries bytes one way, up to their end.
    pub async fn carry(&self, mut from: ReadHalf<'_>, mut to: WriteHalf<'_>) -> io::Result<()> {
        let mut buffer = vec![0; BUFFER];
        let mut full_reads = 0;
        loop {
            let len = from.read(&mut buffer).await?;
            if len == 0 {
                return to.shutdown().await;
            }
            to.write_all(&buffer[..len]).await?;
            self.0.store(true, Ordering::Relaxed);
            full_reads += u32::from(len == BUFFER);
            if full_reads == FULL_READS_OF_A_FLOOD {
                full_reads = 0;
                if let Ok(pipe) = Splice::new() {
                    self.carry_flood(&pipe, from.as_ref(), to.as_ref()).await?;
                }
            }
        }
    }

    /// Returns at the end of the bytes, or at a pause in them.
    async fn carry_flood(&self, pipe: &Splice, from: &TcpStream, to: &TcpStream) -> io::Result<()> {
        loop {
            let taken =
                timeout(PAUSE, from.async_io(Interest::READABLE, || pipe.take_from(from))).await;
            let mut held = taken.unwrap_or(Ok(0))?;
            if held == 0 {
                return Ok(());
            }
            while held > 0 {
                held -= to.async_io(Interest::WRITABLE, || pipe.give_to(to)).await?;
            }
            self.0.store(true, Ordering::Relaxed);
        }
    }

    pub async fn carry_both_ways(
        &self,
        mut one: TcpStream,
        mut other: TcpStream,
    ) -> io::Result<()> {
        let ((from_one, to_one), (from_other, to_other)) = (one.split(), other.split());
        tokio::try_join!(self.carry(from_one, to_other), self.carry(from_other, to_one)).map(drop)
    }

    /// Returns once a whole `period` has gone by with no bytes.
    pub async fn stopped_for(&self, period: Duration) {
        loop {
            tokio::time::sleep(period).await;
            if !self.0.swap(false, Ordering::Relaxed) {
                return;
            }
        }
    }
}
