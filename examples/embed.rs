//! Runs a command and caps its output with the library: `cargo run --example embed -- seq 100000`.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use tailcap::{Accumulator, Limits, Saved, Spill};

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
            (_, failure) => Saved::Nothing { reason: failure.iter().map(io::Error::to_string).collect() },
        }
    }
}

fn main() -> io::Result<()> {
    let mut arguments = std::env::args_os().skip(1);
    let program = arguments.next().ok_or_else(|| io::Error::other("name a program to run"))?;
    let mut child = Command::new(program).args(arguments).stdout(Stdio::piped()).spawn()?;

    let mut accumulator = Accumulator::new(Limits::new(20, 4096), LogFile::default());
    let mut buffer = vec![0; 64 * 1024];
    if let Some(output) = &mut child.stdout {
        while let read @ 1.. = output.read(&mut buffer)? {
            accumulator.push(&buffer[..read]);
        }
    }
    child.wait()?;
    write!(io::stdout(), "{}", accumulator.reply())
}
