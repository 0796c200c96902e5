//! The terminal stream: its transcript and reply, its screen, and a session's marks in it.

use super::input::{Input, reads};
use super::replies::checked_reply;
use crate::output::{CapUnit, Keep, Limits, ReplyCap};
use crate::session::echo::without_echo;
use crate::session::marks::{Marks, Segment};
use crate::term::{Losses, Newline, QueryFilter, Screen, Size, Transcript};

/// Stands for the start of a mark, which a fuzzer would not find by chance.
const MARK: u8 = 0xf5;
/// Repeats what came before it, so that short inputs outgrow the buffers.
const REPEAT: u8 = 0xf6;
const LONGEST_STREAM: usize = 40_000;

/// Takes twelve bytes of choices, then the stream.
pub fn check(input: &[u8]) {
    let mut input = Input(input);
    let part = input.byte();
    let seed = input.byte();
    let size = Size { cols: input.pick(&[120, 2, 3, 8, 9, 20]), rows: input.pick(&[40, 2, 3, 6]) };
    let newline = input.pick(&[Newline::Bare, Newline::Translated]);
    let limits = limits(&mut input);
    let status = input.pick(&[0, 1]);
    let stream = expand(input.0);
    let whole = [&stream[..]];
    let split = reads(&stream, seed).collect::<Vec<_>>();
    match part % 6 {
        0 | 1 => {
            let (texts, losses) = transcribe(&split, size, newline);
            let (whole_texts, whole_losses) = transcribe(&whole, size, newline);
            assert!(texts.concat() == whole_texts.concat(), "splitting changed the transcript");
            assert_eq!(losses, whole_losses);
            let pushes: Vec<_> = texts.iter().map(Vec::as_slice).collect();
            checked_reply(&pushes, &limits, status, false);
        }
        2 => assert_eq!(
            checked_reply(&split, &limits, status, true),
            checked_reply(&whole, &limits, status, true)
        ),
        3 => interrupt(&split, size, newline),
        4 => assert_eq!(draw(&split, size), draw(&whole, size)),
        _ => {
            assert_eq!(find_marks(&split), find_marks(&whole));
            assert_eq!(strip_queries(&split), strip_queries(&whole));
            let (start, end) = stream.split_at(stream.len() / 2);
            let echoed = [start, b"the line\r\n", end].concat();
            assert!(without_echo(&echoed, "the line\n").len() <= stream.len(), "the echo stayed");
        }
    }
}

fn limits(input: &mut Input) -> Limits {
    let mut limits = Limits::new(input.amount(), input.amount());
    limits.keep = input.pick(&[Keep::Tail, Keep::Head, Keep::Both, Keep::Digest]);
    let caps = [
        ReplyCap::new("host", CapUnit::Bytes, input.amount()),
        ReplyCap::new("", CapUnit::Lines, input.amount()),
    ];
    let in_force = input.pick(&[[false, false], [true, false], [false, true], [true, true]]);
    limits.reply_caps =
        caps.into_iter().zip(in_force).filter_map(|(cap, on)| on.then_some(cap)).collect();
    limits
}

fn expand(payload: &[u8]) -> Vec<u8> {
    let mut stream = Vec::new();
    let mut input = Input(payload);
    while !input.0.is_empty() && stream.len() < LONGEST_STREAM {
        match input.byte() {
            MARK => stream.extend_from_slice(b"\x1b]7770;0000000000000000;"),
            REPEAT => {
                let start = stream.len().saturating_sub(1 + usize::from(input.byte() % 32));
                stream.extend(stream[start..].repeat(input.amount() / 4));
            }
            byte => stream.push(byte),
        }
    }
    stream
}

fn transcribe(reads: &[&[u8]], size: Size, newline: Newline) -> (Vec<Vec<u8>>, Losses) {
    let mut transcript = Transcript::new(size, newline);
    let mut texts = Vec::new();
    let mut out = |text: &[u8]| texts.push(text.to_vec());
    for read in reads.iter() {
        transcript.feed(read, &mut out);
    }
    transcript.finish(&mut out);
    (texts, transcript.take_losses())
}

/// Mixes in what a session does between reads: flushing for a reply, resizing, and ending a
/// command.
fn interrupt(reads: &[&[u8]], size: Size, newline: Newline) {
    /// Interruptions are limited because each takes as long as processing a screenful.
    const MOST_INTERRUPTIONS: usize = 64;
    let mut transcript = Transcript::new(size, newline);
    let mut screen = Screen::new(size);
    let mut interruptions = 0;
    for read in reads {
        transcript.feed(read, &mut |_| {});
        screen.feed(read);
        match read[read.len() - 1] {
            _ if interruptions == MOST_INTERRUPTIONS => continue,
            b'!' => {
                let pending = transcript.pending();
                let mut flushed = Vec::new();
                transcript.flush(&mut |text| flushed.extend_from_slice(text));
                assert_eq!(flushed, pending);
                assert_eq!(transcript.pending(), b"", "a second flush has more");
            }
            byte @ 0xe0..0xf0 => {
                let size =
                    Size { cols: u16::from(byte & 3) * 3, rows: u16::from(byte >> 2 & 3) * 2 };
                transcript.resize(size);
                screen.resize(size);
            }
            b'~' => transcript.finish(&mut |_| {}),
            _ => continue,
        }
        interruptions += 1;
    }
    transcript.finish(&mut |_| {});
    screen.restore_sequence();
}

fn draw(reads: &[&[u8]], size: Size) -> (Vec<String>, (usize, usize), bool, Vec<u8>) {
    /// Roughly the most that the screen answers to the queries in one read.
    const ANSWERS_COMPARED: usize = 4096;
    let mut screen = Screen::new(size);
    let answers: Vec<_> = reads.iter().map(|read| screen.feed(read)).collect();
    assert!(answers.iter().all(|answer| answer.len() < 2 * ANSWERS_COMPARED));
    let lines = screen.lines();
    let (row, col) = screen.cursor();
    assert_eq!(lines.len(), usize::from(size.rows));
    assert!((1..=size.rows.into()).contains(&row) && (1..=size.cols.into()).contains(&col));
    assert!(lines.iter().all(|line| !line.contains(['\0', '\x1b', '\n'])));
    let answers = answers.into_iter().flatten().take(ANSWERS_COMPARED).collect();
    (lines, (row, col), screen.is_full_screen(), answers)
}

/// Returns the output, and each mark with its offset in that output.
fn find_marks(reads: &[&[u8]]) -> (Vec<u8>, Vec<(usize, Segment)>) {
    let mut marks = Marks::new(0);
    let mut output = Vec::new();
    let mut found = Vec::new();
    for read in reads {
        marks.push(read);
        while let Some(piece) = marks.next_segment() {
            match piece {
                Segment::Output(bytes) => output.extend_from_slice(&bytes),
                mark @ (Segment::Redirected(_)
                | Segment::Report(_)
                | Segment::Leaving(_)
                | Segment::Begin
                | Segment::Typed
                | Segment::End(_)
                | Segment::Prompt(_)) => found.push((output.len(), mark)),
            }
        }
    }
    let held = marks.take_rest();
    assert!(held.len() < 128, "more is held back than a mark or the hook's line");
    output.extend_from_slice(&held);
    assert!(!found.is_empty() || output == reads.concat(), "output went missing");
    (output, found)
}

fn strip_queries(reads: &[&[u8]]) -> Vec<u8> {
    let mut filter = QueryFilter::default();
    // A final newline makes the filter release any bytes that it is holding back.
    reads.iter().chain([&&b"\n"[..]]).flat_map(|read| filter.strip(read)).collect()
}
