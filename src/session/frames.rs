//! The frames of a line that a program redraws, such as a progress bar.

const ESC: u8 = 0x1b;

/// Whether `bytes` may draw over text.
pub fn may_redraw(bytes: &[u8]) -> bool {
    memchr::memchr3_iter(b'\r', b'\x08', ESC, bytes).any(|at| match bytes[at..] {
        [b'\r', b'\n', ..] => false,
        [ESC, b'[', ..] => sequence_at(&bytes[at..]).1,
        _ => true,
    })
}

/// Returns the offset in `bytes` at which the first frame that `is_wanted` is completely drawn. The
/// frame's text has no colour codes.
pub fn end_of_first(bytes: &[u8], mut is_wanted: impl FnMut(&[u8]) -> bool) -> Option<usize> {
    let mut frame = Vec::new();
    let mut at = 0;
    while at < bytes.len() {
        let (len, ends_frame) = match bytes[at] {
            b'\r' | b'\n' | b'\x08' => (1, true),
            ESC => sequence_at(&bytes[at..]),
            byte => {
                frame.push(byte);
                (1, false)
            }
        };
        if ends_frame && !frame.is_empty() {
            if is_wanted(&frame) {
                return Some(at);
            }
            frame.clear();
        }
        at += len;
    }
    (!frame.is_empty() && is_wanted(&frame)).then_some(bytes.len())
}

/// The length of the escape sequence that `bytes` start with, and whether it may move the cursor or
/// erase.
fn sequence_at(bytes: &[u8]) -> (usize, bool) {
    match bytes {
        [_, b'[', rest @ ..] => match rest.iter().position(|byte| !(0x20..0x40).contains(byte)) {
            Some(end) => (end + 3, rest[end] != b'm'),
            None => (bytes.len(), true),
        },
        _ => (2, true),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_frame_is_found_through_its_colours_and_ends_before_what_erases_it() {
        let bar = b"\r 50%\r\x1b[32m100\x1b[0m%\x1b[2K\rdone\r\n";
        assert_eq!(end_of_first(bar, |frame| frame == b"100%"), Some(19));
        assert_eq!(end_of_first(bar, |frame| frame == b"50%100%"), None);
        assert!(may_redraw(bar) && !may_redraw(b"\x1b[1mplain\x1b[m\r\n"));
    }
}
