//! Splits a script into tokens, exactly as bash and zsh both would. Unlike `words`, it gives up on
//! whatever it is not certain of.

use std::ops::Range;

/// How deeply substitutions and groups may be nested.
pub const DEEPEST: usize = 16;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Token {
    /// Its text once quotes are removed, unless some part of it is expanded.
    Word(Option<String>),
    Operator(&'static str),
    /// A redirection with its target, and whether it is one of standard output.
    Redirection {
        is_of_output: bool,
    },
}

/// Each operator comes before those that it starts with.
const OPERATORS: [&str; 9] = ["&&", "||", "|&", "|", "&", ";", "\n", "(", ")"];
const REDIRECTIONS: [&str; 12] =
    ["&>>", "&>", "<<<", "<<-", "<<", "<&", "<>", "<", ">>", ">&", ">|", ">"];

/// These mean something else in one of the shells, or belong to syntax that is not read.
const UNCERTAIN: [&str; 8] = ["((", ";;", ";&", ";|", "&|", "&!", ">!", ">>|"];

pub fn tokens(script: &str) -> Option<Vec<(Token, Range<usize>)>> {
    let mut lexer = Lexer { script, at: 0, depth: 0, heredocs: Vec::new() };
    let mut tokens = Vec::new();
    while lexer.skip_blanks() {
        let start = lexer.at;
        tokens.push((lexer.token()?, start..lexer.at));
    }
    lexer.heredocs.is_empty().then_some(tokens)
}

struct Heredoc {
    delimiter: String,
    strips_tabs: bool,
}

struct Lexer<'a> {
    script: &'a str,
    at: usize,
    depth: usize,
    /// Their texts start on the next line.
    heredocs: Vec<Heredoc>,
}

impl<'a> Lexer<'a> {
    fn rest(&self) -> &'a str {
        &self.script[self.at..]
    }

    fn take(&mut self, text: &str) -> bool {
        let is_there = self.rest().starts_with(text);
        self.at += if is_there { text.len() } else { 0 };
        is_there
    }

    fn next_char(&mut self) -> Option<char> {
        let next = self.rest().chars().next()?;
        self.at += next.len_utf8();
        Some(next)
    }

    /// Takes the text before `end`, and `end` itself.
    fn take_through(&mut self, end: char) -> Option<&'a str> {
        let (text, _) = self.rest().split_once(end)?;
        self.at += text.len() + 1;
        Some(text)
    }

    /// Skips a comment too. Returns whether anything is left.
    fn skip_blanks(&mut self) -> bool {
        while self.take(" ") || self.take("\t") || self.take("\\\n") {}
        if self.rest().starts_with('#') {
            self.at += self.rest().find('\n').unwrap_or(self.rest().len());
        }
        !self.rest().is_empty()
    }

    fn token(&mut self) -> Option<Token> {
        let rest = self.rest();
        let digits = rest.bytes().take_while(u8::is_ascii_digit).count();
        let after_digits = &rest[digits..];
        if UNCERTAIN.iter().any(|it| after_digits.starts_with(it)) {
            return None;
        }
        let is_substitution = after_digits.starts_with("<(") || after_digits.starts_with(">(");
        let redirection = REDIRECTIONS.into_iter().find(|it| after_digits.starts_with(it));
        if let Some(operator) = redirection.filter(|_| !is_substitution) {
            // Only bash takes several digits for a descriptor, and digits before `&>` are a word.
            if digits > 1 || (digits == 1 && operator.starts_with('&')) {
                return None;
            }
            self.at += digits + operator.len();
            return self.redirection(&rest[..digits], operator);
        }
        let Some(operator) = OPERATORS.into_iter().find(|it| rest.starts_with(it)) else {
            return self.word().map(Token::Word);
        };
        self.at += operator.len();
        // A continued line could join two operators into one.
        if self.rest().starts_with("\\\n") && operator != "\n" {
            return None;
        }
        if operator == "\n" {
            self.skip_heredocs()?;
        }
        Some(Token::Operator(operator))
    }

    fn redirection(&mut self, descriptor: &str, operator: &str) -> Option<Token> {
        self.skip_blanks();
        let target = self.word()?;
        if matches!(operator, "<<" | "<<-") {
            self.heredocs.push(Heredoc { delimiter: target?, strips_tabs: operator == "<<-" });
        }
        let is_of_output =
            descriptor == "1" || (descriptor.is_empty() && !operator.starts_with('<'));
        Some(Token::Redirection { is_of_output })
    }

    fn skip_heredocs(&mut self) -> Option<()> {
        for Heredoc { delimiter, strips_tabs } in std::mem::take(&mut self.heredocs) {
            let mut is_continued = false;
            loop {
                let line = self.rest().split_inclusive('\n').next()?;
                self.at += line.len();
                let line = line.strip_suffix('\n').unwrap_or(line);
                let line = if strips_tabs { line.trim_start_matches('\t') } else { line };
                // A backslash may join lines into the delimiter, or hide it.
                if (line == delimiter && is_continued)
                    || line.strip_suffix('\\').is_some_and(|start| delimiter.starts_with(start))
                {
                    return None;
                } else if line == delimiter {
                    break;
                }
                is_continued = line.ends_with('\\');
            }
        }
        Some(())
    }

    /// The outer `None` is for a word that cannot be read, and the inner for one that is expanded.
    fn word(&mut self) -> Option<Option<String>> {
        let start = self.at;
        let mut text = Some(String::new());
        if self.take("<(") || self.take(">(") {
            text = self.skip_substitution().map(|()| None)?;
        }
        while let Some(next) = self.rest().chars().next().filter(|it| !" \t\n;&|<>)".contains(*it))
        {
            self.at += next.len_utf8();
            match next {
                '(' => return None,
                '\\' => {
                    push(&mut text, self.next_char().map(|it| Some(it).filter(|it| *it != '\n'))?)
                }
                '\'' => push(&mut text, self.take_through('\'')?.chars()),
                '"' => self.double_quoted(&mut text)?,
                '$' if self.take("'") => text = self.skip_escaped_through('\'').map(|()| None)?,
                '$' | '`' => text = self.skip_expansion(next).map(|()| None)?,
                '*' | '?' | '[' | '{' | '~' => text = None,
                _ => push(&mut text, [next]),
            }
        }
        (self.at > start).then_some(text)
    }

    fn double_quoted(&mut self, text: &mut Option<String>) -> Option<()> {
        loop {
            match self.next_char()? {
                '"' => return Some(()),
                '\\' => match self.next_char()? {
                    '\n' => {}
                    escaped @ ('"' | '\\' | '$' | '`') => push(text, [escaped]),
                    other => push(text, ['\\', other]),
                },
                mark @ ('$' | '`') => *text = self.skip_expansion(mark).map(|()| None)?,
                other => push(text, [other]),
            }
        }
    }

    fn skip_escaped_through(&mut self, end: char) -> Option<()> {
        loop {
            match self.next_char()? {
                '\\' => _ = self.next_char()?,
                next if next == end => return Some(()),
                _ => {}
            }
        }
    }

    /// Skips what follows a `$` or a backquote. Only the plainest arithmetic and braces are read.
    fn skip_expansion(&mut self, mark: char) -> Option<()> {
        let is_plain = |text: &str| !text.contains(['\'', '"', '`', '\\', '(', '{', '\n']);
        if mark == '`' {
            self.skip_escaped_through('`')
        } else if self.take("((") {
            (is_plain(self.take_through(')')?) && self.take(")")).then_some(())
        } else if self.take("(") {
            self.skip_substitution()
        } else if self.take("{") {
            self.skip_braces()
        } else {
            // In `$$'`, the second sign starts nothing.
            self.take("$");
            (!self.rest().starts_with(['[', '\\'])).then_some(())
        }
    }

    fn skip_braces(&mut self) -> Option<()> {
        let mut open = 1;
        while open > 0 {
            match self.next_char()? {
                '$' if self.take("{") => open += 1,
                '}' => open -= 1,
                '\'' | '"' | '`' | '\\' | '(' | '{' | '\n' => return None,
                _ => {}
            }
        }
        Some(())
    }

    fn skip_substitution(&mut self) -> Option<()> {
        let outer_heredocs = std::mem::take(&mut self.heredocs);
        self.depth += 1;
        let mut open = 1;
        while open > 0 {
            if self.depth > DEEPEST || !self.skip_blanks() {
                return None;
            }
            match self.token()? {
                Token::Operator("(") => open += 1,
                Token::Operator(")") => open -= 1,
                // Its patterns end in a parenthesis that closes nothing.
                Token::Word(Some(word)) if word == "case" => return None,
                Token::Operator("\n") if !outer_heredocs.is_empty() => return None,
                Token::Word(_) | Token::Operator(_) | Token::Redirection { .. } => {}
            }
        }
        self.depth -= 1;
        std::mem::replace(&mut self.heredocs, outer_heredocs).is_empty().then_some(())
    }
}

fn push(text: &mut Option<String>, more: impl IntoIterator<Item = char>) {
    if let Some(text) = text {
        text.extend(more);
    }
}
