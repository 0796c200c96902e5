//! The lines that were printed ahead of the reply, while the command ran. Later text does not
//! repeat them, and the footer counts them as shown.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use super::CapUnit;
use super::ranges::{Ranges, line_numbers};
use crate::text::count_newlines;

/// What a text is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Occasion {
    Reply,
    /// The command still runs, and the text has all that is worth showing so far.
    Running,
    /// The command still runs, and there is room only for its last lines.
    Glimpse,
}

#[derive(Debug, Default)]
pub(crate) struct Ahead {
    /// By number. The text is kept since a line can still grow or be redrawn.
    lines: BTreeMap<u64, String>,
    /// The line in which the printed text ends, if it ends without a newline.
    open: Option<u64>,
    size: Size,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Size {
    pub lines: usize,
    pub bytes: usize,
}

impl Size {
    pub fn of(text: &str) -> Self {
        Self { lines: count_newlines(text.as_bytes()) as usize, bytes: text.len() }
    }

    pub fn add(&mut self, text: &str) {
        let added = Self::of(text);
        self.lines += added.lines;
        self.bytes += added.bytes;
    }

    pub fn in_unit(self, unit: CapUnit) -> usize {
        match unit {
            CapUnit::Lines => self.lines,
            CapUnit::Bytes => self.bytes,
        }
    }
}

/// How a text follows on from what was printed ahead of it.
#[derive(Debug, Default)]
pub(crate) struct Sequel {
    /// The lines that it adds, each of them whole.
    pub new_lines: Vec<(u64, String)>,
    /// All that was printed ahead.
    pub earlier: Size,
    /// The chosen lines that it need not hold, since they were printed.
    pub skipped: Size,
    pub follows_open_line: bool,
    pub has_gap: bool,
}

impl Ahead {
    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    pub fn last_line(&self) -> u64 {
        self.lines.last_key_value().map_or(0, |(number, _)| *number)
    }

    /// Records that `text`, which [`Ahead::sequel`] gave, has been printed.
    pub fn add(&mut self, text: &str, sequel: Sequel) {
        let last = sequel.new_lines.last().map(|(number, _)| *number);
        self.open = last.filter(|_| !text.ends_with('\n'));
        self.lines.extend(sequel.new_lines);
        self.size.add(text);
    }

    /// The newline that must come before a notice, if the printed text lacks one.
    pub fn close_line(&mut self) -> &'static str {
        if self.open.take().is_some() { "\n" } else { "" }
    }

    /// The first and the last line of each range that is shown, here or in `ranges`.
    pub fn bounds_with(&self, ranges: &Ranges) -> Vec<[u64; 2]> {
        if self.is_empty() {
            return ranges.bounds();
        }
        let mut bounds: Vec<[u64; 2]> = Vec::new();
        for number in self.merged_with(ranges).into_keys() {
            match bounds.last_mut() {
                Some([_, last]) if *last + 1 == number => *last = number,
                Some(_) | None => bounds.push([number, number]),
            }
        }
        bounds
    }

    /// Each line that is shown, with its text if `ranges` has it.
    fn merged_with<'a>(&self, ranges: &'a Ranges) -> BTreeMap<u64, Option<&'a str>> {
        let chosen = ranges.numbered().map(|(number, it)| (number, Some(it.text.string.as_str())));
        self.lines.keys().map(|number| (*number, None)).chain(chosen).collect()
    }

    /// The text of `ranges`, without what has been printed.
    pub fn sequel(&self, ranges: &Ranges, occasion: Occasion) -> (String, Sequel) {
        if self.is_empty() && occasion == Occasion::Reply {
            return (ranges.text(), Sequel::default());
        }
        let mut writer = Writer::new(self);
        let mut next = 1;
        for (number, chosen) in self.merged_with(ranges) {
            if number > next {
                writer.gap(&marker(ranges, next..=number - 1, occasion));
            }
            next = number + 1;
            match chosen.filter(|text| self.is_new(number, text)) {
                Some(text) => writer.new_line(number, text),
                None => writer.old_line(number, chosen.unwrap_or_default()),
            }
        }
        if occasion == Occasion::Reply {
            if next <= ranges.total() {
                writer.gap(&marker(ranges, next..=ranges.total(), occasion));
            }
            writer.write_markers();
        }
        (writer.text, writer.sequel)
    }

    fn is_new(&self, number: u64, text: &str) -> bool {
        let Some(printed) = self.lines.get(&number) else { return true };
        // A notice may have ended the line before the command did.
        printed != text && (self.open == Some(number) || text.strip_suffix('\n') != Some(printed))
    }
}

fn marker(ranges: &Ranges, gap: RangeInclusive<u64>, occasion: Occasion) -> String {
    let lines = line_numbers(*gap.start(), *gap.end());
    match (occasion, ranges.marker_of(&gap)) {
        (Occasion::Glimpse, _) => format!("[{lines} not shown yet]\n"),
        (Occasion::Reply | Occasion::Running, Some(marker)) => marker.to_owned(),
        (Occasion::Reply | Occasion::Running, None) => format!("[{lines} omitted]\n"),
    }
}

struct Writer<'a> {
    ahead: &'a Ahead,
    text: String,
    sequel: Sequel,
    /// The markers since the last line. They are written once more is known to follow.
    markers: String,
    /// The printed lines that were passed over since the last marker.
    passed: Option<(u64, u64)>,
}

impl<'a> Writer<'a> {
    fn new(ahead: &'a Ahead) -> Self {
        let follows_open_line = ahead.open.is_some();
        let sequel = Sequel { earlier: ahead.size, follows_open_line, ..Sequel::default() };
        Self { ahead, text: String::new(), sequel, markers: String::new(), passed: None }
    }

    fn gap(&mut self, marker: &str) {
        self.mark_passed();
        self.markers += marker;
    }

    fn old_line(&mut self, number: u64, chosen: &str) {
        self.sequel.skipped.add(chosen);
        if self.text.is_empty() {
            // The text that was printed has accounted for every line up to here.
            self.markers.clear();
        } else {
            self.passed = Some((self.passed.map_or(number, |(first, _)| first), number));
        }
    }

    fn new_line(&mut self, number: u64, text: &str) {
        let is_first = self.text.is_empty();
        if is_first && number < self.ahead.last_line() {
            self.markers = format!("[Going back to line {number}.]\n");
        }
        self.write_markers();
        let is_continued = self.text.is_empty() && self.ahead.open == Some(number);
        let printed = self.ahead.lines.get(&number).filter(|_| is_continued);
        match printed.and_then(|printed| text.strip_prefix(printed.as_str())) {
            Some(rest) => self.text += rest,
            None => self.write(text),
        }
        self.sequel.new_lines.push((number, text.to_owned()));
    }

    fn mark_passed(&mut self) {
        if let Some((first, last)) = self.passed.take() {
            self.markers += &format!("[{} shown above]\n", line_numbers(first, last));
        }
    }

    fn write_markers(&mut self) {
        self.mark_passed();
        if !self.markers.is_empty() {
            let markers = std::mem::take(&mut self.markers);
            self.write(&markers);
            self.sequel.has_gap = true;
        }
    }

    fn write(&mut self, lines: &str) {
        if self.text.is_empty() && self.sequel.follows_open_line {
            self.text.push('\n');
        }
        self.text += lines;
    }
}
