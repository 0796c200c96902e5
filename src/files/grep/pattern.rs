//! Compiling `grep`'s pattern.

use grep_matcher::{LineTerminator, Matcher};
use grep_regex::{RegexMatcher, RegexMatcherBuilder};

use crate::failure::Failure;
use crate::files::error::FileError;
use crate::options::GrepRequest;
use crate::output::Hints;

/// The pattern's length needs its own limit, since its syntax tree is built before its compiled
/// size is known.
const LONGEST: usize = 16 << 10;
const MOST_COMPILED: usize = 16 << 20;

#[derive(Clone)]
pub struct Pattern {
    pub matcher: RegexMatcher,
    pub line_end: LineTerminator,
    /// Whether a match may hold a newline, so that a file must be searched whole.
    pub spans_lines: bool,
    /// Whether it asks for a CR. If not, CR LF counts as a newline.
    pub names_cr: bool,
}

impl Pattern {
    pub fn new(request: &GrepRequest, hints: &Hints) -> Result<Self, Failure> {
        let text = &request.pattern;
        if text.len() > LONGEST {
            return Err(FileError::PatternTooLong { limit: LONGEST }.into());
        }
        let mut builder = RegexMatcherBuilder::new();
        builder
            .case_insensitive(request.ignore_case)
            .fixed_strings(request.literal)
            .multi_line(true);
        builder.size_limit(MOST_COMPILED).dfa_size_limit(MOST_COMPILED);
        let lf = LineTerminator::byte(b'\n');
        let refusal = |error| refusal(&error, hints);
        if request.multiline {
            let matcher = builder.build(text).map_err(refusal)?;
            if !matcher.non_matching_bytes().is_some_and(|bytes| bytes.contains(b'\n')) {
                let names_cr = text.contains('\r') || (!request.literal && text.contains(r"\r"));
                return Ok(Self { matcher, line_end: lf, spans_lines: true, names_cr });
            }
        }
        // `$` matches before CR LF, unless the pattern asks for a CR itself.
        if let Ok(matcher) = builder.crlf(true).build(text) {
            return Ok(Self {
                matcher,
                line_end: LineTerminator::crlf(),
                spans_lines: false,
                names_cr: false,
            });
        }
        let matcher =
            builder.crlf(false).line_terminator(Some(b'\n')).build(text).map_err(refusal)?;
        Ok(Self { matcher, line_end: lf, spans_lines: false, names_cr: true })
    }
}

fn refusal(error: &grep_regex::Error, hints: &Hints) -> Failure {
    let advice = if matches!(error.kind(), grep_regex::ErrorKind::NotAllowed(_)) {
        format!("A match lies within one line, unless you add {}.", hints.switch("-U", "multiline"))
    } else {
        format!("To search for it as plain text, add {}.", hints.switch("-F", "literal"))
    };
    // Only the error's last line is used. The earlier ones show the pattern as the library rewrote
    // it.
    let error = error.to_string();
    let cause =
        error.lines().last().unwrap_or("").trim_start_matches("error: ").trim_end_matches('.');
    Failure::from(FileError::BadPattern { cause: cause.to_string(), advice })
}
