//! The user's own patterns.

use regex::bytes::{Regex, RegexBuilder};
use regex_automata::hybrid::dfa::DFA;
use regex_automata::util::start;
use regex_automata::{Anchored, nfa};
use serde::{Deserialize, Serialize};

use super::hit::{End, Hit, Label};
use super::marker::markers;
use super::scan::trailing_len;
use super::words;
use crate::text::{BadValue, expected};

pub const KIND: &str = "pattern";

/// The most memory that a compiled pattern may take.
const LARGEST: usize = 4 << 20;

/// A regular expression that is known to compile. It is matched against one line at a time.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Pattern(Regex);

impl TryFrom<String> for Pattern {
    type Error = BadValue;

    fn try_from(text: String) -> Result<Self, BadValue> {
        let regex = RegexBuilder::new(&text).size_limit(LARGEST).build().map_err(|error| {
            // The lines before the last one repeat the pattern, which may itself be a secret.
            let reason = error.to_string();
            let reason = reason.lines().last().unwrap_or_default().trim_start_matches("error: ");
            expected(format!("a regular expression: {reason}"))
        })?;
        if regex.is_match(b"") {
            return Err(expected("a regular expression that does not match empty text"));
        }
        Ok(Self(regex))
    }
}

impl From<Pattern> for String {
    fn from(Pattern(regex): Pattern) -> Self {
        regex.as_str().to_owned()
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.0.as_str() == other.0.as_str()
    }
}

impl Pattern {
    pub(super) fn find(&self, text: &[u8], end: End, hits: &mut Vec<Hit>) {
        let mut start = 0;
        for line_end in memchr::memchr_iter(b'\n', text).chain([text.len()]) {
            let line = &text[start..line_end];
            let line = &line[..line.len() - trailing_len(line, |byte| byte == b'\r')];
            // A text may be masked twice, and a marker is no secret.
            let mut markers = markers(line).peekable();
            for found in self.0.find_iter(line).filter(|found| !found.is_empty()) {
                while markers.next_if(|marker| marker.end < found.end()).is_some() {}
                if markers.peek().is_none_or(|marker| marker.start > found.start()) {
                    hits.push(Hit::new(
                        start + found.start()..start + found.end(),
                        Label::Kind(KIND),
                    ));
                }
            }
            start = line_end + 1;
        }
        if end == End::Pause {
            hits.extend(
                self.unfinished_start(text)
                    .map(|start| Hit::new(start..text.len(), Label::Kind(KIND))),
            );
        }
    }

    /// Where a match starts that more text could complete, if the last word of `text` has one that
    /// looks random.
    fn unfinished_start(&self, text: &[u8]) -> Option<usize> {
        const SHORTEST: usize = 8;
        const LONGEST: usize = 512;
        let word_len =
            trailing_len(text, |byte| byte.is_ascii_graphic() && byte != b']').min(LONGEST);
        let starts = text.len() - word_len
            ..(text.len() + 1).checked_sub(SHORTEST).filter(|_| word_len >= SHORTEST)?;
        let dfa = DFA::builder()
            .configure(DFA::config().unicode_word_boundary(true).skip_cache_capacity_check(true))
            .syntax(regex_automata::util::syntax::Config::new().utf8(false))
            .thompson(nfa::thompson::Config::new().utf8(false))
            .build(self.0.as_str())
            .ok()?;
        let mut cache = dfa.create_cache();
        let mut could_match = |at: usize| {
            let before = at.checked_sub(1).map(|before| text[before]);
            let config = start::Config::new().anchored(Anchored::Yes).look_behind(before);
            let first = dfa.start_state(&mut cache, &config).ok()?;
            let step = |state, byte: &u8| dfa.next_state(&mut cache, state, *byte).ok();
            text[at..]
                .iter()
                .try_fold(first, step)
                .filter(|last| !last.is_dead() && !last.is_quit() && !last.is_match())
        };
        starts
            .into_iter()
            .find(|at| could_match(*at).is_some() && words::may_be_random(&text[*at..]))
    }
}
