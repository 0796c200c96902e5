//! Runs a command, and cleans and caps its output with the library:
//!
//! ```sh
//! cargo run --no-default-features --example embed -- seq 100000
//! ```

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use tailcap::{Capture, Limits, Saved, Spill};

/// A temporary file that is made only if the output does not fit.
#[derive(Default)]
struct LogFile {
    open: Option<(File, PathBuf)>,
    failure: Option<io::Error>,
}

impl LogFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        let (file, _) = match &mut self.open {
            Some(open) => open,
            closed => closed.insert(tempfile::NamedTempFile::new()?.keep()?),
        };
        file.write_all(bytes)
    }
}

impl Spill for LogFile {
    fn append(&mut self, bytes: &[u8]) {
        if self.failure.is_none() {
            self.failure = self.write(bytes).err();
        }
    }

    fn saved(&self) -> Saved {
        match (&self.open, &self.failure) {
            (Some((_, path)), None) => Saved::Whole { path: path.clone() },
            (_, failure) => {
                Saved::Nothing { reason: failure.iter().map(io::Error::to_string).collect() }
            }
        }
    }
}

fn main() -> io::Result<()> {
    let mut arguments = std::env::args_os().skip(1);
    let program = arguments.next().ok_or_else(|| io::Error::other("name a program to run"))?;
    let mut child = Command::new(program).args(arguments).stdout(Stdio::piped()).spawn()?;

    let mut capture = Capture::new(Limits::new(20, 4096), LogFile::default());
    let mut buffer = vec![0; 64 * 1024];
    if let Some(output) = &mut child.stdout {
        while let read @ 1.. = output.read(&mut buffer)? {
            capture.push(&buffer[..read]);
        }
    }
    // A command that a signal ended has no code.
    let status = child.wait()?.code().and_then(|code| code.try_into().ok()).unwrap_or(1);
    write!(io::stdout(), "{}", capture.finish(status))
}
