//! Which lines are alike, judged by their shapes alone, so that it works for any tool.
//!
//! A line's *outline* is the forms of its words. Among lines of one outline, each word stands in a
//! *column*. A column that keeps to a few values is *settled*, and a line with a rare value in such
//! a column is unlike the rest: `404` among `200`, or `stale` among `done`.

use std::collections::{HashMap, HashSet};

use super::log::{Log, hash};

/// Fewer lines than this are no run.
pub const SHORTEST_RUN: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Word,
    Capitals,
    /// A number, perhaps with a unit.
    Number,
    /// A path, an identifier, a time or a quotation.
    Name,
    Punctuation,
}

#[derive(Clone, Copy)]
pub struct Word<'a> {
    pub text: &'a [u8],
    pub form: Form,
}

impl<'a> Word<'a> {
    fn of(word: &'a [u8]) -> Self {
        let mut text = word;
        while let [b'(' | b'[' | b':', rest @ ..]
        | [rest @ .., b':' | b'.' | b')' | b']' | b'}' | b'!'] = text
        {
            text = rest;
        }
        let is_letter =
            |byte: &u8| byte.is_ascii_alphabetic() || *byte >= 0xc3 || *byte & 0xc0 == 0x80;
        let figures = text.iter().take_while(|byte| matches!(byte, b'0'..=b'9' | b'.')).count();
        let form = match &text[figures..] {
            _ if !text.iter().any(|byte| byte.is_ascii_digit() || is_letter(byte)) => {
                // The length of a ruler says nothing.
                return Self { text: &word[..1], form: Form::Punctuation };
            }
            unit if figures > 0 && unit.len() <= 3 && !unit.iter().any(u8::is_ascii_digit) => {
                Form::Number
            }
            _ if text.iter().all(u8::is_ascii_uppercase) => Form::Capitals,
            _ if text.iter().all(is_letter) => Form::Word,
            _ => Form::Name,
        };
        Self { text, form }
    }

    pub fn is_wording(self) -> bool {
        matches!(self.form, Form::Word | Form::Capitals)
    }

    pub fn value(self) -> u32 {
        hash(0, self.text)
    }

    /// How many digits a number has before its point.
    pub fn magnitude(self) -> usize {
        let digits = self.text.iter().take_while(|byte| byte.is_ascii_digit());
        if self.form == Form::Number { digits.take(MAGNITUDES - 1).count() } else { 0 }
    }
}

pub fn words(line: &[u8]) -> impl DoubleEndedIterator<Item = Word<'_>> {
    let pieces = line.split(|byte| *byte <= b' ' || matches!(byte, b',' | b'=' | b'"' | b';'));
    pieces.filter(|piece| !piece.is_empty()).map(Word::of)
}

/// A hash of the words' forms. Punctuation counts as itself, and so do plain words if `is_worded`.
pub fn outline<'a>(words: impl Iterator<Item = Word<'a>>, is_worded: bool) -> u32 {
    words.fold(is_worded.into(), |outline, word| {
        if word.form == Form::Punctuation || (is_worded && word.is_wording()) {
            hash(outline, word.text)
        } else {
            hash(outline, &[word.form as u8])
        }
    })
}

/// Counts the commonest few values of a series, in constant memory.
#[derive(Clone, Default)]
pub struct Tally {
    /// Values and their counts.
    slots: [(u32, u32); 8],
    total: u32,
}

impl Tally {
    pub fn add(&mut self, value: u32) {
        self.total += 1;
        if let Some(slot) = self.slots.iter_mut().find(|slot| slot.0 == value) {
            slot.1 += 1;
        } else if let Some(rarest) = self.slots.iter_mut().min_by_key(|slot| slot.1) {
            *rarest = (value, 1);
        }
    }

    /// It may be too low for a rare value.
    pub fn count(&self, value: u32) -> u32 {
        self.slots.iter().find(|slot| slot.0 == value).map_or(0, |slot| slot.1)
    }

    pub fn highest_count(&self) -> u32 {
        self.slots.iter().map(|slot| slot.1).max().unwrap_or(0)
    }

    pub fn total(&self) -> u32 {
        self.total
    }

    /// Whether at most one value in `one_in` is none of the few that recur.
    pub fn is_settled(&self, one_in: u32) -> bool {
        let recurring: u32 = self.slots.iter().map(|slot| slot.1).filter(|count| *count > 1).sum();
        self.total - recurring <= (self.total / one_in).max(2).min(self.total / 4)
    }
}

const MAGNITUDES: usize = 10;

#[derive(Clone, Default)]
struct Column {
    values: Tally,
    magnitudes: [u32; MAGNITUDES],
    is_wording: bool,
}

impl Column {
    /// Numbers and names often vary by chance, so they must keep closer to their usual values.
    fn is_settled(&self) -> bool {
        self.values.is_settled(if self.is_wording { 10 } else { 40 })
    }

    /// What sets `word` apart from the others of this column, if anything does.
    fn oddity(&self, word: Word) -> Option<u32> {
        if self.is_settled() {
            let is_rare = self.values.count(word.value()) * 4 < self.values.highest_count();
            return is_rare.then_some(word.value());
        }
        let magnitude = word.magnitude();
        let about_as_large: u32 = self.magnitudes[magnitude.saturating_sub(1)..].iter().sum();
        (about_as_large * 20 < self.values.total()).then_some(magnitude as u32)
    }
}

/// What is known of the lines that share an outline.
#[derive(Default)]
struct Columns(Vec<Column>);

impl Columns {
    fn learn<'a>(&mut self, words: impl Iterator<Item = Word<'a>>) {
        for (place, word) in words.enumerate() {
            if place == self.0.len() {
                self.0.push(Column { is_wording: word.is_wording(), ..Column::default() });
            }
            self.0[place].values.add(word.value());
            self.0[place].magnitudes[word.magnitude()] += 1;
        }
    }

    /// Whether so many words vary that these are different sentences, which share an outline by
    /// chance.
    fn are_sentences(&self) -> bool {
        let varying = self.0.iter().filter(|column| column.is_wording && !column.is_settled());
        varying.count() > (self.0.len() / 5).max(1).min(self.0.len() / 2)
    }

    /// The first thing that sets a line apart from the others.
    fn oddity<'a>(&self, words: impl Iterator<Item = Word<'a>>) -> Option<u32> {
        let mut pairs = self.0.iter().zip(words).enumerate();
        pairs.find_map(|(place, (column, word))| Some(hash(column.oddity(word)?, &[place as u8])))
    }
}

/// How a line stands among the others.
#[derive(Clone, Copy, Default)]
pub struct Likeness {
    /// Equal for like lines.
    pub class: u32,
    /// It is the first with one of the few words that its class has in some column.
    pub has_new_word: bool,
    /// How many lines look much like it, even if they are not alike.
    pub crowd: u32,
}

/// The likeness of each line of `log`. Only those at `indices` are compared.
pub fn compare(log: &Log, indices: &[usize]) -> Vec<Likeness> {
    let mut found = vec![Likeness::default(); log.facts.len()];
    let outline_of = |index: usize| outline(words(log.text(index)), false);
    let lines = indices.iter().map(|index| (outline_of(*index), *index)).collect();
    compare_by_outline(log, lines, false, &mut found);
    found
}

fn compare_by_outline(
    log: &Log,
    mut lines: Vec<(u32, usize)>,
    is_worded: bool,
    found: &mut [Likeness],
) {
    lines.sort_unstable();
    for group in lines.chunk_by(|one, other| one.0 == other.0) {
        let mut columns = Columns::default();
        for (_, index) in group.iter().filter(|_| group.len() >= SHORTEST_RUN) {
            columns.learn(words(log.text(*index)));
        }
        if !is_worded && columns.are_sentences() {
            let reworded =
                |(_, index): &(u32, usize)| (outline(words(log.text(*index)), true), *index);
            compare_by_outline(log, group.iter().map(reworded).collect(), true, found);
            group.iter().for_each(|(_, index)| found[*index].crowd = group.len() as u32);
        } else {
            compare_group(log, group, &columns, found);
        }
    }
}

/// A line with an oddity starts a class of its own. The lines of that class are compared again,
/// since one of them may differ from the rest in a further way.
fn compare_group(log: &Log, group: &[(u32, usize)], columns: &Columns, found: &mut [Likeness]) {
    let mut seen = HashSet::new();
    let mut odd = Vec::new();
    for &(class, index) in group {
        let line = log.text(index);
        if let Some(oddity) = columns.oddity(words(line)) {
            odd.push((hash(class, &oddity.to_le_bytes()), index));
            continue;
        }
        found[index] = Likeness { class, has_new_word: false, crowd: group.len() as u32 };
        for (place, (column, word)) in columns.0.iter().zip(words(line)).enumerate() {
            if column.is_wording && column.is_settled() {
                found[index].has_new_word |= seen.insert((place, word.value()));
            }
        }
    }
    compare_by_outline(log, odd, true, found);
}

/// Finds the lines that are unlike all before them, in bounded memory.
#[derive(Default)]
pub struct Novelty {
    by_outline: HashMap<u32, Columns>,
    oddities: HashSet<u32>,
    columns: usize,
}

impl Novelty {
    /// Whether it has seen so many kinds of line that it can learn no more.
    pub fn is_full(&self) -> bool {
        const MOST: usize = 10_000;
        self.columns + self.oddities.len() > MOST
    }

    /// Learns `line`, and returns whether it is new.
    pub fn add(&mut self, line: &[u8]) -> bool {
        let words: Vec<_> = words(line).collect();
        let mut is_new = false;
        for is_worded in [false, true] {
            let outline = outline(words.iter().copied(), is_worded);
            let columns = self.by_outline.entry(outline).or_default();
            is_new = columns.0.len() < words.len();
            self.columns += words.len().saturating_sub(columns.0.len());
            columns.learn(words.iter().copied());
            if is_worded || !columns.are_sentences() {
                for (column, word) in columns.0.iter().zip(&words) {
                    let oddity = column.oddity(*word).map(|it| hash(outline, &it.to_le_bytes()));
                    is_new |= oddity.is_some_and(|oddity| self.oddities.insert(oddity));
                }
                break;
            }
        }
        is_new
    }
}
