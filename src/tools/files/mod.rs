//! `read`, `grep` and `find`.

use super::Failure;
use super::file_request::FileRequest;
use crate::output::{Limits, Reply};

pub const GREP_MATCHES: u64 = 100;
pub const GREP_LINE_CHARS: usize = 500;
pub const FIND_RESULTS: u64 = 1000;

pub fn run(_: &FileRequest, _: &Limits) -> Result<Reply, Failure> {
    Err(Failure::own("not built yet"))
}
