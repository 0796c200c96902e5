//! Telling binary data from text.
//!
//! One sign is never enough: NULs may separate names, a few control bytes may separate fields, and
//! invalid UTF-8 may be Latin-1. How many signs it takes depends on how much there is to look at.

/// Whether `byte` is a control byte that neither text nor a terminal uses.
#[inline]
pub fn is_unusual_control(byte: u8) -> bool {
    matches!(byte, 1..=6 | 0x0e..=0x1a | 0x1c..=0x1f)
}

pub fn invalid_bytes(bytes: &[u8]) -> usize {
    bytes.utf8_chunks().map(|chunk| chunk.invalid().len()).sum()
}

fn unusual_controls(bytes: &[u8]) -> usize {
    bytes.iter().filter(|byte| is_unusual_control(**byte)).count()
}

pub fn is_line(line: &[u8]) -> bool {
    /// Shorter lines never count as binary, because showing one takes less room than describing it.
    const SHORTEST: usize = 48;
    if line.len() < SHORTEST {
        return false;
    }
    let has_controls = unusual_controls(line) > 0;
    if memchr::memchr(0, line).is_some() {
        has_controls
            || memchr::memmem::find(line, b"\0\0\0").is_some()
            || invalid_bytes(line) * 8 > line.len()
    } else {
        has_controls && invalid_bytes(line) * 4 > line.len()
    }
}

/// Judges a file by its `start`.
pub fn is_file(start: &[u8]) -> bool {
    const EXAMINED: usize = 8 << 10;
    if memchr::memchr(0, start).is_none() {
        return false;
    }
    let start = &start[..start.len().min(EXAMINED)];
    let runs = start.chunk_by(|one, next| (*one == 0) == (*next == 0));
    let paddings: Vec<_> =
        runs.filter(|run| run[0] == 0 && run.len() > 1).map(|run| run.len() - 1).collect();
    // A crash can leave one run of NULs among a log's lines, which does not make the log binary.
    let is_torn_log = paddings.len() == 1 && memchr::memchr_iter(b'\n', start).count() > 3;
    let padding = if is_torn_log { 0 } else { paddings.iter().sum() };
    (unusual_controls(start) + padding + invalid_bytes(start)) * 50 > start.len()
}
