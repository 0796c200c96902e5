//! One spelling of a secret value, and which parts of it give the secret away.

use std::ops::Range;

use crate::mask::Relation;
use crate::mask::scan::run_len;
use crate::mask::words::{self, SHORTEST_ALONE, SHORTEST_RANDOM};

/// A longer spelling is looked for in pieces, so that each fits in what a masker holds of a line.
const LONGEST: usize = 2048;

/// This much of a random part gives a secret away.
const TELLING: usize = 8;

#[derive(Debug)]
pub struct Needle {
    pub text: Vec<u8>,
    /// The index of its secret.
    pub secret: usize,
    /// For base64: whether the letter before it belongs to the secret too.
    pub base64: Option<bool>,
    /// Whether it is a later line of the secret.
    pub is_continuation: bool,
    /// How all of it is related to the secret's value.
    pub relation: Relation,
    random_parts: Vec<Range<usize>>,
}

impl Needle {
    /// The needles for one spelling. Each line of it has its own, since lines are masked as they
    /// arrive.
    pub fn for_spelling(
        spelling: &[u8],
        secret: usize,
        relation: Relation,
        base64: Option<bool>,
    ) -> Vec<Self> {
        let lines = spelling.split(|byte| matches!(byte, b'\n' | b'\r')).map(<[u8]>::trim_ascii);
        let lines: Vec<_> = lines.filter(|line| !line.is_empty()).collect();
        // Every key file and every JSON document has the same frame.
        let has_frame =
            lines.len() > 1 && (spelling.starts_with(b"-----") || spelling.starts_with(b"{"));
        let mut texts: Vec<Vec<u8>> = Vec::new();
        let shortest = if lines.len() == 1 { SHORTEST_RANDOM } else { SHORTEST_ALONE };
        for line in lines {
            let is_short = line.len() < shortest;
            match texts.last_mut() {
                // A short line is found as the wrapped end of the one before it.
                Some(last)
                    if is_short && !random_parts(last).is_empty() && !line.starts_with(b"}") =>
                {
                    last.extend_from_slice(line);
                }
                _ if is_short || (has_frame && random_parts(line).is_empty()) => {}
                _ => texts.push(line.to_vec()),
            }
        }
        let mut needles = Vec::new();
        for (index, text) in texts.iter().enumerate() {
            // The pieces overlap, so that they get one marker.
            for start in
                (0..=text.len().saturating_sub(SHORTEST_ALONE)).step_by(LONGEST - SHORTEST_ALONE)
            {
                let text = text[start..text.len().min(start + LONGEST)].to_vec();
                let random_parts = random_parts(&text);
                let relation =
                    if text == spelling { relation } else { relation.max(Relation::Part) };
                needles.push(Self {
                    text,
                    secret,
                    relation,
                    base64,
                    is_continuation: index > 0,
                    random_parts,
                });
            }
        }
        needles
    }

    /// Whether that part of the needle is worth masking without the rest.
    pub fn gives_away(&self, part: &Range<usize>) -> bool {
        let is_telling = |random: &Range<usize>| {
            let common = self.text.get(random.start.max(part.start)..random.end.min(part.end));
            common.is_some_and(|common| common.len() >= TELLING && words::may_be_random(common))
        };
        part.len() == self.text.len()
            || (part.len() >= SHORTEST_ALONE && self.random_parts.iter().any(is_telling))
    }

    pub fn is_random_at(&self, offset: usize) -> bool {
        self.random_parts
            .iter()
            .any(|random| offset + TELLING > random.start && offset < random.end)
    }

    /// The length of the start of the needle that `text` ends in, if that is too much to show.
    pub fn start_at_end_of(&self, text: &[u8]) -> Option<usize> {
        // What comes before the last space is a frame, as in a key file or a JSON document.
        let public_len = |random: &Range<usize>| {
            let start =
                memchr::memrchr(b' ', &self.text[..random.start]).map_or(0, |space| space + 1);
            start + words::public_prefix_len(&self.text[start..])
        };
        let shortest =
            self.random_parts.first().map_or(SHORTEST_ALONE, |it| TELLING.max(public_len(it) + 2));
        let last = *text.last()?;
        (shortest..self.text.len().min(text.len() + 1))
            .rev()
            .find(|len| self.text[len - 1] == last && text.ends_with(&self.text[..*len]))
    }
}

fn random_parts(text: &[u8]) -> Vec<Range<usize>> {
    let is_gap = |byte: u8| matches!(byte, b' ' | b'\t' | b'"' | b'\\');
    let mut parts = Vec::new();
    let mut start = 0;
    while start < text.len() {
        let end = start + run_len(&text[start..], |byte| !is_gap(byte));
        let part = start + words::public_prefix_len(&text[start..end])..end;
        if part.len() >= TELLING && words::is_random(&text[part.clone()]) {
            parts.push(part);
        }
        start = end + 1;
    }
    parts
}
