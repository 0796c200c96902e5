//! A YAML text as a tree that knows where each key is, so that the text can be edited in place.

use saphyr_parser::{Event, Marker, Parser, ScalarStyle, Span, StrInput};
use serde_json::{Value, json};

use super::FormatError;
use super::error::MOST_VALUES;

const DEEPEST: usize = 100;

pub enum Node {
    Mapping(Mapping),
    /// No value at all, as after `key:`. It can become a mapping.
    Empty,
    /// An alias is not followed, and reads as null.
    Other(Value),
}

/// Positions are byte offsets.
pub struct Mapping {
    pub entries: Vec<Entry>,
    /// Where its `{` is, if it is written in braces.
    pub brace: Option<usize>,
    /// Where its `}` is, or else whatever follows it.
    pub end: usize,
}

pub struct Entry {
    pub key: String,
    pub start: usize,
    pub key_end: usize,
    pub node: Node,
}

impl Node {
    pub fn value(&self) -> Value {
        match self {
            Self::Mapping(it) => {
                it.entries.iter().map(|entry| (&*entry.key, entry.node.value())).collect()
            }
            Self::Empty => json!({}),
            Self::Other(value) => value.clone(),
        }
    }
}

struct Reader<'a> {
    text: &'a str,
    parser: Parser<'a, StrInput<'a>>,
    /// The last position that was asked for: its line, its column and its offset.
    cursor: (usize, usize, usize),
    count: usize,
}

pub fn parse(text: &str) -> Result<Node, FormatError> {
    // The parser would take it for the end of the text.
    if text.contains('\0') {
        return Err(FormatError::Nul);
    }
    let mut reader =
        Reader { text, parser: Parser::new_from_str(text), cursor: (1, 0, 0), count: 0 };
    let mut root = None;
    loop {
        match reader.next()? {
            (Event::StreamEnd, _) => return Ok(root.unwrap_or(Node::Empty)),
            (Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd, _) => {}
            _ if root.is_some() => return Err(FormatError::SeveralDocuments),
            (event, span) => root = Some(reader.node(event, span, 0)?),
        }
    }
}

impl<'a> Reader<'a> {
    fn next(&mut self) -> Result<(Event<'a>, Span), FormatError> {
        self.count += 1;
        if self.count > MOST_VALUES {
            return Err(FormatError::TooManyValues(MOST_VALUES));
        }
        self.parser.next().ok_or(FormatError::EndsEarly)?.map_err(FormatError::syntax)
    }

    /// The parser counts characters. It gives positions in order, so the text is walked only once.
    fn offset(&mut self, marker: Marker) -> usize {
        let (line, column, offset) = &mut self.cursor;
        let mut rest = self.text[*offset..].chars().peekable();
        while (*line, *column) < (marker.line(), marker.col())
            && let Some(character) = rest.next()
        {
            let ends_line = character == '\n' || (character == '\r' && rest.peek() != Some(&'\n'));
            (*line, *column) = if ends_line { (*line + 1, 0) } else { (*line, *column + 1) };
            *offset += character.len_utf8();
        }
        *offset
    }

    #[expect(clippy::wildcard_enum_match_arm, reason = "no other event starts a node but an alias")]
    fn node(&mut self, event: Event, span: Span, depth: usize) -> Result<Node, FormatError> {
        if depth > DEEPEST {
            return Err(FormatError::TooDeep(DEEPEST));
        }
        Ok(match event {
            Event::Scalar(text, ScalarStyle::Plain, ..) if matches!(&*text, "" | "~" | "null") => {
                Node::Empty
            }
            Event::Scalar(text, ScalarStyle::Plain, ..) => {
                Node::Other(serde_json::from_str(&text).unwrap_or_else(|_| text.into()))
            }
            Event::Scalar(text, ..) => Node::Other(text.into()),
            Event::SequenceStart(..) => self.sequence(depth)?,
            Event::MappingStart(..) => self.mapping(span, depth)?,
            _ => Node::Other(Value::Null),
        })
    }

    fn sequence(&mut self, depth: usize) -> Result<Node, FormatError> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd, _) => return Ok(Node::Other(items.into())),
                (event, span) => items.push(self.node(event, span, depth + 1)?.value()),
            }
        }
    }

    fn mapping(&mut self, opening: Span, depth: usize) -> Result<Node, FormatError> {
        let brace = Some(self.offset(opening.start)).filter(|&at| self.text[at..].starts_with('{'));
        let mut entries = Vec::new();
        loop {
            let (event, span) = self.next()?;
            let start = self.offset(span.start);
            let key = match event {
                Event::MappingEnd => {
                    return Ok(Node::Mapping(Mapping { entries, brace, end: start }));
                }
                Event::Scalar(key, ..) => key.into_owned(),
                other @ (Event::Alias(_) | Event::SequenceStart(..) | Event::MappingStart(..)) => {
                    self.node(other, span, depth + 1)?.value().to_string()
                }
                Event::Nothing
                | Event::StreamStart
                | Event::StreamEnd
                | Event::DocumentStart(_)
                | Event::DocumentEnd
                | Event::SequenceEnd => return Err(FormatError::OpenMapping),
            };
            let key_end = self.offset(span.end);
            let (event, span) = self.next()?;
            entries.push(Entry { key, start, key_end, node: self.node(event, span, depth + 1)? });
        }
    }
}
