//! Removes the echo of the line that tailcap types to start a command, and keeps any other output
//! mixed in with it.

use std::ops::Range;

use memchr::memmem;

/// The most pieces that an echo may be split into. A match in more pieces is probably letters that
/// agree by chance.
const MAX_PIECES: usize = 8;

/// Returns `bytes` without the terminal's echo of `line` and the shell's trace of it. `bytes` is
/// the output between typing `line` and its first mark, so what remains came from background jobs.
pub fn without_echo(bytes: &[u8], line: &str) -> Vec<u8> {
    let rest = without_pieces(bytes, line.replace('\n', "\r\n").as_bytes(), &mut { MAX_PIECES });
    let start = &line.as_bytes()[..line.len().min("case $- in *x*".len())];
    let others =
        rest.as_deref().unwrap_or(bytes).split_inclusive(|byte| *byte == b'\n').map(|line| {
            match memmem::find(line, start) {
                // `set -v` prints the line again, possibly after a job's unfinished line, which is
                // kept.
                Some(at) => &line[..at],
                None if memmem::find(line, b"case $- in").is_some() => &[],
                None => line,
            }
        });
    others.collect::<Vec<_>>().concat()
}

/// The same for a shell behind `--via`. Its line holds the command, so no part of it may be left.
pub fn without_far_echo(bytes: &[u8], line: &str) -> Vec<u8> {
    let rest = without_pieces(bytes, line.replace('\n', "\r\n").as_bytes(), &mut { MAX_PIECES });
    let lines = rest.as_deref().unwrap_or(bytes).split_inclusive(|byte| *byte == b'\n');
    lines.filter(|line| memmem::find(line, b"__tailcap_").is_none()).collect::<Vec<_>>().concat()
}

/// Removes `echo` from `bytes`, or returns `None` unless all of it is there. The terminal echoes
/// one character at a time, so a job's output can split the echo anywhere. This removes the longest
/// piece, and then recurses on what lies before and after it.
fn without_pieces(bytes: &[u8], echo: &[u8], pieces_left: &mut usize) -> Option<Vec<u8>> {
    if echo.is_empty() {
        return Some(bytes.to_vec());
    }
    *pieces_left = pieces_left.checked_sub(1)?;
    let (at, piece) = longest_piece(bytes, echo)?;
    let mut others = without_pieces(&bytes[..at], &echo[..piece.start], pieces_left)?;
    others.extend(without_pieces(&bytes[at + piece.len()..], &echo[piece.end..], pieces_left)?);
    Some(others)
}

/// Finds the longest substring of `echo` that occurs in `bytes`. Returns its offset in `bytes` and
/// its range in `echo`.
fn longest_piece(bytes: &[u8], echo: &[u8]) -> Option<(usize, Range<usize>)> {
    // A window slides along the echo, and widens whenever it is found.
    let is_whole = memmem::find(bytes, echo).is_some();
    let mut longest = None;
    let mut piece = 0..if is_whole { echo.len() } else { 1 };
    while let Some(part) = echo.get(piece.clone()) {
        match memmem::find(bytes, part) {
            Some(_) => longest = Some(piece.clone()),
            None => piece.start += 1,
        }
        piece.end += 1;
    }
    let piece = longest?;
    // A short piece may also occur in a job's output. Jobs mostly write whole lines, so prefer an
    // occurrence at the start of a line, and then one at the matching end of `bytes`.
    let penalty = |at: &usize| {
        let before = &bytes[..*at];
        let after = &bytes[at + piece.len()..];
        let is_outermost = (piece.start == 0 && before.is_empty())
            || (piece.end == echo.len() && after.is_empty());
        (!before.is_empty() && !before.ends_with(b"\n"), !is_outermost)
    };
    let at = memmem::find_iter(bytes, &echo[piece.clone()]).min_by_key(penalty)?;
    Some((at, piece))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::session::shell::Shell;

    #[test]
    fn only_our_own_line_is_taken_from_what_precedes_a_command() {
        let line = Shell::Bash.line_to_run("/script");
        let echo = line.replace('\n', "\r\n");
        let printed = format!("tick\r\nti{echo}ck\r\n{echo}+ case $- in\r\n");
        assert_eq!(without_echo(printed.as_bytes(), &line), b"tick\r\ntick\r\n");
        assert_eq!(without_echo(b"a case in point\r\n", &line), b"a case in point\r\n");
    }

    #[test]
    fn a_jobs_output_survives_in_the_middle_of_the_echo() {
        let line = Shell::Bash.line_to_run("/script");
        let echo = line.replace('\n', "\r\n");
        for at in 0..line.len() {
            let (start, end) = echo.split_at(at);
            for printed in [format!("{start}TICK{end}\r\n"), format!("{start}TICK\r\n{end}")] {
                assert_eq!(without_echo(printed.as_bytes(), &line), b"TICK\r\n", "{printed:?}");
            }
            let lines = "compiled\r\nlinked\r\n";
            let kept = without_echo(format!("{start}{lines}{end}").as_bytes(), &line);
            // Where the job's first letter is also the echo's next, it may end up after the job's
            // text.
            let shifted = end.starts_with('c') && kept == b"ompiled\r\nlinked\r\nc";
            assert!(
                kept == lines.as_bytes() || shifted,
                "at {at}: {:?}",
                String::from_utf8_lossy(&kept)
            );
        }
    }
}
