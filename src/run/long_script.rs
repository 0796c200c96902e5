//! Hands the shell a script that is too long to be an argument.

use std::ffi::OsStr;
use std::io::{self, ErrorKind};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::process::Command;

use crate::sys::{self, LONGEST_ARGUMENT, process};

/// Adds the shell's arguments to `command`. A long script goes into a file in memory, and a short
/// one that evaluates it takes its place. Unlike running or sourcing a file, that keeps `$0`, the
/// positional parameters, standard input and the line numbers as they are with `-c`.
pub fn add_arguments(command: &mut Command, arguments: &[&OsStr]) -> io::Result<()> {
    let Some((before, [script, after @ ..])) =
        long_script_at(arguments).map(|at| arguments.split_at(at))
    else {
        command.args(arguments);
        return Ok(());
    };
    if script.len() as u64 >= process::file_size_limit() {
        return Err(ErrorKind::FileTooLarge.into());
    }
    let file = sys::memory_file()?;
    // The NUL ends the text for `read`, which would otherwise fail at the end of the file.
    file.write_all_at(&[script.as_bytes(), b"\0"].concat(), 0)?;
    let fd = file.as_raw_fd();
    let is_bash = command.get_program().as_bytes().ends_with(b"bash");
    let reader = if is_bash {
        // Counting bytes is quicker than decoding characters, and safe with any encoding.
        let text = "BASH_EXECUTION_STRING";
        format!(r#"LC_ALL=C IFS= read -rd '' -u {fd} {text}; exec {fd}<&-; eval -- "${text}""#)
    } else {
        format!(r#"eval "exec {fd}<&-; $(command -p tr -d '\000' <&{fd})""#)
    };
    command.args(before).arg(reader).args(after);
    process::pass_on(command, file);
    Ok(())
}

/// Where the script is, if it is too long. A script with a NUL is left to be refused like any other
/// argument.
fn long_script_at(arguments: &[&OsStr]) -> Option<usize> {
    let at = arguments.iter().position(|argument| argument.len() >= LONGEST_ARGUMENT)?;
    let is_flag = |word: &[u8]| matches!(word, [b'-' | b'+', ..]);
    let mut has_c = false;
    let mut takes_value = false;
    for word in arguments[..at].iter().map(|word| word.as_bytes()) {
        if !is_flag(word) && !takes_value {
            return None;
        }
        let is_short = is_flag(word) && !word.starts_with(b"--");
        has_c |= is_short && word.contains(&b'c');
        takes_value = is_short && matches!(word.last(), Some(b'o' | b'O'));
    }
    (has_c && !arguments[at].as_bytes().contains(&0)).then_some(at)
}
