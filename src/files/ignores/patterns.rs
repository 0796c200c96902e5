//! The patterns of one ignore file, compiled and matched within limits of memory and time.

use std::ops::Add;
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::files::error::UnusablePatterns;
use crate::files::glob;

/// The limits for all the files that apply to one path together.
const MOST_PATTERNS: usize = 100_000;
const MOST_BYTES: usize = 8 << 20;
/// A pattern with wildcards becomes a regular expression, which takes hundreds of times its size.
const MOST_WILDCARD_BYTES: usize = 128 << 10;

/// Patterns are compiled in groups, because compiling takes far more memory than its result.
const GROUP_BYTES: usize = 64 << 10;
/// A byte of a pattern with wildcards counts as this many towards a group.
const WILDCARD_WEIGHT: usize = 4;

/// Matching may take this long, and `TIME_FOR_EACH_PATH` more for every path. It usually takes a
/// microsecond.
const TIME_IN_HAND: Duration = Duration::from_secs(1);
const TIME_FOR_EACH_PATH: Duration = Duration::from_micros(500);

#[derive(Clone, Copy, Default)]
pub struct Cost {
    patterns: usize,
    bytes: usize,
    wildcard_bytes: usize,
}

impl Add for Cost {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            patterns: self.patterns + other.patterns,
            bytes: self.bytes + other.bytes,
            wildcard_bytes: self.wildcard_bytes + other.wildcard_bytes,
        }
    }
}

impl Cost {
    fn of(pattern: &str) -> Self {
        // A name, a path from the top and `*.extension` are looked up in tables.
        let bare = pattern.trim_start_matches('!').trim_end_matches('/');
        let is_plain = |text: &str| !text.contains(['*', '?', '[', '{']);
        let is_extension = |rest: &str| is_plain(rest) && !rest.contains(['.', '/']);
        let is_looked_up = is_plain(bare) || bare.strip_prefix("*.").is_some_and(is_extension);
        // Even the shortest expression has a fixed cost.
        let wildcard_bytes = if is_looked_up { 0 } else { pattern.len().max(16) };
        Self { patterns: 1, bytes: pattern.len(), wildcard_bytes }
    }

    fn check(self) -> Result<(), UnusablePatterns> {
        if self.patterns > MOST_PATTERNS {
            Err(UnusablePatterns::TooMany(MOST_PATTERNS))
        } else if self.bytes > MOST_BYTES {
            Err(UnusablePatterns::TooLarge(MOST_BYTES))
        } else if self.wildcard_bytes > MOST_WILDCARD_BYTES {
            Err(UnusablePatterns::TooManyWildcards(MOST_WILDCARD_BYTES))
        } else {
            Ok(())
        }
    }
}

pub struct Patterns {
    groups: Vec<Gitignore>,
    cost: Cost,
    /// In nanoseconds: how much longer matching has taken than its paths allow.
    overtime: AtomicU64,
    is_dropped: AtomicBool,
}

impl Patterns {
    /// Compiles `text`, or says why not. `in_force` is the cost of the files that apply already.
    pub fn compile(text: &[u8], in_force: Cost) -> Result<Self, UnusablePatterns> {
        if text
            .split(|byte| *byte == b'\n')
            .any(|line| line.len() > glob::LONGEST && line[0] != b'#')
        {
            return Err(UnusablePatterns::LongLine(glob::LONGEST));
        }
        let cost = lines(text).map(Cost::of).fold(Cost::default(), Cost::add);
        (in_force + cost).check()?;
        let mut groups = Vec::new();
        let mut lines = lines(text).peekable();
        while lines.peek().is_some() {
            let mut builder = GitignoreBuilder::new(".");
            let mut weight = 0;
            while weight < GROUP_BYTES
                && let Some(line) = lines.next()
            {
                // git skips a bad line too.
                let _ = builder.add_line(None, line);
                weight += line.len().max(Cost::of(line).wildcard_bytes * WILDCARD_WEIGHT);
            }
            groups.push(builder.build().map_err(|_| UnusablePatterns::TooComplex)?);
        }
        Ok(Self { groups, cost, overtime: AtomicU64::new(0), is_dropped: AtomicBool::new(false) })
    }

    pub fn cost(&self) -> Cost {
        if self.is_dropped.load(Ordering::Relaxed) { Cost::default() } else { self.cost }
    }

    /// Whether the last pattern that matches `path` ignores it. The error comes once, when matching
    /// has become too slow, and nothing matches after it.
    pub fn verdict(
        &self,
        path: &Path,
        is_directory: bool,
    ) -> Result<Option<bool>, UnusablePatterns> {
        if self.is_dropped.load(Ordering::Relaxed) {
            return Ok(None);
        }
        let started = (self.cost.wildcard_bytes > 0).then(Instant::now);
        let mut found = self.groups.iter().rev().map(|group| group.matched(path, is_directory));
        let verdict = found.find(|found| !found.is_none()).map(|found| found.is_ignore());
        // One pause of the whole process must not count as slow patterns.
        let spent =
            started.map_or(Duration::ZERO, |started| started.elapsed().min(TIME_IN_HAND / 2));
        let [spent, allowed, most] =
            [spent, TIME_FOR_EACH_PATH, TIME_IN_HAND].map(|it| it.as_nanos() as u64);
        // Threads share the count, so it is left alone while it stays 0.
        let add = |before: u64| {
            Some((before + spent).saturating_sub(allowed)).filter(|after| *after != before)
        };
        let before = self.overtime.fetch_update(Ordering::Relaxed, Ordering::Relaxed, add);
        if before.is_ok_and(|before| before + spent > most + allowed)
            && !self.is_dropped.swap(true, Ordering::Relaxed)
        {
            return Err(UnusablePatterns::TooSlow);
        }
        Ok(verdict)
    }
}

/// The lines that hold a pattern.
fn lines(text: &[u8]) -> impl Iterator<Item = &str> {
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    let lines =
        text.split(|byte| *byte == b'\n').map(|line| line.strip_suffix(b"\r").unwrap_or(line));
    lines
        .filter(|line| !matches!(line, [] | [b'#', ..]))
        .filter_map(|line| str::from_utf8(line).ok())
}
