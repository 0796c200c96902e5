//! Accepting connections up to a limit, and carrying bytes between two.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;

pub use super::list::LOOPBACK;

/// For the proxy, and again for all the ports that are carried in or out. Further ones wait.
pub const MOST_CONNECTIONS: usize = 256;

/// A connection's buffer starts small, and grows only while it is filled.
const SMALLEST_BUFFER: usize = 8 << 10;
const LARGEST_BUFFER: usize = 256 << 10;

pub async fn accept_for_ever<F: Future<Output = io::Result<()>> + Send + 'static>(
    listener: TcpListener,
    places: Arc<Semaphore>,
    serve: impl Fn(TcpStream) -> F,
) {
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
    pub async fn carry(
        &self,
        mut from: impl AsyncRead + Unpin,
        mut to: impl AsyncWrite + Unpin,
    ) -> io::Result<()> {
        let mut buffer = vec![0; SMALLEST_BUFFER];
        loop {
            let len = from.read(&mut buffer).await?;
            if len == 0 {
                return to.shutdown().await;
            }
            to.write_all(&buffer[..len]).await?;
            self.0.store(true, Ordering::Relaxed);
            if len == buffer.len() {
                buffer.resize(LARGEST_BUFFER.min(2 * len), 0);
            }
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
