//! Finding the secrets whose values are known, because a variable holds them.
//!
//! A long enough part of a random value is masked too. That covers a value that was cut, wrapped or
//! overwritten.

mod beside;
mod index;
mod needle;
mod spellings;

use std::ops::Range;
use std::sync::OnceLock;

use self::beside::Beside;
use self::index::{Entry, Index};
use self::needle::Needle;
use super::hit::{End, Hit, Label};
use super::scan::{at_most, run_len};
use super::words::{SHORTEST_ALONE, SHORTEST_RANDOM};
use super::{Relation, Secret};

/// A longer value is looked for only as it is, which bounds the index.
const LONGEST_RESPELLED: usize = 16 * 1024;

#[derive(Debug, Default)]
pub struct Known {
    values: Vec<Secret>,
    /// Made for the first text that is long enough to hold a value.
    needles: OnceLock<(Vec<Needle>, Index)>,
    ordinary: Vec<(usize, Beside)>,
}

/// A line ended in the middle of a needle, at this offset.
#[derive(Clone, Copy, Debug)]
pub struct Wrapped {
    needle: usize,
    offset: usize,
}

struct Search<'a, 's> {
    values: &'a [Secret],
    needles: &'a [Needle],
    text: &'s [u8],
    end: End,
    wrapped: &'s mut Option<Wrapped>,
    hits: &'s mut Vec<Hit<'a>>,
}

impl Known {
    pub fn new(mut values: Vec<Secret>) -> Self {
        // Where several have the same value, the first one names it.
        values.sort_by_key(|secret| secret.relation);
        let beside = |(index, secret): (_, &Secret)| {
            Some((index, Beside::new(&secret.value, secret.only.as_ref()?)))
        };
        Self {
            ordinary: values.iter().enumerate().filter_map(beside).collect(),
            needles: OnceLock::new(),
            values,
        }
    }

    pub fn values(&self) -> &[Secret] {
        &self.values
    }

    pub fn find<'a>(
        &'a self,
        text: &[u8],
        end: End,
        wrapped: &mut Option<Wrapped>,
        hits: &mut Vec<Hit<'a>>,
    ) {
        for (secret, beside) in &self.ordinary {
            let Secret { name, value, relation, .. } = &self.values[*secret];
            for range in beside.find(text, end) {
                let spelled = if text[range.clone()] == *value {
                    Relation::Whole
                } else if value.starts_with(&text[range.clone()]) {
                    Relation::Part
                } else {
                    Relation::Encoded
                };
                hits.push(Hit::new(range, Label::Variable(name, spelled.max(*relation))));
            }
        }
        if text.len() < SHORTEST_RANDOM && end == End::Line && wrapped.is_none() {
            return;
        }
        let (needles, index) = self.needles.get_or_init(|| {
            let needles = self.make_needles();
            let index = Index::new(&needles);
            (needles, index)
        });
        Search { values: &self.values, needles, text, end, wrapped, hits }.run(index);
    }

    fn make_needles(&self) -> Vec<Needle> {
        let mut needles = Vec::new();
        for (index, Secret { value, .. }) in
            self.values.iter().enumerate().filter(|(_, it)| it.only.is_none())
        {
            needles.extend(Needle::for_spelling(value, index, Relation::Whole, None));
            if value.len() > LONGEST_RESPELLED {
                continue;
            }
            for spelling in spellings::escaped(value).iter().skip(1) {
                needles.extend(Needle::for_spelling(spelling, index, Relation::Encoded, None));
            }
            for (spelling, has_lead) in spellings::in_base64(value) {
                needles.extend(Needle::for_spelling(
                    &spelling,
                    index,
                    Relation::Encoded,
                    Some(has_lead),
                ));
            }
        }
        needles
    }
}

impl Search<'_, '_> {
    fn run(&mut self, index: &Index) {
        let mut at = self.wrapped.take().map_or(0, |wrapped| self.follow_wrap(wrapped, 0));
        // The last comparison that failed. Later places in the same stretch of text would repeat
        // it.
        let mut refused = (usize::MAX, 0, 0);
        while let Some((place, candidates)) = index.next_candidates(self.text, at) {
            at = place + 1;
            let mut best: Option<(usize, Range<usize>, usize)> = None;
            for &Entry { needle, offset, .. } in candidates {
                let alignment = place.wrapping_sub(offset);
                if (needle, alignment) == (refused.0, refused.1) && place < refused.2 {
                    continue;
                }
                let (part, start) = self.common_part(needle, offset, place);
                if !self.is_secret(needle, &part, start) {
                    refused = (needle, alignment, start + part.len());
                } else if best.as_ref().is_none_or(|(_, longest, _)| part.len() > longest.len()) {
                    best = Some((needle, part, start));
                }
            }
            if let Some((needle, part, start)) = best {
                let is_continuation = self.needles[needle].is_continuation;
                let mut end = self.add(needle, part.clone(), start, is_continuation);
                if part.end < self.needles[needle].text.len() {
                    end = self.follow_wrap(Wrapped { needle, offset: part.end }, end);
                }
                // Another needle may overlap the end of this one.
                at = at.max(end.saturating_sub(SHORTEST_ALONE / 2));
            }
        }
        if self.end != End::Line {
            for (index, needle) in self.needles.iter().enumerate() {
                if let Some(len) = needle.start_at_end_of(self.text) {
                    self.add(index, 0..len, self.text.len() - len, needle.is_continuation);
                }
            }
        }
    }

    /// The part of a needle round `offset` that the text has round `place`, and where it starts in
    /// the text.
    fn common_part(&self, needle: usize, offset: usize, place: usize) -> (Range<usize>, usize) {
        let (before, after) = self.needles[needle].text.split_at(offset);
        let back = before
            .iter()
            .rev()
            .zip(self.text[..place].iter().rev())
            .take_while(|(a, b)| a == b)
            .count();
        (offset - back..offset + common_len(after, &self.text[place..]), place - back)
    }

    fn is_secret(&self, needle: usize, part: &Range<usize>, start: usize) -> bool {
        let needle = &self.needles[needle];
        // Two tokens of one account often start alike.
        let is_another_token = part.end < needle.text.len()
            && self.text.get(start + part.len()).is_some_and(u8::is_ascii_alphanumeric);
        needle.gives_away(part) && !is_another_token
    }

    /// Records that `part` of a needle is at `start`, and returns where the hit ends.
    fn add(
        &mut self,
        needle: usize,
        part: Range<usize>,
        start: usize,
        is_continuation: bool,
    ) -> usize {
        let needle = &self.needles[needle];
        let mut range = start..start + part.len();
        if let Some(has_lead) = needle.base64 {
            let is_letter = |byte: u8| byte.is_ascii_alphanumeric() || b"+/-_=".contains(&byte);
            range.start -= usize::from(
                has_lead && part.start == 0 && start > 0 && is_letter(self.text[start - 1]),
            );
            // The last bits share their letter with what follows, which is often just a newline and
            // padding.
            match run_len(at_most(&self.text[range.end..], 7), is_letter) {
                _ if part.end < needle.text.len() => {}
                rest @ ..7 => range.end += rest,
                _ => range.end += 1,
            }
        }
        let secret = &self.values[needle.secret];
        let extent = if part.len() == needle.text.len() { Relation::Whole } else { Relation::Part };
        let label = Label::Variable(&secret.name, secret.relation.max(needle.relation).max(extent));
        self.hits.push(Hit { range: range.clone(), label, is_continuation });
        range.end
    }

    /// Masks the rest of a needle on the lines after `at`, if it is there. Returns where the last
    /// hit ends.
    fn follow_wrap(&mut self, Wrapped { needle, mut offset }: Wrapped, mut at: usize) -> usize {
        let text = self.text;
        let whole = &self.needles[needle].text;
        while offset < whole.len() {
            let gap = run_len(at_most(&text[at..], 80), |byte| byte.is_ascii_whitespace());
            if at > 0 && !text[at..at + gap].iter().any(|byte| matches!(byte, b'\n' | b'\r')) {
                break;
            }
            let start = at + gap;
            if start == text.len() {
                *self.wrapped = Some(Wrapped { needle, offset });
                break;
            }
            let len = common_len(&whole[offset..], &text[start..]);
            let is_line_end = matches!(text.get(start + len), None | Some(b'\n' | b'\r'));
            if len == 0 || (offset + len < whole.len() && !is_line_end) {
                break;
            }
            at = self.add(needle, offset..offset + len, start, true);
            offset += len;
        }
        at
    }
}

fn common_len(one: &[u8], other: &[u8]) -> usize {
    one.iter().zip(other).take_while(|(a, b)| a == b).count()
}
