//! Lines of JSON-RPC on standard input and output. rmcp's own transport drops a line that it cannot
//! parse, and the client would then wait for ever.

mod line;

use std::io;
use std::time::Duration;

use rmcp::RoleServer;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use serde::Serialize;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::{mpsc, watch};
use tokio::time::{Instant, timeout_at};

use self::line::Line;
use crate::protocol::wire::encode;

/// While the client leaves this much unread, no more of its lines are taken.
const MOST_UNSENT: usize = 32 << 20;

/// The id may come last in a line that is too long, so the refusal waits this long for it.
const WAIT_FOR_ID: Duration = Duration::from_secs(2);

pub struct Transport {
    incoming: mpsc::Receiver<ClientJsonRpcMessage>,
    outbox: Outbox,
}

/// The state of standard input and output.
pub struct Streams {
    /// It closes when the input ends.
    reading: watch::Receiver<()>,
    unsent: watch::Receiver<usize>,
}

#[derive(Clone)]
struct Outbox {
    lines: mpsc::UnboundedSender<Vec<u8>>,
    unsent: watch::Sender<usize>,
}

/// Starts a task that reads standard input and one that writes standard output.
pub fn open() -> (Transport, Streams) {
    let (input, output) = rmcp::transport::io::stdio_pipes();
    let (messages, incoming) = mpsc::channel(1);
    let (lines, outgoing) = mpsc::unbounded_channel();
    let outbox = Outbox { lines, unsent: watch::Sender::new(0) };
    let (is_reading, reading) = watch::channel(());
    let unsent = outbox.unsent.subscribe();
    let errors = outbox.clone();
    tokio::spawn(write_lines(output, outgoing, outbox.unsent.clone()));
    tokio::spawn(async move {
        read_lines(input, messages, errors).await;
        drop(is_reading);
    });
    (Transport { incoming, outbox }, Streams { reading, unsent })
}

impl Streams {
    pub async fn input_ended(&self) {
        let _ = self.reading.clone().changed().await;
    }

    pub async fn flushed(&self) {
        let _ = self.unsent.clone().wait_for(|bytes| *bytes == 0).await;
    }
}

impl Outbox {
    fn send(&self, message: &impl Serialize) -> io::Result<()> {
        let line = encode(message)?;
        self.unsent.send_modify(|bytes| *bytes += line.len());
        self.lines.send(line).map_err(|_| io::ErrorKind::BrokenPipe.into())
    }

    fn send_all(&self, errors: &[serde_json::Value]) {
        // This fails only once the server is ending.
        let _ = errors.iter().try_for_each(|error| self.send(error));
    }
}

impl rmcp::transport::Transport<RoleServer> for Transport {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        std::future::ready(self.outbox.send(&message))
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        self.incoming.recv().await
    }

    async fn close(&mut self) -> io::Result<()> {
        self.incoming.close();
        Ok(())
    }
}

async fn write_lines(
    mut output: impl AsyncWrite + Unpin,
    mut lines: mpsc::UnboundedReceiver<Vec<u8>>,
    unsent: watch::Sender<usize>,
) {
    while let Some(line) = lines.recv().await {
        // If the client has closed our output, the server still runs until its input ends.
        if output.write_all(&line).await.is_ok() {
            let _ = output.flush().await;
        }
        unsent.send_modify(|bytes| *bytes -= line.len());
    }
}

async fn read_lines(
    input: impl AsyncRead + Unpin,
    messages: mpsc::Sender<ClientJsonRpcMessage>,
    outbox: Outbox,
) {
    let mut input = BufReader::with_capacity(64 << 10, input);
    loop {
        let (line, is_last) = read_line(&mut input, &outbox).await;
        match line.finish() {
            Ok(message) => _ = messages.send(message).await,
            Err(errors) => outbox.send_all(&errors),
        }
        if is_last || messages.is_closed() {
            return;
        }
        let _ = outbox.unsent.subscribe().wait_for(|bytes| *bytes < MOST_UNSENT).await;
    }
}

/// Reads to the end of a line, and says whether the input ends there. A line that is too long is
/// refused before its end, which may never come.
async fn read_line(input: &mut BufReader<impl AsyncRead + Unpin>, outbox: &Outbox) -> (Line, bool) {
    let mut line = Line::default();
    let mut refuse_by = None;
    loop {
        if line.is_refusal_owed() {
            let deadline = *refuse_by.get_or_insert_with(|| Instant::now() + WAIT_FOR_ID);
            if line.has_id()
                || Instant::now() >= deadline
                || timeout_at(deadline, input.fill_buf()).await.is_err()
            {
                outbox.send_all(&line.refuse_as_too_long());
            }
        }
        let Ok(bytes @ [_, ..]) = input.fill_buf().await else { return (line, true) };
        let end = memchr::memchr(b'\n', bytes);
        line.push(&bytes[..end.unwrap_or(bytes.len())]);
        let used = end.map_or(bytes.len(), |end| end + 1);
        input.consume(used);
        if end.is_some() {
            return (line, false);
        }
    }
}
