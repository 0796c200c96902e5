//! `session log`: paging through a session's history, or searching it. This runs outside the
//! session's task.

use std::io::{self, BufRead, BufReader};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::history::Snapshot;
use super::history_page::HistoryPage;
use crate::capture::FilePipeline;
use crate::daemon::SessionError;
use crate::failure::Failure;
use crate::mask::{self, Masker, Secrets};
use crate::options::{LogRequest, Settings};
use crate::output::notes::HistoryNote;
use crate::output::{Context, Reply};
use crate::session::pattern::Pattern;
use crate::text::{count, count_newlines};

/// Less than a client waits for a reply.
const SEARCH_TIME: Duration = Duration::from_secs(10);

/// As for `grep`.
const DEFAULT_MATCHES: u64 = 100;

pub struct Log {
    pub history: Snapshot,
    /// The history may hold a secret that was printed before it was known to be one.
    pub secrets: Option<Arc<Secrets>>,
}

impl Log {
    pub fn reply(self, request: &LogRequest, settings: &Settings) -> Result<Reply, Failure> {
        let limits = &settings.limits;
        let Snapshot { lines_gone, total_lines, .. } = &self.history;
        let pattern = request.grep.as_deref().map(Pattern::new).transpose();
        let pattern = pattern.map_err(|problem| SessionError::BadPattern { problem })?;
        let wanted = match request.offset.unwrap_or(1) {
            back @ ..0 => total_lines.saturating_sub(back.unsigned_abs()) + 1,
            line => line.unsigned_abs().max(1),
        };
        if wanted > *total_lines.max(&1) {
            let offset = limits.hints.argument("offset", wanted);
            let lines = count(*total_lines, "line");
            return Err(SessionError::PastHistory { offset, lines }.into());
        }
        let mut context = Context::default();
        if wanted <= *lines_gone {
            context.add(HistoryNote::StartGone { lines: *lines_gone });
        }
        let mut page = HistoryPage {
            lines: Vec::new(),
            most_lines: request
                .limit
                .or(pattern.as_ref().map(|_| DEFAULT_MATCHES))
                .map(|most| most.max(1)),
            total_lines: *total_lines,
            is_search: pattern.is_some(),
            stopped_at: None,
            is_masked: self.secrets.is_some(),
        };
        self.fill(&mut page, wanted, pattern.as_ref(), settings)
            .map_err(Failure::cannot("read the history"))?;
        let reply = Reply::fit(&page, limits, &context);
        let Some((number, line)) = page.lines.first().filter(|_| reply.output().is_empty()) else {
            return Ok(reply);
        };
        // The line is cut like a command's output, so that a spill file holds the whole of it.
        context.add(HistoryNote::LongLine { line: *number, total: page.total_lines });
        if page.is_masked {
            context.masked.count = mask::markers(line).count() as u64;
        }
        Ok(FilePipeline::reply_to_text(&String::from_utf8_lossy(line), settings, context))
    }

    /// Collects lines from the number `first` on, until there is one more than a reply can show.
    fn fill(
        self,
        page: &mut HistoryPage,
        first: u64,
        pattern: Option<&Pattern>,
        settings: &Settings,
    ) -> io::Result<()> {
        /// A secret of several lines is known by its first, so masking starts this far ahead of the
        /// page.
        const LINES_AHEAD: u64 = 200;
        let room = settings.limits.room();
        let deadline = Instant::now() + SEARCH_TIME;
        let most_lines = page.most_lines.unwrap_or(u64::MAX).min(room.lines as u64);
        let mut reader = BufReader::new(self.history.text);
        let mut masker = self.secrets.map(Masker::new);
        let mut number = self.history.lines_gone;
        number += skip_about(&mut reader, first.saturating_sub(number + LINES_AHEAD))?;
        let mut line = Vec::new();
        let mut bytes = 0;
        while page.lines.len() < 2 || (page.lines.len() as u64 <= most_lines && bytes <= room.bytes)
        {
            line.clear();
            if reader.read_until(b'\n', &mut line)? == 0 {
                break;
            }
            number += 1;
            if let Some(masker) = &mut masker {
                let printed = std::mem::take(&mut line);
                masker.feed(&printed, &mut |masked| line.extend_from_slice(masked));
                masker.flush(&mut |masked| line.extend_from_slice(masked));
            }
            let text = line.strip_suffix(b"\n").unwrap_or(&line);
            let is_late = || Instant::now() > deadline;
            if number < first {
                continue;
            } else if pattern.is_none_or(|pattern| pattern.is_in(text, 0..text.len(), is_late)) {
                bytes += line.len();
                page.lines.push((number, line.clone()));
            } else if is_late() {
                page.stopped_at = Some(number);
                break;
            }
        }
        Ok(())
    }
}

/// Skips no more than `lines` lines, a buffer at a time. Returns how many it skipped.
fn skip_about(reader: &mut impl BufRead, lines: u64) -> io::Result<u64> {
    let mut skipped = 0;
    loop {
        let buffer = reader.fill_buf()?;
        let len = buffer.len();
        let newlines = count_newlines(buffer);
        if len == 0 || skipped + newlines >= lines {
            return Ok(skipped);
        }
        skipped += newlines;
        reader.consume(len);
    }
}
