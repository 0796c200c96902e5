//! `tailcap doctor`.

use super::config::Config;
use crate::tools::Failure;

pub fn run(_: Result<Config, Failure>) -> Result<u8, Failure> {
    Err(Failure::own("not built yet"))
}
