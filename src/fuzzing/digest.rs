//! The digest of a log: it shows the output's own lines, and its gaps account for all the others.

use super::input::Input;
use super::replies::checked_reply;
use crate::output::{CapUnit, Keep, Limits, ReplyCap};

/// A line that starts with this is printed many times, with its number in place of each `@`.
const REPEAT: u8 = b'*';
const LONGEST_LOG: usize = 30_000;

/// Takes four bytes of choices, then the lines of the log.
pub fn check(input: &[u8]) {
    let mut input = Input(input);
    let mut limits = Limits::default().keeping(Keep::Digest);
    let cap = input.pick(&[None, None, Some(300), Some(1000), Some(4000)]);
    limits.reply_caps.extend(cap.map(|max| ReplyCap::new("host", CapUnit::Bytes, max)));
    let status = input.pick(&[0, 1]);
    let repeats = input.pick(&[100, 12, 700]);
    // The number of pushes decides which kind of command printed the log.
    let push_count = input.pick(&[3, 3, 1, 2]);
    let log = expand(input.0, repeats);
    let mut pushes = vec![&[][..]; push_count];
    pushes[0] = &log;
    let reply = checked_reply(&pushes, &limits, status, false);
    if reply.extent().digest_saved_bytes.is_none() {
        return;
    }
    let mut shown = reply.output().lines();
    let mut next = 1;
    let end = reply.extent().total_lines.map(|total| [total + 1, total]);
    for [first, last] in reply.extent().ranges.iter().flatten().copied().chain(end) {
        let gap = match first - next {
            0 => None,
            1 => Some(format!("[line {next} omitted")),
            _ => Some(format!("[lines {next}-{} omitted", first - 1)),
        };
        assert!(
            gap.is_none_or(|gap| shown.next().is_some_and(|line| line.starts_with(&gap))),
            "{reply}"
        );
        assert!((first..=last).all(|_| shown.next().is_some()), "{reply}");
        next = last + 1;
    }
    assert_eq!(shown.next(), None, "{reply}");
}

fn expand(lines: &[u8], repeats: usize) -> Vec<u8> {
    let mut log = Vec::new();
    for line in lines.split_inclusive(|byte| *byte == b'\n') {
        let Some(repeated) = line.strip_prefix(&[REPEAT]) else {
            log.extend_from_slice(line);
            continue;
        };
        let parts: Vec<_> = repeated.split(|byte| *byte == b'@').collect();
        for number in 0..repeats {
            if log.len() < LONGEST_LOG {
                log.extend(parts.join(number.to_string().as_bytes()));
            }
        }
    }
    log
}
