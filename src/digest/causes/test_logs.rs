//! The last line that each Go test logged, kept until the test's result is known.
//!
//! Under `go test -v`, the output of `t.Log` and `t.Error` looks the same, and the results of
//! subtests and parallel tests come only after other tests have printed too.

use std::collections::VecDeque;

use super::lines::KeptLine;

/// The most tests whose lines are kept at one time.
const MAX_TESTS: usize = 256;

#[derive(Default)]
pub(super) struct TestLogs {
    running_test: Vec<u8>,
    /// Each test's name and the last line that it logged, oldest first.
    by_test: VecDeque<(Vec<u8>, KeptLine)>,
}

impl TestLogs {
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
        if let Some((_, logged)) = self.by_test.back_mut() {
            logged.set(number, line);
        }
    }

    /// Removes and returns the last line logged by the test that `status_line` names.
    pub(super) fn take_for(&mut self, status_line: &[u8]) -> Option<KeptLine> {
        let name = test_name(status_line);
        let position = self.by_test.iter().rposition(|(test, _)| test == name)?;
        self.by_test.remove(position).map(|(_, logged)| logged)
    }
}

/// Returns the test's name, such as `TestSum` from `=== RUN   TestSum` or
/// `--- FAIL: TestSum (0.00s)`.
fn test_name(status_line: &[u8]) -> &[u8] {
    let words = status_line.split(u8::is_ascii_whitespace);
    words.filter(|word| !word.is_empty()).nth(2).unwrap_or_default()
}
