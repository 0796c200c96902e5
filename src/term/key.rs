//! The names of keys, and the bytes that an xterm sends for them.

use std::str::FromStr;

use crate::text::BadValue;

const VALID_NAMES: &str = "Enter, Tab, BackTab, Escape, Space, Backspace, Delete, Insert, Up, \
    Down, Left, Right, Home, End, PageUp, PageDown, F1 to F12, C-x (also Ctrl-x or ^X), M-x (also \
    Alt-x), or a single character";

const NAMED: &[(&[&str], Base)] = &[
    (&["enter", "return"], Base::Character('\r')),
    (&["tab"], Base::Character('\t')),
    (&["backtab", "btab", "s-tab", "shift-tab"], Base::BackTab),
    (&["escape", "esc"], Base::Character('\x1b')),
    (&["space"], Base::Character(' ')),
    (&["backspace", "bspace"], Base::Character('\x7f')),
    (&["insert"], Base::Numbered(2)),
    (&["delete", "del"], Base::Numbered(3)),
    (&["pageup", "pgup"], Base::Numbered(5)),
    (&["pagedown", "pgdn"], Base::Numbered(6)),
    (&["up"], Base::Cursor('A')),
    (&["down"], Base::Cursor('B')),
    (&["right"], Base::Cursor('C')),
    (&["left"], Base::Cursor('D')),
    (&["home"], Base::Cursor('H')),
    (&["end"], Base::Cursor('F')),
    (&["f1"], Base::Function('P')),
    (&["f2"], Base::Function('Q')),
    (&["f3"], Base::Function('R')),
    (&["f4"], Base::Function('S')),
    (&["f5"], Base::Numbered(15)),
    (&["f6"], Base::Numbered(17)),
    (&["f7"], Base::Numbered(18)),
    (&["f8"], Base::Numbered(19)),
    (&["f9"], Base::Numbered(20)),
    (&["f10"], Base::Numbered(21)),
    (&["f11"], Base::Numbered(23)),
    (&["f12"], Base::Numbered(24)),
];

/// One key press, parsed from a name such as `Enter`, `C-c` or `M-Left`.
#[derive(Clone, Debug)]
pub struct Key {
    base: Base,
    control: bool,
    alt: bool,
}

/// A key without modifiers, grouped by how it is encoded.
#[derive(Clone, Copy, Debug)]
enum Base {
    Character(char),
    Cursor(char),
    Function(char),
    Numbered(u8),
    BackTab,
}

impl Key {
    /// Returns the bytes to write to the terminal. The cursor keys have two encodings, and the
    /// program chooses one by setting application cursor mode.
    pub fn bytes(&self, application_cursor_keys: bool) -> Vec<u8> {
        let modifiers = 1 + 2 * u8::from(self.alt) + 4 * u8::from(self.control);
        let modified = self.alt || self.control;
        match self.base {
            Base::Character(character) if self.alt => format!("\x1b{character}"),
            Base::Character(character) => character.to_string(),
            Base::Cursor(letter) | Base::Function(letter) if modified => {
                format!("\x1b[1;{modifiers}{letter}")
            }
            Base::Cursor(letter) if !application_cursor_keys => format!("\x1b[{letter}"),
            Base::Cursor(letter) | Base::Function(letter) => format!("\x1bO{letter}"),
            Base::Numbered(number) if modified => format!("\x1b[{number};{modifiers}~"),
            Base::Numbered(number) => format!("\x1b[{number}~"),
            Base::BackTab => "\x1b[Z".to_owned(),
        }
        .into_bytes()
    }
}

impl FromStr for Key {
    type Err = BadValue;

    fn from_str(name: &str) -> Result<Self, BadValue> {
        parse(name).ok_or(BadValue::UnknownKey(VALID_NAMES))
    }
}

fn parse(mut name: &str) -> Option<Key> {
    let mut control = false;
    let mut alt = false;
    loop {
        if let Some(rest) = strip_modifier(name, &["c-", "ctrl-", "ctrl+", "^"]) {
            name = rest;
            control = true;
        } else if let Some(rest) = strip_modifier(name, &["m-", "alt-", "alt+"]) {
            name = rest;
            alt = true;
        } else {
            break;
        }
    }
    let base = match parse_base(name)? {
        Base::Character(character) if control => Base::Character(control_code(character)?),
        base @ (Base::Character(_)
        | Base::Cursor(_)
        | Base::Function(_)
        | Base::Numbered(_)
        | Base::BackTab) => base,
    };
    Some(Key { base, control, alt })
}

fn strip_modifier<'a>(name: &'a str, spellings: &[&str]) -> Option<&'a str> {
    spellings.iter().find_map(|spelling| {
        let (prefix, rest) = name.split_at_checked(spelling.len())?;
        (prefix.eq_ignore_ascii_case(spelling) && !rest.is_empty()).then_some(rest)
    })
}

fn parse_base(name: &str) -> Option<Base> {
    if let Ok(character) = name.parse() {
        return Some(Base::Character(character));
    }
    let name = name.to_ascii_lowercase();
    let (_, base) = NAMED.iter().find(|(names, _)| names.contains(&name.as_str()))?;
    Some(*base)
}

fn control_code(character: char) -> Option<char> {
    match character.to_ascii_uppercase() {
        upper @ '@'..='_' => Some(char::from(upper as u8 & 0x1f)),
        ' ' => Some('\0'),
        '/' => Some('\x1f'),
        '?' => Some('\x7f'),
        _ => None,
    }
}
