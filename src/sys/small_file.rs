//! Reading a file on the side, such as settings or an ignore file, without blocking and in bounded
//! memory.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use crate::text::size;

/// Reads a regular file of at most `longest` bytes, following links. Anything else is an error
/// whose message completes "cannot read PATH: ".
pub fn read(path: &Path, longest: u64) -> io::Result<Vec<u8>> {
    // Check before opening too, because merely opening a FIFO or a device can have side effects.
    check(&fs::metadata(path)?, longest)?;
    let file =
        File::options().read(true).custom_flags(libc::O_NONBLOCK | libc::O_NOCTTY).open(path)?;
    read_open(&file, longest)
}

/// Like [`read`], for a file that is already open.
pub fn read_open(file: &File, longest: u64) -> io::Result<Vec<u8>> {
    let metadata = file.metadata()?;
    check(&metadata, longest)?;
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(metadata.len() as usize + 1)?;
    // The file may have grown, and some files report no size.
    file.take(longest.saturating_add(1)).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > longest { Err(too_large(longest)) } else { Ok(bytes) }
}

fn check(metadata: &Metadata, longest: u64) -> io::Result<()> {
    if !metadata.is_file() {
        return Err(io::Error::new(ErrorKind::InvalidInput, "it is not a regular file"));
    }
    if metadata.len() > longest { Err(too_large(longest)) } else { Ok(()) }
}

fn too_large(longest: u64) -> io::Error {
    io::Error::new(
        ErrorKind::FileTooLarge,
        format!("it is over the limit of {}", size::exact(longest)),
    )
}
