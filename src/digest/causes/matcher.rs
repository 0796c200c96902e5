//! Finds the rule that a line matches, without running a regex on ordinary lines.
//!
//! Compiling every pattern would take longer than scanning most logs, so a rule's pattern is
//! compiled only when one of its keywords first appears.

use std::sync::LazyLock;

use super::rules::{OWN_TAG, QUOTED_SOURCE, RELAY_PREFIX, RULES, Rule};
use crate::digest::pattern::Pattern;

/// Keywords are looked up by a hash of this many leading bytes (their key), so none may be shorter.
pub(super) const KEY_BYTES: usize = 4;
const SLOT_BITS: u32 = 14;

/// A list of rules of any length, ready to be matched. Of those that match a line, the first
/// applies.
pub struct Rules {
    rules: Vec<Rule>,
    /// Maps the hash of a key to an index into `buckets`, or to 0 if no keyword has that hash.
    slots: Box<[u8; 1 << SLOT_BITS]>,
    buckets: Vec<Vec<Keyword>>,
    patterns: Vec<Pattern>,
    previous_patterns: Vec<Option<Pattern>>,
    relay_prefix: Pattern,
    own_tag: Pattern,
    quoted_source: Pattern,
}

struct Keyword {
    text: &'static [u8],
    rule: usize,
}

/// What is kept from one line to the next.
#[derive(Default)]
pub(super) struct Attempts {
    /// The rules whose keywords the last line had.
    candidates: Vec<usize>,
    /// How many patterns have been tried so far.
    pub count: usize,
}

impl Rules {
    pub fn built_in() -> &'static Self {
        static BUILT_IN: LazyLock<Rules> = LazyLock::new(|| Rules::new(RULES.to_vec()));
        &BUILT_IN
    }

    pub(super) fn new(rules: Vec<Rule>) -> Self {
        let mut slots = Box::new([0; 1 << SLOT_BITS]);
        let mut buckets = vec![Vec::new()];
        for (rule, Rule { keywords, .. }) in rules.iter().enumerate() {
            for text in keywords.iter().map(|keyword| keyword.as_bytes()) {
                let Some(key) = text.first_chunk() else {
                    continue;
                };
                let slot = &mut slots[slot_of(key)];
                if *slot == 0 {
                    // Keys beyond the 255th share the last bucket.
                    *slot = u8::try_from(buckets.len()).unwrap_or(u8::MAX);
                    buckets.resize_with(usize::from(*slot) + 1, Vec::new);
                }
                buckets[usize::from(*slot)].push(Keyword { text, rule });
            }
        }
        Self {
            slots,
            buckets,
            patterns: rules.iter().map(|rule| Pattern::new(rule.pattern)).collect(),
            previous_patterns: rules.iter().map(|rule| rule.previous.map(Pattern::new)).collect(),
            relay_prefix: Pattern::new(RELAY_PREFIX),
            own_tag: Pattern::new(OWN_TAG),
            quoted_source: Pattern::new(QUOTED_SOURCE),
            rules,
        }
    }

    /// Returns the first rule that `line` matches. `previous` is the last non-blank line before it.
    pub(super) fn rule_for(
        &self,
        line: &[u8],
        previous: &[u8],
        attempts: &mut Attempts,
    ) -> Option<&Rule> {
        self.find_candidates(line, &mut attempts.candidates);
        if attempts.candidates.is_empty() {
            return None;
        }
        attempts.candidates.sort_unstable();
        attempts.candidates.dedup();
        let line = self.without_prefix(line);
        for &rule in &attempts.candidates {
            attempts.count += 1;
            if self.patterns[rule].is_match(line) && self.may_follow(rule, previous) {
                return if self.quoted_source.is_match(line) {
                    None
                } else {
                    Some(&self.rules[rule])
                };
            }
        }
        None
    }

    fn may_follow(&self, rule: usize, previous: &[u8]) -> bool {
        self.previous_patterns[rule]
            .as_ref()
            .is_none_or(|pattern| pattern.is_match(self.without_prefix(previous)))
    }

    /// Returns the line without any prefix that was added by a tool that relays output, such as
    /// docker.
    pub(super) fn without_prefix<'a>(&self, mut line: &'a [u8]) -> &'a [u8] {
        const MOST_RELAYS: usize = 3;
        for _ in 0..MOST_RELAYS {
            match self.relay_prefix.regex().and_then(|regex| regex.find(line)) {
                Some(prefix) if !self.own_tag.is_match(line) => line = &line[prefix.end()..],
                Some(_) | None => break,
            }
        }
        line
    }

    fn find_candidates(&self, line: &[u8], candidates: &mut Vec<usize>) {
        candidates.clear();
        for (start, key) in line.array_windows().enumerate() {
            let bucket = self.slots[slot_of(key)];
            if bucket != 0 {
                self.add_rules_with_keyword_at(bucket, &line[start..], candidates);
            }
        }
    }

    #[cold]
    fn add_rules_with_keyword_at(&self, bucket: u8, text: &[u8], candidates: &mut Vec<usize>) {
        for keyword in &self.buckets[usize::from(bucket)] {
            if text.get(keyword.text.len() - 1) == keyword.text.last()
                && text.starts_with(keyword.text)
            {
                candidates.push(keyword.rule);
            }
        }
    }
}

fn slot_of(key: &[u8; KEY_BYTES]) -> usize {
    const GOLDEN_RATIO: u32 = 0x9e37_79b1;
    (u32::from_le_bytes(*key).wrapping_mul(GOLDEN_RATIO) >> (u32::BITS - SLOT_BITS)) as usize
}
