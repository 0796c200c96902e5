//! The first step: finding the passing tests, progress and library frames that tell a reader
//! nothing.

use std::collections::HashMap;
use std::ops::Range;

use super::genre::Genre;
use super::likeness::{Form, Tally, Word, outline, words};
use super::log::{Kind, Log};
use super::standing::Standing;
use super::ties::Ties;

/// Fewer steps of one sort than this have no usual ending.
const FEWEST_STEPS: u32 = 3;

/// Changes only lines that are [`Standing::Needed`].
pub fn mark(log: &Log, genre: Genre, standings: &mut [Standing]) {
    let own_lines = if genre == Genre::LogAndData { lines_of_build(log) } else { log.indices() };
    mark_routine(log, own_lines, standings);
    mark_library_frames(log, standings);
}

/// The lines that can be a build's, if another program printed before or after it. A test log ends
/// in its totals, and has no more passes than they count.
fn lines_of_build(log: &Log) -> Range<usize> {
    let of_kind = |kind: Kind| log.indices().filter(move |index| log[*index].kind == kind);
    let Some(end) = of_kind(Kind::Totals).next_back() else {
        return 0..of_kind(Kind::Passed).next().unwrap_or(log.facts.len());
    };
    let numbers = |index: usize| {
        words(log.body(index))
            .filter_map(|word| str::from_utf8(word.text).ok()?.parse::<u32>().ok())
    };
    let counted: usize =
        of_kind(Kind::Totals).filter_map(|it| numbers(it).max()).map(|it| it as usize).sum();
    let mut passes = of_kind(Kind::Passed).rev().filter(|index| *index < end);
    let surplus = passes.nth(counted).filter(|_| counted > 0);
    surplus.map_or(0, |last| last + 1)..end
}

/// Takes back each redundant line that a remaining one needs. What only decorates a redundant line
/// goes with it.
pub fn follow_ties(log: &Log, ties: &Ties, standings: &mut [Standing]) {
    for index in log.indices().filter(|index| log[*index].kind == Kind::Decoration) {
        let decorated = ties.heading(index).map(|decorated| standings[decorated]);
        if let Some(standing) = decorated.filter(|it| it.is_redundant())
            && standings[index] == Standing::Needed
        {
            standings[index] = standing;
        }
    }
    for index in log.indices().rev() {
        let heading = ties.heading(index).filter(|_| standings[index].remains());
        // A rule of the user's has the last word.
        if let Some(heading) = heading
            && matches!(standings[heading], Standing::Pass | Standing::Step | Standing::Repeat)
        {
            standings[heading] = Standing::Needed;
        }
    }
}

/// How a pass or a step looks, apart from its names and numbers.
struct Look {
    /// Its last word that is not a time, a size or a name.
    ending: u32,
    /// Whether its very last word is a plain one, or a whole number.
    has_remark: bool,
    /// The forms of its words, and whether a time at its end is a long one.
    outline: u32,
}

impl Look {
    fn of(line: &[u8]) -> Self {
        let is_remark = |word: &Word| word.is_wording() || word.text.iter().all(u8::is_ascii_digit);
        let (line, measure) = split_measure(line);
        let is_slow = !measure.ends_with(b"%]")
            && words(measure).any(|word| word.form == Form::Number && word.magnitude() >= 3);
        Self {
            ending: words(line).rfind(is_remark).map_or(0, Word::value),
            has_remark: words(line).next_back().as_ref().is_some_and(is_remark),
            outline: outline(words(line), false) ^ u32::from(is_slow),
        }
    }
}

/// Splits off a time, a size or a percentage that stands in brackets at the end.
fn split_measure(line: &[u8]) -> (&[u8], &[u8]) {
    let start = line.iter().rposition(|byte| matches!(byte, b'(' | b'[')).filter(|start| {
        let is_number =
            line[start + 1..].trim_ascii_start().first().is_some_and(u8::is_ascii_digit);
        is_number && matches!(line.last(), Some(b')' | b']'))
    });
    line.split_at(start.unwrap_or(line.len()))
}

/// How the passes, or the steps of one sort, usually look.
#[derive(Default)]
struct Usual {
    endings: Tally,
    outlines: Tally,
    remarks: u32,
    last_line: usize,
}

impl Usual {
    fn add(&mut self, look: &Look, index: usize) {
        self.endings.add(look.ending);
        self.outlines.add(look.outline);
        self.remarks += u32::from(look.has_remark);
        self.last_line = index;
    }

    /// The last step stays, to say how the others ended.
    fn covers_step(&self, look: &Look, index: usize) -> bool {
        let is_rare = |tally: &Tally, value: u32, times: u32| {
            tally.is_settled(4) && tally.count(value) * times < tally.highest_count()
        };
        self.endings.total() >= FEWEST_STEPS
            && index != self.last_line
            && !is_rare(&self.endings, look.ending, 2)
            && !is_rare(&self.outlines, look.outline, 20)
            && !(look.has_remark && self.remarks * 4 < self.endings.total())
    }

    /// The names of tests are of any shape, so only what nearly all passes share counts.
    fn covers_pass(&self, look: &Look) -> bool {
        let is_shared = |tally: &Tally| tally.highest_count() * 10 >= tally.total() * 9;
        let has_odd_ending = self.endings.count(look.ending) < self.endings.highest_count();
        let has_odd_outline = self.outlines.count(look.outline) <= 2 && self.outlines.total() > 20;
        !(is_shared(&self.endings) && has_odd_ending
            || is_shared(&self.outlines) && has_odd_outline)
    }
}

fn mark_routine(log: &Log, lines: Range<usize>, standings: &mut [Standing]) {
    // Steps are sorted by their first word, and passes are all of one sort.
    let sort_of = |index: usize| {
        let first_word = words(log.body(index)).find(|word| word.is_wording());
        (log[index].kind == Kind::Progress).then(|| first_word.map(Word::value))
    };
    let mut by_sort = HashMap::<_, Usual>::new();
    let mut looks = Vec::new();
    for index in lines.filter(|index| log[*index].kind.is_routine()) {
        if standings[index] != Standing::Needed {
            continue;
        } else if matches!(log[index].kind, Kind::Passed | Kind::Progress) {
            let look = Look::of(log.body(index));
            by_sort.entry(sort_of(index)).or_default().add(&look, index);
            looks.push((index, look));
        } else {
            standings[index] = Standing::Pass;
        }
    }
    for (index, look) in looks {
        let usual = &by_sort[&sort_of(index)];
        if log[index].kind == Kind::Passed && usual.covers_pass(&look) {
            standings[index] = Standing::Pass;
        } else if log[index].kind == Kind::Progress && usual.covers_step(&look, index) {
            standings[index] = Standing::Step;
        }
    }
}

fn mark_library_frames(log: &Log, standings: &mut [Standing]) {
    for index in log.indices().filter(|index| log[*index].kind == Kind::LibraryFrame) {
        let line = log.body(index).trim_ascii_start();
        // Python prints the innermost frame last, and each frame's code under it.
        let is_python = line.starts_with(b"File ") || memchr::memmem::find(line, b".py:").is_some();
        let is_code = |below: &usize| {
            is_python
                && log[*below].indent > log[index].indent
                && matches!(log[*below].kind, Kind::Plain | Kind::Trouble)
        };
        let code = log.after(index).next().filter(is_code).unwrap_or(index);
        let carets = log.after(code).next().filter(|below| log[*below].kind == Kind::Decoration);
        let end = carets.unwrap_or(code);
        let inner = if is_python { log.after(end).next() } else { log.before(index).next() };
        if inner.is_some_and(|inner| log[inner].kind.is_frame()) {
            for standing in standings[index..=end].iter_mut().filter(|it| **it == Standing::Needed)
            {
                *standing = Standing::LibraryFrame;
            }
        }
    }
}
