//! Typing a text at the prompt of an interpreter or a debugger, one line for each prompt, as a
//! person would.

use std::collections::VecDeque;

use super::question::OpenLine;

const PASTE_START: &[u8] = b"\x1b[200~";
const PASTE_END: &[u8] = b"\x1b[201~";

/// The kinds of prompt that need different typing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prompt {
    Python,
    /// Three dots. Python and Node ask for the rest of a statement so.
    Continuation,
    Other,
}

impl Prompt {
    /// Like [`Prompt::at_end_of`], for a program that may have a line editor open. A shell's prompt
    /// can be any text, but its editor asks for pastes to be marked.
    pub fn shown(line: &str, takes_pastes: bool) -> Option<Self> {
        let starts_with_arrow = line.starts_with(['➜', '→', '❯', '➤']);
        let is_custom = (takes_pastes || starts_with_arrow)
            && line.ends_with(' ')
            && !line.trim().is_empty()
            && OpenLine::of(line) == OpenLine::Other;
        Self::at_end_of(line).or(is_custom.then_some(Self::Other))
    }

    /// The prompt that `line`, the text before the cursor, ends in. A question such as
    /// `Continue? (y/n)` is none.
    fn at_end_of(line: &str) -> Option<Self> {
        let text = line.strip_suffix(' ').filter(|text| !text.contains("? "))?;
        if text.strip_suffix('%').is_some_and(|it| it.ends_with(|last: char| last.is_ascii_digit()))
        {
            return None;
        }
        // As `(gdb)`, `(Pdb)` and `(lldb)`, which may follow output that has no newline.
        let is_debugger =
            text.strip_suffix(')').and_then(|it| it.rsplit_once('(')).is_some_and(|(_, name)| {
                let name = name.to_ascii_lowercase();
                name.bytes().all(|it| it.is_ascii_alphabetic() || it == b'+')
                    && (name.contains("db") || ["dlv", "rr", "cmd"].contains(&name.as_str()))
            });
        let is_dots = text.trim().len() >= 3
            && text.trim().trim_end_matches(':').bytes().all(|it| it == b'.');
        if text.ends_with(">>>") || (text.starts_with("In [") && text.ends_with("]:")) {
            Some(Self::Python)
        } else if is_dots {
            Some(Self::Continuation)
        } else {
            (is_debugger
                || text == "|"
                || text.ends_with(['>', '#', '$', '%', '❯', 'λ', '»', '➤', '›', '\u{e0b0}']))
            .then_some(Self::Other)
        }
    }
}

/// How the program reads its keys at the moment.
#[derive(Clone, Copy)]
pub struct Editor {
    /// The terminal collects whole lines, so no key means anything special to the program.
    pub is_absent: bool,
    pub takes_pastes: bool,
}

/// The lines that are still to be typed.
pub struct Typist {
    lines: VecDeque<Vec<u8>>,
    is_python: bool,
    /// The last line typed.
    last: Vec<u8>,
    /// The three quotes that opened a Python string which is still open.
    open_quotes: Option<&'static [u8]>,
}

impl Typist {
    pub fn new(text: &[u8], prompt: Prompt) -> Self {
        let lines = text.trim_ascii_end().split(|byte| *byte == b'\n');
        let mut lines: VecDeque<_> =
            lines.map(|line| line.strip_suffix(b"\r").unwrap_or(line).to_vec()).collect();
        // gdb would repeat its last command for an empty line.
        while lines.len() > 1 && lines[0].trim_ascii().is_empty() {
            lines.pop_front();
        }
        Self { lines, is_python: prompt == Prompt::Python, last: Vec::new(), open_quotes: None }
    }

    pub fn lines_left(&self) -> usize {
        self.lines.len()
    }

    /// Whether there is something to type at this prompt.
    pub fn has_more(&self, prompt: Prompt) -> bool {
        !self.lines.is_empty() || self.must_end_block(prompt)
    }

    /// Python's prompt wants an empty line after a block, where a file needs none.
    fn must_end_block(&self, prompt: Prompt) -> bool {
        let goes_on = |line: &Vec<u8>| {
            let word = line.split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_').next();
            matches!(line.first(), Some(b' ' | b'\t' | b'#'))
                || matches!(word, Some(b"else" | b"elif" | b"except" | b"finally"))
        };
        self.is_python
            && prompt == Prompt::Continuation
            && self.open_quotes.is_none()
            && !(self.last.is_empty() || self.last.starts_with(b"@") || self.last.ends_with(b"\\"))
            && !self.lines.front().is_some_and(goes_on)
    }

    /// The keys to press at this prompt, which end with Enter.
    pub fn next_keys(&mut self, prompt: Prompt, editor: Editor) -> Vec<u8> {
        self.last = if self.must_end_block(prompt) {
            Vec::new()
        } else if self.is_python && editor.takes_pastes {
            // Such a Python would add indentation of its own to typed lines.
            Vec::from(std::mem::take(&mut self.lines)).join(&b'\n')
        } else {
            self.take_line(prompt)
        };
        let is_verbatim =
            editor.is_absent || !self.last.iter().any(|byte| matches!(byte, b'\t' | b'\n'));
        let mut keys = match is_verbatim {
            false if editor.takes_pastes => [PASTE_START, &self.last, PASTE_END].concat(),
            // Tab would ask readline for a completion, unless C-v comes first.
            false if self.is_python => {
                Vec::from_iter(self.last.split(|it| *it == b'\t')).join(&b"\x16\t"[..])
            }
            _ => self.last.clone(),
        };
        keys.push(b'\r');
        keys
    }

    fn take_line(&mut self, prompt: Prompt) -> Vec<u8> {
        let line = self.lines.pop_front().unwrap_or_default();
        let mut rest = line.as_slice();
        while self.is_python && !rest.is_empty() {
            let quotes =
                [&b"\"\"\""[..], b"'''"].into_iter().find(|quotes| rest.starts_with(quotes));
            let quotes =
                quotes.filter(|quotes| self.open_quotes.is_none_or(|open| open == *quotes));
            self.open_quotes = self.open_quotes.xor(quotes);
            rest = &rest[quotes.map_or(1, <[u8]>::len)..];
        }
        // An empty line would end a Python block early, and repeat a debugger's last command.
        let skips_empty =
            if self.is_python { self.open_quotes.is_none() } else { prompt == Prompt::Other };
        let is_string =
            !self.is_python && line.iter().filter(|it| b"'`".contains(it)).count() % 2 == 1;
        while skips_empty
            && !is_string
            && self.lines.front().is_some_and(|it| it.trim_ascii().is_empty())
        {
            self.lines.pop_front();
        }
        line
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prompts_are_told_from_questions() {
        for prompt in [
            ">>> ", "... ", "> ", "(gdb) ", "42(Pdb) ", "app=# ", "app-> ", "sqlite> ", "In [3]: ",
            "$ ",
        ] {
            assert!(Prompt::at_end_of(prompt).is_some(), "{prompt}");
        }
        for other in [
            "",
            "Name? ",
            "Password: ",
            "Quit? (y or n) ",
            "Sure (yes) ",
            "Working... ",
            ">>> x",
            "50% ",
            "[===>",
            "Sure? [y/n] > ",
        ] {
            assert_eq!(Prompt::at_end_of(other), None, "{other}");
        }
    }
}
