//! One call's search for its `--until` pattern.
//!
//! A pattern can take any time to compile or to match, so both happen on a thread of the search's
//! own. The session hands that thread one piece of output at a time, and goes on with its work if
//! the piece takes long. What a search falls behind on is read back from the spill file.

use std::ops::Range;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use tokio::sync::{Semaphore, oneshot};

use crate::capture::FilePipeline;
use crate::daemon::SessionError;
use crate::failure::Failure;
use crate::output::ReadAt;
use crate::output::notes::Finding;
use crate::session::frames;
use crate::session::pattern::{OVERLAP, Pattern, Unread};

const MAX_SEARCHES: usize = 512;

/// Counts threads, since a thread outlives its call until the end of the step that it is in.
static SEARCHES: Semaphore = Semaphore::const_new(MAX_SEARCHES);

/// As much as a main thread has, because compiling a pattern is recursive.
const STACK_BYTES: usize = 8 << 20;

const COMPILE_TIMEOUT: Duration = Duration::from_secs(5);

/// How long the session waits for one piece. That keeps a quick search level with a flood.
const PIECE_PATIENCE: Duration = Duration::from_millis(50);

/// How much of the spill file is read at a time.
const PIECE_BYTES: usize = 1 << 20;

/// `^`, `$` and `\b` look at one character beyond a piece.
const CHARACTER: usize = 4;

/// What a session has to search.
pub struct Output<'a> {
    pub unread: &'a Unread,
    pub pipeline: &'a mut FilePipeline,
    /// The screen of a full-screen program, if one is running.
    pub screen: Option<String>,
}

struct Piece {
    /// The position of `text` in all that the session has printed.
    start: u64,
    text: Vec<u8>,
    span: Range<usize>,
    screen: Option<String>,
}

enum Work {
    Piece(Piece),
    /// Output that has not been cleaned up yet, and where to say at which offset a frame in it
    /// matches.
    Frames(Vec<u8>, mpsc::Sender<Option<usize>>),
}

/// Looks for the pattern in text that is about to be drawn over, which clean-up would not keep.
pub struct FrameFinder {
    work: mpsc::Sender<Work>,
    /// The end of the last output, which may be the start of a frame.
    open_frame: Vec<u8>,
    began: Instant,
    waited: Duration,
    /// A frame can match here and not once it is cleaned up and masked. That must not go on for
    /// ever.
    finds_left: u8,
}

impl FrameFinder {
    /// Returns the offset in `bytes` at which a frame that matches is complete.
    pub fn find(&mut self, bytes: &[u8]) -> Option<usize> {
        const LONGEST_FRAME: usize = 1024;
        const FIRST_PATIENCE: Duration = Duration::from_millis(500);
        let carried = self.open_frame.len();
        let text = [&self.open_frame, bytes].concat();
        let end = &text[text.len().saturating_sub(LONGEST_FRAME)..];
        self.open_frame =
            end[memchr::memrchr2(b'\r', b'\n', end).map_or(0, |at| at + 1)..].to_vec();
        // A slow pattern may take only a part of the session's time.
        let patience = (FIRST_PATIENCE + self.began.elapsed() / 8)
            .saturating_sub(self.waited)
            .min(FIRST_PATIENCE);
        if self.finds_left == 0 || patience < PIECE_PATIENCE || !frames::may_redraw(bytes) {
            return None;
        }
        let (answer, answered) = mpsc::channel();
        let asked = Instant::now();
        self.work.send(Work::Frames(text, answer)).ok()?;
        let found = answered.recv_timeout(patience);
        self.waited += asked.elapsed();
        self.finds_left = found.map_or(0, |found| self.finds_left - u8::from(found.is_some()));
        Some(found.ok()??.saturating_sub(carried))
    }
}

pub struct Search {
    pieces: mpsc::Sender<Work>,
    pub frames: Arc<Mutex<FrameFinder>>,
    results: mpsc::Receiver<Option<u64>>,
    /// The thread stops once this is dropped.
    _is_wanted: Arc<()>,
    /// When the thread got the piece that it is working on.
    busy_since: Option<Instant>,
    /// How far the thread has been given the final text, and what it was last given of the text
    /// that may still change: the pending lines and the screen.
    given_to: u64,
    given_live: Option<(Vec<u8>, Option<String>)>,
    /// Where the first match ends. For a match on the screen, that is after all the text.
    pub found_at: Option<u64>,
    has_gap: bool,
}

impl Search {
    /// Compiles `pattern`. Safe to cancel.
    pub async fn start(pattern: &str) -> Result<Self, Failure> {
        let permit = SEARCHES
            .try_acquire()
            .map_err(|_| SessionError::TooManySearches { limit: MAX_SEARCHES })?;
        let (pieces, to_search) = mpsc::channel();
        let (found, results) = mpsc::channel();
        let (compiled, compilation) = oneshot::channel();
        let is_wanted = Arc::new(());
        let pattern = pattern.to_owned();
        let wanted = Arc::downgrade(&is_wanted);
        let work = move || {
            let _permit = permit;
            match Pattern::new(&pattern) {
                Ok(pattern) => {
                    let _ = compiled.send(Ok(()));
                    search_pieces(&pattern, &to_search, &found, &wanted);
                }
                Err(problem) => drop(compiled.send(Err(problem))),
            }
        };
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
        thread.spawn(work).map_err(|_| SessionError::NoThread)?;
        let outcome = match tokio::time::timeout(COMPILE_TIMEOUT, compilation).await {
            Ok(Ok(outcome)) => outcome,
            Ok(Err(_)) | Err(_) => {
                Err(crate::text::BadValue::TooSlowToCompile(COMPILE_TIMEOUT.as_secs()))
            }
        };
        outcome.map_err(|problem| SessionError::BadGoal { problem })?;
        let frames = FrameFinder {
            work: pieces.clone(),
            open_frame: Vec::new(),
            began: Instant::now(),
            waited: Duration::ZERO,
            finds_left: 4,
        };
        Ok(Self {
            frames: Arc::new(frames.into()),
            pieces,
            results,
            _is_wanted: is_wanted,
            busy_since: None,
            given_to: 0,
            given_live: None,
            found_at: None,
            has_gap: false,
        })
    }

    /// Searches on for as long as the session can spare between two reads of its terminal.
    pub fn keep_up(&mut self, output: &mut Output) -> Finding {
        self.search_until(self.busy_since.unwrap_or_else(Instant::now) + PIECE_PATIENCE, output)
    }

    pub fn search_until(&mut self, deadline: Instant, output: &mut Output) -> Finding {
        while self.found_at.is_none() {
            if self.busy_since.is_none() {
                let Some(piece) = self.next_piece(output) else {
                    return if self.has_gap { Finding::Incomplete } else { Finding::Absent };
                };
                let _ = self.pieces.send(Work::Piece(piece));
                self.busy_since = Some(Instant::now());
                if Instant::now() > deadline {
                    return Finding::Behind;
                }
            }
            match self.results.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
                Ok(found_at) => (self.found_at, self.busy_since) = (found_at, None),
                Err(RecvTimeoutError::Timeout) => return Finding::Behind,
                Err(RecvTimeoutError::Disconnected) => return Finding::Incomplete,
            }
        }
        Finding::Found
    }

    fn next_piece(&mut self, output: &mut Output) -> Option<Piece> {
        let unread = output.unread.range();
        let (held_from, held) = output.unread.newest();
        let resume_at = self.given_to.saturating_sub(OVERLAP as u64).max(unread.start);
        let mut from = resume_at.saturating_sub(CHARACTER as u64).max(unread.start);
        let mut lead = (resume_at - from) as usize;
        if from < held_from {
            let text = read_back(output.pipeline, from - unread.start);
            let end = text.len().saturating_sub(CHARACTER);
            if from + end as u64 > self.given_to.max(resume_at) {
                self.given_to = from + end as u64;
                return Some(Piece { start: from, text, span: lead..end, screen: None });
            }
            self.has_gap = true;
            from = held_from;
            lead = CHARACTER;
        }
        let live = (output.pipeline.pending(), output.screen.clone());
        if self.given_to == unread.end && self.given_live.as_ref() == Some(&live) {
            return None;
        }
        let text = [&held[(from - held_from) as usize..], &live.0].concat();
        let piece = Piece {
            start: from,
            span: lead.min(text.len())..text.len(),
            text,
            screen: live.1.clone(),
        };
        self.given_to = unread.end;
        self.given_live = Some(live);
        Some(piece)
    }
}

/// Reads one piece of the unread output from the spill file. It is short or empty where the file
/// ends.
fn read_back(pipeline: &mut FilePipeline, offset: u64) -> Vec<u8> {
    let mut text = vec![0; PIECE_BYTES];
    let len = pipeline.save().map_or(0, |_| pipeline.spill().read_at(offset, &mut text));
    text.truncate(len);
    text
}

fn search_pieces(
    pattern: &Pattern,
    pieces: &mpsc::Receiver<Work>,
    found: &mpsc::Sender<Option<u64>>,
    wanted: &Weak<()>,
) {
    let is_in =
        |text: &[u8], span: Range<usize>| pattern.is_in(text, span, || wanted.strong_count() == 0);
    for work in pieces {
        match work {
            Work::Piece(Piece { start, text, span, screen }) => {
                let is_on_screen =
                    screen.is_some_and(|screen| is_in(screen.as_bytes(), 0..screen.len()));
                let end = pattern.end_in(&text, span, || wanted.strong_count() == 0);
                let _ = found
                    .send(end.map(|end| start + end as u64).or(is_on_screen.then_some(u64::MAX)));
            }
            Work::Frames(bytes, answer) => {
                let _ =
                    answer.send(frames::end_of_first(&bytes, |frame| is_in(frame, 0..frame.len())));
            }
        }
    }
}

/// Runs `work`, which compiles a pattern, and waits for it.
pub fn on_full_stack<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T, Failure> {
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
    let done = std::thread::scope(|scope| thread.spawn_scoped(scope, work).ok()?.join().ok());
    done.ok_or_else(|| Failure::from(SessionError::NoThread))
}
