//! The rules that a user or a project gives for the lines of a log.
//!
//! A project's patterns come from whoever wrote it. So they run on an automaton that takes one step
//! for each byte, and that gives up once building its states has used a fixed amount of memory.

use std::cell::RefCell;
use std::error::Error;

use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson::{self, NFA, WhichCaptures};
use regex_automata::util::syntax;
use regex_automata::{Input, MatchKind, PatternSet};
use serde::{Deserialize, Serialize};

use super::pattern::Pattern;
use super::standing::Standing;

const LONGEST_PATTERN: usize = 500;

/// The memory that the compiled patterns of one file may take, and the same again for their states.
pub const COMPILED_BYTES: usize = 1 << 20;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RuleFile {
    pub path: String,
    pub rules: Vec<OwnRule>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct OwnRule {
    pub command: Option<OwnPattern>,
    pub noise: Vec<OwnPattern>,
    pub keep: Vec<OwnPattern>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct OwnPattern {
    pub text: String,
    /// Its line in its file.
    pub line: usize,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum BadPattern {
    #[error("a pattern can have at most {LONGEST_PATTERN} bytes")]
    TooLong,
    #[error("the patterns up to here need more than 1MB when compiled")]
    TooLarge,
    #[error("a pattern cannot set the flag `u`")]
    UnicodeFlag,
    #[error("a pattern with `(?i)` or `\\b` can have only ASCII in its classes")]
    NotAscii,
    #[error("bad regular expression: {0}")]
    Syntax(String),
}

impl OwnPattern {
    /// Returns the memory that the pattern takes when it is compiled.
    pub fn check(&self) -> Result<usize, BadPattern> {
        Ok(compile(&[self])?.memory_usage())
    }
}

fn compile(patterns: &[&OwnPattern]) -> Result<NFA, BadPattern> {
    static UNICODE_FLAG: Pattern = Pattern::new(r"\(\?[a-zA-Z-]*u");
    /// With Unicode, ignoring case is slow to compile, and the automaton knows no edges of words.
    static NEEDS_ASCII: Pattern = Pattern::new(r"\(\?[a-zA-Z-]*i|\\[bB<>]");
    let mut parsed = Vec::new();
    for OwnPattern { text, .. } in patterns {
        if text.len() > LONGEST_PATTERN {
            return Err(BadPattern::TooLong);
        } else if text.contains("(?") && UNICODE_FLAG.is_match(text.as_bytes()) {
            return Err(BadPattern::UnicodeFlag);
        }
        let config = syntax::Config::new().utf8(false);
        let config = config.unicode(!NEEDS_ASCII.is_match(text.as_bytes()));
        match syntax::parse_with(text, &config) {
            Ok(pattern) => parsed.push(pattern),
            Err(_) if !config.get_unicode() && (!text.is_ascii() || text.contains("\\p")) => {
                return Err(BadPattern::NotAscii);
            }
            Err(error) => return Err(syntax_error(&error)),
        }
    }
    let config = thompson::Config::new()
        .utf8(false)
        .which_captures(WhichCaptures::None)
        .nfa_size_limit(Some(2 * COMPILED_BYTES));
    let mut compiler = NFA::compiler();
    compiler.configure(config).build_many_from_hir(&parsed).map_err(|_| BadPattern::TooLarge)
}

/// The lines before the last one only repeat the pattern.
fn syntax_error(error: &dyn Error) -> BadPattern {
    let message = error.to_string();
    let reason = message.lines().last().unwrap_or_default();
    BadPattern::Syntax(reason.trim_start_matches("error: ").to_owned())
}

/// Matches many patterns at once.
struct Matcher {
    dfa: DFA,
    /// `None` once it has given up.
    cache: RefCell<Option<Cache>>,
}

impl Matcher {
    fn new(patterns: &[&OwnPattern]) -> Option<Self> {
        let config = DFA::config()
            .match_kind(MatchKind::All)
            .cache_capacity(COMPILED_BYTES)
            .skip_cache_capacity_check(true)
            .minimum_cache_clear_count(Some(0));
        let dfa = DFA::builder().configure(config).build_from_nfa(compile(patterns).ok()?).ok()?;
        Some(Self { cache: RefCell::new(Some(dfa.create_cache())), dfa })
    }

    /// The numbers of the patterns that match any of `texts`.
    fn matches(&self, texts: &[&[u8]]) -> Vec<usize> {
        let mut found = PatternSet::new(self.dfa.pattern_len());
        let mut cache = self.cache.borrow_mut();
        for text in texts {
            cache.take_if(|cache| {
                self.dfa
                    .try_which_overlapping_matches(cache, &Input::new(text), &mut found)
                    .is_err()
            });
        }
        found.iter().map(|pattern| pattern.as_usize()).collect()
    }

    fn has_given_up(&self) -> bool {
        self.cache.borrow().is_none()
    }
}

/// The rules that apply to one command.
#[derive(Default)]
pub struct OwnRules<'a> {
    /// What a match makes of a line, and the pattern's file.
    patterns: Vec<(Standing, &'a OwnPattern, &'a str)>,
    /// One for each file, with the number of its first pattern.
    matchers: Vec<(usize, Matcher)>,
    /// The files whose patterns for commands were too costly.
    unusable: Vec<&'a str>,
    /// Whether a rule names the command, which makes its output a log.
    pub names_command: bool,
}

impl<'a> OwnRules<'a> {
    /// `commands` are the simple commands of the command line.
    pub fn for_commands(files: &'a [RuleFile], commands: &[String]) -> Self {
        let commands: Vec<_> = commands.iter().map(String::as_bytes).collect();
        let mut own = Self::default();
        for file in files {
            let named = file.rules.iter().filter_map(|rule| Some((rule, rule.command.as_ref()?)));
            let (named, patterns): (Vec<_>, Vec<_>) = named.unzip();
            let matcher = Matcher::new(&patterns);
            let matching = matcher.as_ref().map(|it| it.matches(&commands)).unwrap_or_default();
            if matcher.is_none_or(|matcher| matcher.has_given_up()) {
                own.unusable.push(&file.path);
                continue;
            }
            own.names_command |= !matching.is_empty();
            let general = file.rules.iter().filter(|rule| rule.command.is_none());
            own.add(&file.path, general.chain(matching.into_iter().map(|rule| named[rule])));
        }
        own
    }

    fn add(&mut self, path: &'a str, rules: impl Iterator<Item = &'a OwnRule>) {
        let first = self.patterns.len();
        for rule in rules {
            for pattern in &rule.keep {
                self.patterns.push((Standing::Kept(self.patterns.len() as u16), pattern, path));
            }
            for pattern in &rule.noise {
                self.patterns.push((Standing::Noise(self.patterns.len() as u16), pattern, path));
            }
        }
        let patterns: Vec<_> = self.patterns[first..].iter().map(|(_, it, _)| *it).collect();
        match Matcher::new(&patterns) {
            _ if patterns.is_empty() => {}
            Some(matcher) => self.matchers.push((first, matcher)),
            None => self.unusable.push(path),
        }
    }

    /// What the rules make of a line, which may be given in several forms. `keep` beats `noise`.
    pub fn standing(&self, forms: &[&[u8]]) -> Option<Standing> {
        let mut standing = None;
        for (first, matcher) in &self.matchers {
            for found in matcher.matches(forms).into_iter().map(|it| self.patterns[first + it].0) {
                if matches!(found, Standing::Kept(_)) {
                    return Some(found);
                }
                standing.get_or_insert(found);
            }
        }
        standing
    }

    /// Each pattern's file and line, and its text, by the number that a [`Standing`] has.
    pub fn descriptions(&self) -> Vec<String> {
        let patterns = self.patterns.iter();
        patterns.map(|(_, it, path)| format!("`{}` ({path}, line {})", it.text, it.line)).collect()
    }

    /// The first file whose patterns were too costly to be tried on every line.
    pub fn costly_file(&self) -> Option<String> {
        let given_up = self.matchers.iter().filter(|(_, matcher)| matcher.has_given_up());
        let given_up = given_up.map(|(first, _)| self.patterns[*first].2);
        self.unusable.iter().copied().chain(given_up).next().map(str::to_owned)
    }
}
