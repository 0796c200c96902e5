//! `tailcap sandbox`.

use super::config::Flags;
use crate::tools::Failure;

#[derive(clap::Args)]
pub struct Arguments {}

pub fn run(_: Arguments, _: Flags) -> Result<u8, Failure> {
    Err(Failure::own("not built yet"))
}

/// The socket of the sandbox of this name.
pub fn socket_of(_: &str) -> Result<std::path::PathBuf, Failure> {
    Err(Failure::own("not built yet"))
}
