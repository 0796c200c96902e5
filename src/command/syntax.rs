//! The pipelines of a script, and where each of their commands stands in its text. It reads lists,
//! groups, `if` and loops, and gives up on anything else.

use std::iter::Peekable;
use std::ops::Range;
use std::vec::IntoIter;

use super::programs::has;
use super::tokens::{DEEPEST, Token, tokens};

/// In the place of a command, these start syntax that is not read.
const UNREAD: &str = "case function coproc select foreach repeat [[ ]] esac end in always";

/// These end a list of commands.
const CLOSERS: &str = "} then elif else fi do done";

#[derive(Debug, Default)]
pub struct Pipeline {
    pub stages: Vec<Command>,
    pub is_in_background: bool,
}

#[derive(Debug, Default)]
pub struct Command {
    pub span: Range<usize>,
    /// Empty for a group, an `if` or a loop.
    pub words: Vec<Word>,
    /// What those hold.
    pub body: Vec<Pipeline>,
    pub is_loop: bool,
    pub redirects_output: bool,
    /// The `|` or `|&` after it.
    pub pipe: Option<Range<usize>>,
}

#[derive(Debug)]
pub struct Word {
    pub span: Range<usize>,
    /// Its text without quotes, unless some part of it is expanded.
    pub literal: Option<String>,
}

/// `None` unless the whole script is read with certainty.
pub fn parse(script: &str) -> Option<Vec<Pipeline>> {
    let mut parser =
        Parser { script, tokens: tokens(script)?.into_iter().peekable(), end: 0, depth: 0 };
    let list = parser.list()?;
    parser.tokens.peek().is_none().then_some(list)
}

struct Parser<'a> {
    script: &'a str,
    tokens: Peekable<IntoIter<(Token, Range<usize>)>>,
    /// Where the last token that was taken ends.
    end: usize,
    depth: usize,
}

impl<'a> Parser<'a> {
    /// The next token as it is written, so that a quoted word is no keyword.
    fn peek(&mut self) -> Option<&'a str> {
        Some(match self.tokens.peek()? {
            (Token::Operator(operator), _) => operator,
            (Token::Word(_) | Token::Redirection { .. }, span) => &self.script[span.clone()],
        })
    }

    fn take_if(&mut self, wanted: impl Fn(&Token) -> bool) -> Option<(Token, Range<usize>)> {
        let (token, span) = self.tokens.next_if(|(token, _)| wanted(token))?;
        self.end = span.end;
        Some((token, span))
    }

    fn take(&mut self, text: &str) -> Option<Range<usize>> {
        self.peek().filter(|next| *next == text)?;
        self.take_if(|_| true).map(|(_, span)| span)
    }

    fn skip_newlines(&mut self) {
        while self.take("\n").is_some() {}
    }

    fn list(&mut self) -> Option<Vec<Pipeline>> {
        let mut list = Vec::new();
        loop {
            self.skip_newlines();
            if self.peek().is_none_or(|next| next == ")" || has(CLOSERS, next)) {
                return Some(list);
            }
            let first = list.len();
            list.push(self.pipeline()?);
            while self.take("&&").or_else(|| self.take("||")).is_some() {
                self.skip_newlines();
                list.push(self.pipeline()?);
            }
            if self.take("&").is_some() {
                list[first..].iter_mut().for_each(|pipeline| pipeline.is_in_background = true);
            } else if self.take(";").or_else(|| self.take("\n")).is_none() {
                return Some(list);
            }
        }
    }

    fn pipeline(&mut self) -> Option<Pipeline> {
        while self.take("!").or_else(|| self.take("time")).is_some() {
            // Only bash's `time` has options.
            self.peek().filter(|next| !next.starts_with('-'))?;
        }
        let mut stages = Vec::new();
        loop {
            let command = self.command()?;
            let pipe = self.take("|").or_else(|| self.take("|&"));
            let is_last = pipe.is_none();
            stages.push(Command { pipe, ..command });
            if is_last {
                return Some(Pipeline { stages, is_in_background: false });
            }
            self.skip_newlines();
        }
    }

    fn command(&mut self) -> Option<Command> {
        let start = self.tokens.peek()?.1.start;
        let first = self.peek()?;
        let is_compound = has("( { if while until for", first);
        let mut command = Command { is_loop: has("while until for", first), ..Command::default() };
        if is_compound {
            self.depth += 1;
            command.body = self
                .take(first)
                .filter(|_| self.depth <= DEEPEST)
                .and_then(|_| self.body(first))?;
            self.depth -= 1;
        } else if has(UNREAD, first)
            || has(CLOSERS, first)
            || has("! time", first)
            || first.starts_with('{')
        {
            return None;
        }
        let is_part = |token: &Token| match token {
            Token::Word(_) => !is_compound,
            Token::Redirection { .. } => true,
            Token::Operator(_) => false,
        };
        while let Some((token, span)) = self.take_if(is_part) {
            match token {
                // To zsh, this closes a group wherever it stands.
                Token::Word(_) if &self.script[span.clone()] == "}" => return None,
                Token::Word(literal) => command.words.push(Word { span, literal }),
                Token::Redirection { is_of_output } => command.redirects_output |= is_of_output,
                Token::Operator(_) => {}
            }
        }
        (self.end > start).then_some(Command { span: start..self.end, ..command })
    }

    /// What follows the keyword or the bracket that opens a compound command.
    fn body(&mut self, opener: &str) -> Option<Vec<Pipeline>> {
        match opener {
            "(" => self.list_through(")"),
            "{" => self.list_through("}"),
            "if" => self.branches(),
            "for" => {
                while self.take_if(|token| matches!(token, Token::Word(_))).is_some() {}
                self.take(";").or_else(|| self.take("\n"))?;
                self.skip_newlines();
                self.take("do")?;
                self.list_through("done")
            }
            _ => {
                let mut body = self.list_through("do")?;
                body.extend(self.list_through("done")?);
                Some(body)
            }
        }
    }

    fn list_through(&mut self, closer: &str) -> Option<Vec<Pipeline>> {
        let list = self.list().filter(|list| !list.is_empty())?;
        self.take(closer).map(|_| list)
    }

    fn branches(&mut self) -> Option<Vec<Pipeline>> {
        let mut body = Vec::new();
        loop {
            body.extend(self.list_through("then")?);
            body.extend(self.list().filter(|list| !list.is_empty())?);
            if self.take("else").is_some() {
                body.extend(self.list_through("fi")?);
                return Some(body);
            } else if self.take("elif").is_none() {
                return self.take("fi").map(|_| body);
            }
        }
    }
}
