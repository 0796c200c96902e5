//! Which of the sequences that draw nothing are the ones that programs really send to a terminal.
//! Any other may be a stray ESC that has swallowed the text after it.

use super::parser::Csi;

/// What a control string holds.
pub enum Payload {
    /// A query or a setting.
    Command,
    /// A window's title or a link's address.
    Decoration,
    /// An image, or anything unknown.
    Content,
}

/// `kind` is the byte that opened the string, and `head` the start of its body.
pub fn payload(kind: u8, head: &[u8]) -> Payload {
    let (number, rest) =
        head.split_at(head.iter().take_while(|byte| byte.is_ascii_digit()).count());
    match (kind, number) {
        (b']', b"0" | b"1" | b"2" | b"7" | b"8") | (b'k', _) => Payload::Decoration,
        // Colours, the cursor, and the marks that shells put around their prompts.
        (b']', b"4" | b"10" | b"11" | b"12" | b"22" | b"104" | b"110" | b"111" | b"112") => {
            Payload::Command
        }
        (b']', b"133" | b"633" | b"3008") => Payload::Command,
        // The progress of a build, for the task bar.
        (b']', b"9") if rest.starts_with(b";4;") => Payload::Command,
        (b'P', _) if head.starts_with(b"$q") || head.starts_with(b"+q") => Payload::Command,
        _ => Payload::Content,
    }
}

/// For a short sequence, without its ESC: character sets, keypad modes, tab stops and line sizes.
pub fn is_known_escape(sequence: &[u8]) -> bool {
    matches!(
        sequence,
        [b'=' | b'>' | b'H' | b'\\']
            | [b'(' | b')' | b'*' | b'+', b'0' | b'A' | b'B' | b'U']
            | [b'%', b'G' | b'@']
            | [b'#', b'3'..=b'6']
    )
}

/// For a sequence that the cleaner does not act on: queries, modes and the shape of the cursor.
pub fn is_known_csi(csi: Csi<'_>) -> bool {
    match csi.parameters {
        [] => matches!(csi.action, b'c' | b'g'),
        [b'<'..=b'?', rest @ ..] => rest.len() <= 32,
        [b'0'..=b'9', .., b' ' | b'$' | b'"'] | [b' ' | b'!' | b'#'] => {
            matches!(csi.action, b'p' | b'q' | b'{' | b'}')
        }
        _ => csi.is_standard() && b"JKcghilnqt".contains(&csi.action),
    }
}
