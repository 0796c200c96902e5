//! The log of what tailcap decides. `TAILCAP_LOG` names its level.

use std::io::{self, Write};
use std::sync::{Arc, Mutex};

use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;

use crate::mask::{Mask, Masker, Secrets};
use crate::options::Settings;

/// Any value that is no level, such as `true`, asks for `debug`.
fn wanted_level() -> Option<LevelFilter> {
    let value = std::env::var("TAILCAP_LOG").ok().filter(|value| !value.is_empty())?;
    Some(value.parse().unwrap_or(LevelFilter::DEBUG))
}

/// Logs to standard error, if the variable is set.
pub fn start_if_wanted() {
    if let Some(level) = wanted_level() {
        start(io::stderr(), level);
    }
}

/// A daemon always keeps a log.
pub fn start_for_daemon(writer: impl Write + Send + 'static) {
    start(writer, wanted_level().unwrap_or(LevelFilter::INFO));
}

/// Does nothing if a log has been started.
fn start(writer: impl Write + Send + 'static, level: LevelFilter) {
    // Other crates' events may hold whole messages, with commands and their output.
    let only_ours = Targets::new().with_target(env!("CARGO_CRATE_NAME"), level);
    let strictest = Settings { mask: Mask::All, ..Settings::default() };
    let masked = Masked { writer, secrets: strictest.secrets(std::env::vars_os()) };
    let log = tracing_subscriber::fmt().with_writer(Mutex::new(masked)).with_max_level(level);
    let _ = log.with_target(false).log_internal_errors(false).finish().with(only_ours).try_init();
}

/// No event holds a command or its output, but a path or a name may still hold a secret.
struct Masked<W> {
    writer: W,
    secrets: Option<Arc<Secrets>>,
}

impl<W: Write> Write for Masked<W> {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        match &self.secrets {
            Some(secrets) => self.writer.write_all(&Masker::mask(secrets, line).0)?,
            None => self.writer.write_all(line)?,
        }
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}
