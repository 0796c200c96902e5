//! What comes over the socket, in either direction: lines, requests, follow-ups and messages.

use std::time::Instant;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::input::{Input, reads};
use super::replies::{assert_bounded, assert_within, exercise};
use crate::options::{Settings, SpillConfig, Subject};
use crate::output::Limits;
use crate::protocol::wire::{Lines, encode};
use crate::protocol::{FollowUp, Greeting, Received, Request};
use crate::term::Screen;

/// Takes two bytes of choices, then the stream. A request sets the limits for the lines after it.
pub fn check(input: &[u8]) {
    let mut input = Input(input);
    let seed = input.byte();
    let longest = input.pick(&[4096, 4096, 64, 1]);
    let (lines, is_refused) = split_lines([input.0], longest);
    assert_eq!(split_lines(reads(input.0, seed), longest), (lines.clone(), is_refused));
    assert!(input.0.starts_with(&lines.concat()));

    let mut settings = Settings { limits: Limits::new(3, 100), ..Settings::default() };
    for line in &lines {
        match Request::parse(line, &SpillConfig::default()) {
            Ok(request) => {
                check_request(&request);
                settings.limits = request.settings.limits;
            }
            Err(failure) => assert_bounded(failure),
        }
        decode::<Greeting>(line);
        decode::<FollowUp>(line);
        match decode::<Received>(line).and_then(|mut message| message.take_answer(&settings)) {
            Some(Ok(reply)) => {
                assert_within(&reply, &settings.limits);
                assert!(!reply.to_string().contains(['\0', '\x1b']));
            }
            Some(Err(failure)) => assert!(failure.bounded().message.len() < 2048),
            None => {}
        }
    }
}

/// Returns the lines, and whether splitting stopped at one that was too long.
fn split_lines<'a>(
    reads: impl IntoIterator<Item = &'a [u8]>,
    longest: usize,
) -> (Vec<Vec<u8>>, bool) {
    let mut splitter = Lines::new(longest);
    let mut lines = Vec::new();
    for read in reads {
        splitter.buffer.extend_from_slice(read);
        loop {
            match splitter.next_line() {
                Ok(Some(line)) => {
                    assert!(line.len() <= longest + 1 && line.ends_with(b"\n"));
                    lines.push(line.to_vec());
                }
                Ok(None) => break,
                Err(_) => return (lines, true),
            }
        }
        assert!(splitter.buffer.len() <= longest, "the buffer grows");
    }
    (lines, false)
}

/// Decodes a message, and checks that it can be encoded again as a single line.
fn decode<T: Serialize + DeserializeOwned>(line: &[u8]) -> Option<T> {
    let message = serde_json::from_slice(line).ok()?;
    let encoded = encode(&message).expect("a decoded message can be encoded");
    assert_eq!(memchr::memchr(b'\n', &encoded), Some(encoded.len() - 1));
    Some(message)
}

fn check_request(request: &Request) {
    // The daemon hands a request to its worker in this way.
    let forwarded = Request::parse(&encode(request).unwrap(), &SpillConfig::default());
    let forwarded = forwarded.expect("a request survives forwarding");
    // The timeout is not compared, since serializing may round it.
    let timeout = request.settings.timeout;
    assert_eq!(Settings { timeout, ..forwarded.settings }, request.settings);
    assert_eq!(forwarded.op.operation().name, request.op.operation().name);
    let mut wait = None;
    if let Subject::Session { name, waiting } = request.op.subject() {
        assert!(
            matches!(forwarded.op.subject(), Subject::Session { name: same, .. } if same == name)
        );
        wait = waiting.map(|waiting| waiting.longest());
    }
    for time in timeout.0.into_iter().chain(wait) {
        assert!(Instant::now().checked_add(time).is_some(), "a deadline in {time:?} overflows");
    }
    Screen::new(request.settings.size);
    exercise(&request.settings.limits);
}
