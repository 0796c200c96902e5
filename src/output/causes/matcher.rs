//! Finds the form that a line has, without running a regex on ordinary lines.
//!
//! Compiling every pattern would take longer than scanning most logs, so a pattern is compiled only
//! when one of its form's clues first turns up.

use std::sync::{LazyLock, OnceLock};

use regex::bytes::{Regex, RegexBuilder};

use super::forms::{FORMS, Form, QUOTED_SOURCE, WRAPPER};

/// Clues are looked up by this many of their bytes, so none may be shorter.
pub(super) const KEY_BYTES: usize = 4;
const SLOT_BITS: u32 = 14;

/// One bit for each entry of [`FORMS`].
type FormSet = u128;
const _: () = assert!(FORMS.len() <= FormSet::BITS as usize);

pub(super) static MATCHER: LazyLock<Matcher> = LazyLock::new(Matcher::new);

pub(super) struct Matcher {
    /// For each hash of a key, an index into `buckets`; 0 where no clue has that hash.
    slots: Box<[u8; 1 << SLOT_BITS]>,
    buckets: Vec<Vec<Clue>>,
    patterns: Vec<Pattern>,
    previous_patterns: Vec<Option<Pattern>>,
    wrapper: Pattern,
    quoted_source: Pattern,
}

struct Clue {
    text: &'static [u8],
    form: usize,
}

impl Matcher {
    fn new() -> Self {
        let mut slots = Box::new([0; 1 << SLOT_BITS]);
        let mut buckets = vec![Vec::new()];
        for (form, Form { clues, .. }) in FORMS.iter().enumerate() {
            for text in clues.iter().map(|clue| clue.as_bytes()) {
                let Some(key) = text.first_chunk() else {
                    continue;
                };
                let slot = &mut slots[slot_of(key)];
                if *slot == 0 {
                    // Keys beyond the 255th share the last bucket.
                    *slot = u8::try_from(buckets.len()).unwrap_or(u8::MAX);
                    buckets.resize_with(usize::from(*slot) + 1, Vec::new);
                }
                buckets[usize::from(*slot)].push(Clue { text, form });
            }
        }
        Self {
            slots,
            buckets,
            patterns: FORMS.iter().map(|form| Pattern::new(form.pattern)).collect(),
            previous_patterns: FORMS.iter().map(|form| form.previous.map(Pattern::new)).collect(),
            wrapper: Pattern::new(WRAPPER),
            quoted_source: Pattern::new(QUOTED_SOURCE),
        }
    }

    /// The first form that `line` has. `previous` is the last line before it that was not blank.
    pub(super) fn form_of(&self, line: &[u8], previous: &[u8]) -> Option<&'static Form> {
        let mut candidates = self.candidates(line);
        if candidates == 0 {
            return None;
        }
        let line = self.unwrapped(line);
        while candidates != 0 {
            let form = candidates.trailing_zeros() as usize;
            candidates &= candidates - 1;
            let follows = |pattern: &Pattern| pattern.is_match(self.unwrapped(previous));
            if self.patterns[form].is_match(line) && self.previous_patterns[form].as_ref().is_none_or(follows)
            {
                return (!self.quoted_source.is_match(line)).then_some(&FORMS[form]);
            }
        }
        None
    }

    /// The line without what a tool that relays output has put before it.
    pub(super) fn unwrapped<'a>(&self, line: &'a [u8]) -> &'a [u8] {
        let wrapper = self.wrapper.regex().and_then(|regex| regex.find(line));
        &line[wrapper.map_or(0, |found| found.end())..]
    }

    fn candidates(&self, line: &[u8]) -> FormSet {
        let mut forms = 0;
        for (start, key) in line.array_windows().enumerate() {
            let bucket = self.slots[slot_of(key)];
            if bucket != 0 {
                forms |= self.forms_with_clue_at(bucket, &line[start..]);
            }
        }
        forms
    }

    #[cold]
    fn forms_with_clue_at(&self, bucket: u8, text: &[u8]) -> FormSet {
        self.buckets[usize::from(bucket)]
            .iter()
            .filter(|clue| text.get(clue.text.len() - 1) == clue.text.last())
            .filter(|clue| text.starts_with(clue.text))
            .fold(0, |forms, clue| forms | 1 << clue.form)
    }
}

fn slot_of(key: &[u8; KEY_BYTES]) -> usize {
    const GOLDEN_RATIO: u32 = 0x9e37_79b1;
    (u32::from_le_bytes(*key).wrapping_mul(GOLDEN_RATIO) >> (u32::BITS - SLOT_BITS)) as usize
}

/// A regex over bytes that is compiled on first use.
pub(super) struct Pattern {
    source: &'static str,
    compiled: OnceLock<Option<Regex>>,
}

impl Pattern {
    pub(super) fn new(source: &'static str) -> Self {
        Self { source, compiled: OnceLock::new() }
    }

    pub(super) fn regex(&self) -> Option<&Regex> {
        self.compiled.get_or_init(|| RegexBuilder::new(self.source).unicode(false).build().ok()).as_ref()
    }

    fn is_match(&self, line: &[u8]) -> bool {
        self.regex().is_some_and(|regex| regex.is_match(line))
    }
}
