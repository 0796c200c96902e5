//! Reaching a bash behind a command such as `ssh`, with nothing but its terminal to talk through.

use std::fmt::Write;

/// A terminal cuts a typed line, on some systems at 1024 bytes.
const LONGEST_LINE: usize = 700;

const NO_TERMINAL: &str =
    "tailcap: the far shell has no terminal. Give ssh the flag -t, and docker or kubectl -it";

/// The further words that make the command behind `--via` start a shell, whose first prompt is a
/// mark. `mark` is the start of each mark, after its ESC.
///
/// `docker exec` passes the words on as they are, and `ssh` joins them for another shell to split
/// again. They work both ways. As they are, bash runs the first script, and the words after it are
/// unused arguments. Joined, the two lone quotes make that script the name of a start-up file,
/// which is not read, and bash runs the second.
pub fn words_to_start(mark: &str) -> Vec<String> {
    let arguments = super::shell::Shell::Bash.arguments().join(" ");
    // An interactive bash would shorten the user's history file.
    let script = format!(
        "[ -t 0 ] || {{ echo \"{NO_TERMINAL}\"; exit 125; }}; HISTFILE=/dev/null \
         PS1=\"\\e{mark}P0\\a\" exec -a bash \"$BASH\" {arguments}"
    );
    let words =
        ["bash", "--norc", "--rcfile", "'", "-c", &script, "'", "-c", &format!("'{script}'")];
    words.map(str::to_owned).into()
}

/// `script` as one word of bash that can be typed: plain ASCII, in short lines.
pub fn typed_word(script: &[u8]) -> String {
    let mut word = "$'".to_owned();
    let mut line_start = 0;
    for byte in script {
        if word.len() - line_start >= LONGEST_LINE {
            word += "'\\\n";
            line_start = word.len();
            word += "$'";
        }
        match byte {
            b'\\' | b'\'' | ..b' ' | 0x7f.. => _ = write!(word, "\\x{byte:02x}"),
            _ => word.push(char::from(*byte)),
        }
    }
    word + "'"
}
