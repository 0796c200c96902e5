//! The daemon has no right to mount, so it asks a process outside to pin paths. Nothing that it can
//! ask for widens the sandbox.

use std::io::{self, ErrorKind};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use crate::options::OsText;
use crate::protocol::MAX_REQUEST_BYTES;
use crate::protocol::wire::Wire;
use crate::sys::{self, confine::Pins};

const TIMEOUT: Duration = Duration::from_secs(20);

#[derive(Serialize, Deserialize)]
enum Request {
    AddWorkspace(OsText),
    Pin(OsText),
}

pub struct Asker(Wire);

impl Asker {
    pub fn new(stream: UnixStream) -> Self {
        Self(Wire::new(stream, MAX_REQUEST_BYTES))
    }

    pub fn add_workspace(&mut self, workspace: &Path) -> io::Result<()> {
        self.ask(&Request::AddWorkspace(OsText::of(workspace)))
    }

    pub fn pin(&mut self, path: &Path) -> io::Result<()> {
        self.ask(&Request::Pin(OsText::of(path)))
    }

    fn ask(&mut self, request: &Request) -> io::Result<()> {
        self.0.send(request)?;
        let answer: Result<(), String> =
            self.0.receive(Some(Instant::now() + TIMEOUT))?.ok_or(ErrorKind::TimedOut)?;
        answer.map_err(io::Error::other)
    }
}

pub struct Pinner {
    pub wire: Wire,
    pins: Pins,
}

impl Pinner {
    pub fn new(stream: UnixStream) -> Self {
        Self { wire: Wire::new(stream, MAX_REQUEST_BYTES), pins: Pins::default() }
    }

    /// Serves the requests that come by `deadline`. It fails once the daemon has ended.
    pub fn serve(&mut self, deadline: Option<Instant>) -> io::Result<()> {
        while let Some(request) = self.wire.receive(deadline)? {
            let result = match request {
                Request::AddWorkspace(workspace) => self.pins.add_workspace(workspace.as_path()),
                Request::Pin(path) => self.pins.pin(path.as_path()),
            };
            self.wire.send(&result.map_err(|error| sys::reason(&error)))?;
        }
        Ok(())
    }
}
