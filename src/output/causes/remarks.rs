//! What Go's tests print, kept until their verdicts.
//!
//! Under `go test -v`, `t.Log` and `t.Error` look the same, and the verdicts on subtests and parallel
//! tests come only after other tests have printed too.

use std::collections::VecDeque;

use super::lines::KeptLine;

/// How many tests may await their verdicts.
const MAX_TESTS: usize = 256;

#[derive(Default)]
pub(super) struct Remarks {
    running_test: Vec<u8>,
    /// Each test's name and last remark, the oldest first.
    by_test: VecDeque<(Vec<u8>, KeptLine)>,
}

impl Remarks {
    /// Notes that what follows `status_line` is printed by the test that it names.
    pub(super) fn switch_test(&mut self, status_line: &[u8]) {
        self.running_test.clear();
        self.running_test.extend_from_slice(test_name(status_line));
    }

    pub(super) fn keep(&mut self, number: u64, line: &[u8]) {
        let is_same_test = |(test, _): &(Vec<u8>, KeptLine)| *test == self.running_test;
        if !self.by_test.back().is_some_and(is_same_test) {
            if self.by_test.len() == MAX_TESTS {
                self.by_test.pop_front();
            }
            self.by_test.push_back((self.running_test.clone(), KeptLine::default()));
        }
        if let Some((_, remark)) = self.by_test.back_mut() {
            remark.set(number, line);
        }
    }

    /// The last remark of the test that `status_line` names.
    pub(super) fn take_for(&mut self, status_line: &[u8]) -> Option<KeptLine> {
        let name = test_name(status_line);
        let position = self.by_test.iter().rposition(|(test, _)| test == name)?;
        self.by_test.remove(position).map(|(_, remark)| remark)
    }
}

/// The `TestSum` of `=== RUN   TestSum` or of `--- FAIL: TestSum (0.00s)`.
fn test_name(status_line: &[u8]) -> &[u8] {
    let words = status_line.split(u8::is_ascii_whitespace);
    words.filter(|word| !word.is_empty()).nth(2).unwrap_or_default()
}
