//! `--explain`: why each line of an output is shown or left out, for a person to read.

use std::fmt::Write;

use super::sample::Sample;
use super::standing::Standing;
use crate::output::ranges::line_numbers;
use crate::text::shorten;

/// Why an output gets the plain reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NoDigest {
    #[error("no digest was asked for")]
    NotAsked,
    #[error("the output has at most 2KB")]
    Short,
    #[error("the output is binary")]
    Binary,
    #[error("it is data that fits, by the command or by the output's form")]
    Data,
    #[error("it is data that fits, since too little shows that it is a log")]
    NotALog,
    #[error("a digest would save little or nothing")]
    NoGain,
    #[error("the output could not be saved, so what is left out would be lost")]
    NotSaved,
}

/// What a digest has made of an output's lines.
#[derive(Clone, Copy)]
pub struct Judgement<'a> {
    pub sample: &'a Sample,
    /// Empty for a file or a diff.
    pub standings: &'a [Standing],
    pub own_patterns: &'a [String],
}

/// Neighbouring lines that share their fate and its reason.
struct Row {
    first: u64,
    last: u64,
    is_shown: bool,
    reason: String,
    quotation: String,
}

/// One row for each range of lines. `shown` has the first and the last line of each range that the
/// reply shows.
pub fn explain(
    digest: Result<Judgement, NoDigest>,
    shown: &[[u64; 2]],
    total_lines: u64,
) -> String {
    let mut rows = Vec::<Row>::new();
    let mut number = 1;
    while number <= total_lines {
        let range = shown.get(shown.partition_point(|[_, last]| *last < number));
        let [first, last] = range.copied().unwrap_or([total_lines + 1; 2]);
        let is_shown = first <= number;
        let last = if is_shown { last } else { first - 1 };
        let row = match digest {
            Ok(digest) => row_at(digest, number, last, is_shown),
            Err(why) => {
                let reason = if is_shown { why.to_string() } else { "no room".to_owned() };
                Row { first: number, last, is_shown, reason, quotation: String::new() }
            }
        };
        number = row.last + 1;
        match rows.last_mut().filter(|above| above.is_shown == is_shown) {
            Some(above) if row.reason.is_empty() || row.reason == above.reason => {
                above.last = row.last
            }
            Some(above) if above.reason.is_empty() => *above = Row { first: above.first, ..row },
            Some(_) | None => rows.push(row),
        }
    }
    let mut text = String::new();
    for Row { first, last, is_shown, reason, quotation } in rows {
        let lines = line_numbers(first, last);
        let fate = if is_shown { "shown" } else { "omitted" };
        let reason = if reason.is_empty() { "blank" } else { &reason };
        let _ = writeln!(text, "{lines} {fate}: {reason}{quotation}");
    }
    text
}

/// The row for line `first`. It goes on, at most to `last`, if the sample lacks the line. A blank
/// line has no reason, so that it joins its neighbours.
fn row_at(digest: Judgement, first: u64, last: u64, is_shown: bool) -> Row {
    let index = match digest.sample.index_of(first) {
        Ok(index) => index,
        Err(next) => {
            let held = (next < digest.sample.len()).then(|| digest.sample.number(next) - 1);
            let reason = "in the middle of a very long output".to_owned();
            let last = held.map_or(last, |held| held.min(last));
            return Row { first, last, is_shown, reason, quotation: String::new() };
        }
    };
    let start = String::from_utf8_lossy(digest.sample.line(index).start);
    let quotation = format!(" | {}", shorten(start.trim_end(), 60));
    Row { first, last: first, is_shown, reason: reason(digest, index, is_shown), quotation }
}

fn reason(digest: Judgement, index: usize, is_shown: bool) -> String {
    let rule = |number: u16| &digest.own_patterns[usize::from(number)];
    let words = match (digest.standings.get(index).copied(), is_shown) {
        (None, true) => "an end of a file or a diff, or the header of a part",
        (Some(Standing::Kept(number)), true) => return format!("keep rule {}", rule(number)),
        (Some(Standing::Needed | Standing::InRun), true) => "not redundant",
        (None | Some(Standing::Kept(_) | Standing::Needed), false) => "no room",

        (Some(Standing::InRun), false) => "inside a run of like lines or blocks",
        (Some(Standing::Blank), _) => "",
        (Some(_), true) => "redundant, but shorter than a gap's marker or needed by a shown line",
        (Some(Standing::Noise(number)), false) => return format!("noise rule {}", rule(number)),
        (Some(Standing::Pass), false) => "passing tests",
        (Some(Standing::Step), false) => "progress steps that end as the others do",
        (Some(Standing::Repeat), false) => "an exact repeat of earlier lines",
        (Some(Standing::LibraryFrame), false) => "frames inside installed libraries",
    };
    words.to_owned()
}
