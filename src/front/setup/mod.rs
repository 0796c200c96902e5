//! `tailcap setup`.

use super::config::Flags;
use crate::tools::Failure;

#[derive(clap::Args)]
pub struct Arguments {}

pub fn run(_: Arguments, _: Flags) -> Result<u8, Failure> {
    Err(Failure::own("not built yet"))
}
