//! What comes over the socket, in either direction: lines, requests, follow-ups and messages.

use std::time::Instant;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::input::{Input, reads};
use super::replies::{assert_bounded, assert_within, exercise};
use crate::daemon::protocol::{FollowUp, Greeting, Op, Received, Request, Run, parse_seconds, parse_size};
use crate::daemon::wire::{Lines, encode};
use crate::output::Limits;
use crate::term::Screen;
use crate::tools::capture::Shaping;

/// Takes two bytes of choices, then the stream. A request sets the limits for the lines after it.
pub fn check(input: &[u8]) {
    let mut input = Input(input);
    let (seed, longest) = (input.byte(), input.pick(&[4096, 4096, 64, 1]));
    let (lines, is_refused) = split_lines([input.0], longest);
    assert_eq!(split_lines(reads(input.0, seed), longest), (lines.clone(), is_refused));
    assert!(input.0.starts_with(&lines.concat()));

    let mut shaping = Shaping { limits: Limits::new(3, 100), ..Shaping::default() };
    for line in &lines {
        match Request::parse(line) {
            Ok(request) => {
                check_request(&request);
                shaping.limits = request.limits;
            }
            Err(failure) => assert_bounded(failure),
        }
        decode::<Greeting>(line);
        decode::<FollowUp>(line);
        match decode::<Received>(line).and_then(|mut message| message.take_answer(&shaping)) {
            Some(Ok(reply)) => {
                assert_within(&reply, &shaping.limits);
                assert!(!reply.to_string().contains(['\0', '\x1b']));
            }
            Some(Err(failure)) => assert!(failure.bounded().message.len() < 2048),
            None => {}
        }
    }
}

/// The lines, and whether one after them was too long.
fn split_lines<'a>(reads: impl IntoIterator<Item = &'a [u8]>, longest: usize) -> (Vec<Vec<u8>>, bool) {
    let (mut splitter, mut lines) = (Lines::new(longest), Vec::new());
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

/// Whatever is understood can be passed on, as one line.
fn decode<T: Serialize + DeserializeOwned>(line: &[u8]) -> Option<T> {
    let message = serde_json::from_slice(line).ok()?;
    let encoded = encode(&message).expect("a decoded message can be encoded");
    assert_eq!(memchr::memchr(b'\n', &encoded), Some(encoded.len() - 1));
    Some(message)
}

fn check_request(request: &Request) {
    // The daemon hands a request to its worker in this way.
    let forwarded = Request::parse(&encode(request).unwrap()).expect("a request survives forwarding");
    assert_eq!(forwarded.shaping(), request.shaping());
    assert_eq!(forwarded.op.session_name(), request.op.session_name());
    let (seconds, size) = match &request.op {
        Op::Run(Run { timeout, size, .. }) => (*timeout, size.as_deref()),
        Op::Exec { wait, .. } | Op::Send { wait, .. } | Op::Wait { wait, .. } => (*wait, None),
        Op::Start(start) => (None, start.size.as_deref()),
        Op::Resize { size, .. } => (None, Some(size.as_str())),
        _ => (None, None),
    };
    if let Some(time) = seconds.and_then(|seconds| parse_seconds(seconds).ok()) {
        assert!(Instant::now().checked_add(time).is_some(), "a deadline in {time:?} overflows");
    }
    if let Some(size) = size.and_then(|size| parse_size(Some(size)).ok()) {
        Screen::new(size);
    }
    exercise(&request.limits);
}
