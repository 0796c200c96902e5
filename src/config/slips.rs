//! Mistakes in the config file and in variables. One must not take an agent's shell away, and yet
//! must not let a command run with less protection than the user meant it to have.

use toml::Table;

use super::error::Mistake;

/// How many lines of a file are tried without. Each costs a parse.
const MOST_REPAIRS: usize = 8;

/// What may be lost if a slip is passed over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Risk {
    Nothing,
    /// The preset, and so its masking, which can be kept on to be safe.
    Preset,
    /// Masking, a sandbox or a socket.
    Protection,
}

#[derive(Clone, Debug)]
pub struct Slip {
    pub mistake: Mistake,
    pub risk: Risk,
}

impl Risk {
    /// Judges the name of a setting, or any text that cannot be read, by what its words may have
    /// meant.
    pub fn of(text: &str) -> Self {
        let words = text.split(|letter: char| !letter.is_ascii_alphanumeric());
        words.map(|word| Self::of_word(&word.to_ascii_lowercase())).max().unwrap_or(Self::Nothing)
    }

    fn of_word(word: &str) -> Self {
        let is_near = |known: &&str| {
            let edits = if known.len() > 5 { 2 } else { 1 };
            word.contains(known)
                || (word.len().abs_diff(known.len()) <= edits
                    && strsim::osa_distance(word, known) <= edits)
        };
        if ["mask", "redact", "secret", "sandbox", "socket", "sock", "jail"].iter().any(is_near) {
            Self::Protection
        } else if ["preset", "host", "variable", "client", "agent"].iter().any(is_near) {
            Self::Preset
        } else {
            Self::Nothing
        }
    }
}

/// Parses as much of `text` as can be trusted. A table may be opened again, as a user does who adds
/// `[hosts.pi]` below setup's `hosts.pi.preset`, and then the result has several pieces.
pub fn parse_toml(text: &str, slips: &mut Vec<Slip>) -> Vec<Table> {
    let mut text = text.to_owned();
    let mut pieces = Vec::new();
    // The known hosts' tables may all be opened again.
    for repairs_left in (0..=MOST_REPAIRS + super::hosts::KNOWN_HOSTS.len()).rev() {
        let error = match text.parse::<Table>() {
            Ok(table) => {
                pieces.push(table);
                break;
            }
            Err(error) => error,
        };
        let at = text.floor_char_boundary(error.span().map_or(0, |span| span.start));
        let start = text[..at].rfind('\n').map_or(0, |newline| newline + 1);
        let end = text[at..].find('\n').map_or(text.len(), |newline| at + newline);
        let line = text[start..end].trim();
        let lines_before = text[..start].matches('\n').count();
        let problem = super::formats::toml_problem(&text, &error);
        // If the text before the line is not whole, the line is inside a value.
        let before = text[..start].parse::<Table>().ok().filter(|_| repairs_left > 0);
        let is_header = line.starts_with('[') || (line.ends_with(']') && !line.contains('='));
        match before {
            Some(before) if is_header && line.parse::<Table>().is_ok() && !before.is_empty() => {
                pieces.push(before);
                text.replace_range(..start, &"\n".repeat(lines_before));
            }
            Some(_) if !is_header && !line.is_empty() => {
                // Several keys may have run together, as where lines end in CR.
                let keys = line.rsplit_once('=').map_or(line, |(keys, _)| keys);
                slips.push(Slip { mistake: Mistake::BadLine(problem), risk: Risk::of(keys) });
                text.replace_range(start..end, "");
            }
            before => {
                let unread = &text[if before.is_some() { start } else { 0 }..];
                let lines = unread.lines().filter(|line| !line.trim_start().starts_with('#'));
                let risk = lines.map(Risk::of).fold(Risk::Preset, Risk::max);
                let mistake = if before.is_some() {
                    Mistake::BadRest(problem)
                } else {
                    Mistake::BadFile(problem)
                };
                slips.push(Slip { mistake, risk });
                pieces.extend(before);
                break;
            }
        }
    }
    pieces
}
