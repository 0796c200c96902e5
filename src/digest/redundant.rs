//! The first step: finding the passing tests, progress and library frames that tell a reader
//! nothing.

use std::collections::HashMap;

use super::blocks::Ties;
use super::genre::Genre;
use super::likeness::{Form, Tally, Word, words};
use super::log::{Kind, Log};
use super::standing::Standing;

/// Fewer steps of one sort than this have no usual ending.
const FEWEST_STEPS: u32 = 3;

/// Changes only lines that are [`Standing::Needed`].
pub fn mark(log: &Log, genre: Genre, standings: &mut [Standing]) {
    // A test log ends in its totals. What looks like a pass after those is another program's.
    let last_totals = log.indices().rfind(|index| log[*index].kind == Kind::Totals);
    let end = if genre == Genre::LogAndData { last_totals.unwrap_or(0) } else { usize::MAX };
    mark_routine(log, end, standings);
    mark_library_frames(log, standings);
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

/// How the passes, or the steps of one sort, end.
#[derive(Default)]
struct Endings {
    words: Tally,
    forms: Tally,
    last_line: usize,
}

/// A line's last word that is not a time, a size or a name, and the form of its very last word.
fn ending(line: &[u8]) -> (u32, Option<Word<'_>>) {
    let is_telling = |word: &Word| word.is_wording() || word.text.iter().all(u8::is_ascii_digit);
    let measure = line.iter().rposition(|byte| matches!(byte, b'(' | b'['));
    let measure = measure.filter(|start| {
        let is_number =
            line[start + 1..].trim_ascii_start().first().is_some_and(u8::is_ascii_digit);
        is_number && matches!(line.last(), Some(b')' | b']'))
    });
    let line = &line[..measure.unwrap_or(line.len())];
    (words(line).rfind(is_telling).map_or(0, Word::value), words(line).next_back())
}

/// Passes count only before `end_of_tests`.
fn mark_routine(log: &Log, end_of_tests: usize, standings: &mut [Standing]) {
    let sort_of = |index: usize| {
        let first_word = words(log.body(index)).find(|word| word.is_wording());
        (log[index].kind == Kind::Progress).then(|| first_word.map(Word::value))
    };
    let routine = || log.indices().filter(|index| log[*index].kind.is_routine());
    let mut by_sort = HashMap::<_, Endings>::new();
    for index in routine().filter(|it| matches!(log[*it].kind, Kind::Passed | Kind::Progress)) {
        let (word, last) = ending(log.body(index));
        let endings = by_sort.entry(sort_of(index)).or_default();
        endings.words.add(word);
        endings.forms.add(last.is_some_and(is_remark).into());
        endings.last_line = index;
    }
    for index in routine() {
        let endings = || &by_sort[&sort_of(index)];
        let kind = log[index].kind;
        let standing = if kind == Kind::Progress {
            endings().is_usual_step(log.body(index), index).then_some(Standing::Step)
        } else if index >= end_of_tests {
            None
        } else if kind == Kind::Passed {
            endings().is_usual_pass(log.body(index)).then_some(Standing::Pass)
        } else {
            Some(Standing::Pass)
        };
        if let Some(standing) = standing.filter(|_| standings[index] == Standing::Needed) {
            standings[index] = standing;
        }
    }
}

fn is_remark(word: Word) -> bool {
    word.is_wording() || (word.form == Form::Number && word.text.iter().all(u8::is_ascii_digit))
}

impl Endings {
    /// The last step stays, to say how the others ended.
    fn is_usual_step(&self, line: &[u8], index: usize) -> bool {
        let (word, last) = ending(line);
        let has_odd_word =
            self.words.is_settled(4) && self.words.count(word) * 2 < self.words.highest_count();
        let has_odd_remark =
            last.is_some_and(is_remark) && self.forms.count(1) * 4 < self.forms.total();
        self.words.total() >= FEWEST_STEPS
            && index != self.last_line
            && !has_odd_word
            && !has_odd_remark
    }

    /// Many passes end in their test's name, so only an ending that nearly all share counts.
    fn is_usual_pass(&self, line: &[u8]) -> bool {
        let usual = self.words.highest_count();
        usual * 10 < self.words.total() * 9 || self.words.count(ending(line).0) == usual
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
