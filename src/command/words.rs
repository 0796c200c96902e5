//! Splits a shell script into pipelines and words. It needs to be right only about which programs
//! write to the output, so it expands nothing and never fails.

use std::iter::Peekable;
use std::str::Chars;

/// One program of a pipeline.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Stage {
    pub words: Vec<String>,
    /// Its standard output goes to a file.
    pub is_redirected: bool,
    /// The text of its here-document.
    pub input: String,
}

/// What the next word is.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Expected {
    #[default]
    Argument,
    RedirectionTarget,
    HeredocDelimiter,
}

#[derive(Default)]
struct Splitter {
    pipelines: Vec<Vec<Stage>>,
    pipeline: Vec<Stage>,
    stage: Stage,
    word: Option<String>,
    expected: Expected,
    /// The delimiters of the here-documents that start on the next line, each with the index of its
    /// pipeline.
    heredocs: Vec<(String, usize)>,
    /// The next words are the patterns of a `case`, and no command.
    is_in_pattern: bool,
}

/// The pipelines of `script`, in order. Those inside `$(...)` are left out, since their output is
/// captured.
pub fn pipelines(script: &str) -> Vec<Vec<Stage>> {
    let mut splitter = Splitter::default();
    let mut chars = script.chars().peekable();
    while let Some(c) = chars.next() {
        splitter.take(c, &mut chars);
    }
    splitter.end_pipeline();
    splitter.pipelines
}

/// `text` without its quotes, if it is one word.
pub fn only_word(text: &str) -> Option<String> {
    let [pipeline] = <[_; 1]>::try_from(pipelines(text)).ok()?;
    let [stage] = <[_; 1]>::try_from(pipeline).ok()?;
    <[_; 1]>::try_from(stage.words).ok().map(|[word]| word)
}

impl Splitter {
    fn take(&mut self, c: char, rest: &mut Peekable<Chars>) {
        match c {
            ' ' | '\t' | '\r' => self.end_word(),
            '#' if self.word.is_none() => while rest.next_if(|c| *c != '\n').is_some() {},
            '\\' => {
                if let Some(escaped) = rest.next().filter(|c| *c != '\n') {
                    self.word().push(escaped);
                }
            }
            '\'' => self.word().extend(rest.by_ref().take_while(|c| *c != '\'')),
            '"' => self.take_quoted(rest),
            '`' => self.word().extend(rest.by_ref().take_while(|c| *c != '`')),
            '$' | '<' | '>' if rest.peek() == Some(&'(') => take_substitution(self.word(), rest),
            '|' | ')' | '\n' if self.is_in_pattern && self.word.as_deref() != Some("esac") => {
                self.word = None;
                self.is_in_pattern = c != ')';
            }
            ';' if rest.next_if(|c| matches!(c, ';' | '&')).is_some() => {
                self.end_pipeline();
                self.is_in_pattern = true;
            }
            '<' | '>' => self.take_redirection(c, rest),
            '&' if rest.next_if_eq(&'>').is_some() => self.take_redirection('>', rest),
            '|' if rest.next_if_eq(&'|').is_none() => {
                rest.next_if_eq(&'&');
                self.end_stage();
            }
            '\n' => {
                self.end_word();
                // A pipe at the end of a line goes on with the next line.
                if !self.stage.words.is_empty() {
                    self.end_pipeline();
                }
                self.take_heredocs(rest);
            }
            '(' => self.end_word(),
            ';' | '&' | '|' | ')' => self.end_pipeline(),
            _ => self.word().push(c),
        }
    }

    fn word(&mut self) -> &mut String {
        self.word.get_or_insert_default()
    }

    fn take_quoted(&mut self, rest: &mut Peekable<Chars>) {
        let word = self.word();
        while let Some(c) = rest.next().filter(|c| *c != '"') {
            match c {
                '\\' => word.extend(rest.next()),
                '$' if rest.peek() == Some(&'(') => take_substitution(word, rest),
                _ => word.push(c),
            }
        }
    }

    fn take_redirection(&mut self, first: char, rest: &mut Peekable<Chars>) {
        let descriptor = self.word.take_if(|word| word.bytes().all(|byte| byte.is_ascii_digit()));
        self.end_word();
        let mut operator = String::from(first);
        operator.extend(std::iter::from_fn(|| rest.next_if(|c| "<>&|-".contains(*c))));
        let is_of_output = first == '>' && descriptor.is_none_or(|number| number == "1");
        self.stage.is_redirected |= is_of_output && !operator.contains('&');
        self.expected = match operator.as_str() {
            "<<" | "<<-" => Expected::HeredocDelimiter,
            "<&-" | ">&-" => Expected::Argument,
            _ => Expected::RedirectionTarget,
        };
    }

    fn take_heredocs(&mut self, rest: &mut Peekable<Chars>) {
        for (delimiter, pipeline) in self.heredocs.drain(..) {
            let next_line = || {
                if rest.peek().is_some() {
                    Some(rest.by_ref().take_while(|c| *c != '\n').collect::<String>())
                } else {
                    None
                }
            };
            let text =
                std::iter::from_fn(next_line).take_while(|line| line.trim() != delimiter).collect();
            if let Some(stage) =
                self.pipelines.get_mut(pipeline).and_then(|stages| stages.first_mut())
            {
                stage.input = text;
            }
        }
    }

    fn end_word(&mut self) {
        let Some(word) = self.word.take() else { return };
        match std::mem::take(&mut self.expected) {
            Expected::Argument if self.is_in_pattern => self.is_in_pattern = word != "esac",
            Expected::Argument => {
                let starts_patterns = word == "in"
                    && matches!(&self.stage.words[..], [.., case, _] if case == "case");
                self.stage.words.push(word);
                if starts_patterns {
                    self.end_pipeline();
                    self.is_in_pattern = true;
                }
            }
            Expected::RedirectionTarget => {
                self.stage.is_redirected &= !word.starts_with("/dev/std")
            }
            Expected::HeredocDelimiter => self.heredocs.push((word, self.pipelines.len())),
        }
    }

    fn end_stage(&mut self) {
        self.end_word();
        self.pipeline.push(std::mem::take(&mut self.stage));
    }

    fn end_pipeline(&mut self) {
        self.end_stage();
        let pipeline = std::mem::take(&mut self.pipeline);
        if pipeline.iter().any(|stage| !stage.words.is_empty()) {
            self.pipelines.push(pipeline);
        }
    }
}

/// Adds a substitution to `word` as it is written, from its opening parenthesis to the one that
/// closes it.
fn take_substitution(word: &mut String, rest: &mut Peekable<Chars>) {
    let mut depth = 0;
    word.push('$');
    for c in rest {
        word.push(c);
        depth += i32::from(c == '(') - i32::from(c == ')');
        if depth == 0 {
            return;
        }
    }
}
