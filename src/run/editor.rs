//! Stands in for git's editor in a one-shot command.
//!
//! `GIT_EDITOR` beats every other way to name an editor, so it cannot simply be `:`. It names this
//! helper, which runs the editor that the command asked for, and passes over those that are meant
//! for a person.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use nix::sys::signal::Signal;

use super::error::RunError;
use super::start_failure;
use crate::command::has;
use crate::failure::Failure;
use crate::sys::helper::Helper;
use crate::sys::process;
use crate::sys::tree::{RECHECK, Tree};
use crate::text::quote;

/// Editors that take keys from a terminal.
pub(super) const IN_TERMINAL: &str = "vi view vim vim.basic vim.tiny vim.nox vim.gtk3 nvi nvim \
    vimdiff nano pico editor sensible-editor emacs emacs-nox emacs-gtk micro hx helix kak joe jed \
    mg ne mcedit vis";

/// Editors that open a window, and wait until a person closes it.
const IN_WINDOW: &str = "code code-insiders codium cursor windsurf zed zeditor subl sublime_text \
    atom mate bbedit gedit gnome-text-editor kate kwrite mousepad xed pluma geany gvim mvim \
    emacsclient idea pycharm webstorm notepad notepad++ open xdg-open";

/// A person's editor too, unless the command names it and so presumably feeds it.
const BY_LINE: &str = "ed ex";

/// The flags that make an editor from the first two lists run a script.
const BATCH_FLAGS: &str = "-s -es -Es --headless --batch -batch --script";

/// In git's order of preference, after `core.editor`.
const VARIABLES: [&str; 2] = ["VISUAL", "EDITOR"];

/// How long an editor may take if the command did not name it. It may be one that we do not know,
/// with a window.
const INHERITED_TIMEOUT: Duration = Duration::from_secs(10);

/// The value for `GIT_EDITOR`. It carries the caller's editors, so that the helper can tell them
/// from the command's.
pub(super) fn stand_in() -> OsString {
    let Some(program) = crate::sys::program::own_path() else { return ":".into() };
    let mut line = quoted_for_sh(program.as_os_str());
    for word in Helper::Editor.arguments() {
        line.extend([b" ", word.as_bytes()].concat());
    }
    for inherited in VARIABLES.into_iter().filter_map(std::env::var_os) {
        line.push(b' ');
        line.extend(quoted_for_sh(&inherited));
    }
    OsString::from_vec(line)
}

/// Git hands the line to `sh`, which may lack the `$'...'` of [`quote`].
fn quoted_for_sh(word: &OsStr) -> Vec<u8> {
    let pieces: Vec<_> = word.as_bytes().split(|byte| *byte == b'\'').collect();
    [&b"'"[..], &pieces.join(&b"'\\''"[..]), b"'"].concat()
}

struct Editor {
    /// A line of shell, to which the file is added.
    line: OsString,
    /// Whether it comes from the caller's environment or a config file, and not from the command.
    is_inherited: bool,
}

impl Editor {
    /// Whether to pass it over. An editor for a terminal does run if the command names it: it may
    /// have been given a script, and otherwise it is ended with a note once it waits for keys.
    fn is_for_a_person(&self) -> bool {
        let line = self.line.to_string_lossy();
        let words: Vec<_> =
            line.split_ascii_whitespace().map(|word| word.trim_matches(['\'', '"'])).collect();
        let program = match line.trim_start().split_at_checked(1) {
            Some((mark @ ("'" | "\""), rest)) => rest.split(mark).next(),
            _ => words.iter().copied().find(|word| *word != "env" && !word.contains('=')),
        };
        let name = program.and_then(|path| path.rsplit(['/', '\\']).next()).unwrap_or_default();
        let is = |names| has(names, name.trim_end_matches(".exe"));
        let has_flag = |flags| words.iter().any(|word| has(flags, word));
        let is_scripted =
            has_flag(BATCH_FLAGS) || has_flag("wq wq! +wq -cwq x +x") || line.contains('<');
        let waits_for_window = is(IN_WINDOW) || (self.is_inherited && has_flag("--wait"));
        !is_scripted
            && (waits_for_window || (self.is_inherited && (is(IN_TERMINAL) || is(BY_LINE))))
    }
}

/// `core.editor`, as the git that called us sees it. It passes its `-c` options on in the
/// environment.
fn configured() -> Option<Editor> {
    let mut git = Command::new("git");
    git.args(["config", "--show-scope", "--null", "--get", "core.editor"]);
    let answer = git.stdin(Stdio::null()).stderr(Stdio::null()).output().ok()?.stdout;
    let mut fields = answer.split(|byte| *byte == 0);
    let scope = fields.next()?;
    let line = fields.next()?;
    Some(Editor { line: OsStr::from_bytes(line).to_owned(), is_inherited: scope != b"command" })
}

/// The helper itself. `arguments` are the caller's editors, and then the file. Returns the status
/// to exit with. If there is no editor to run, the file stays as it is, and git takes that as
/// accepting its text.
pub fn edit(arguments: &[OsString]) -> Result<u8, Failure> {
    let Some((file, inherited)) = arguments.split_last() else { return Ok(0) };
    let from_variables = VARIABLES.into_iter().filter_map(std::env::var_os);
    let from_variables =
        from_variables.map(|line| Editor { is_inherited: inherited.contains(&line), line });
    let mut editors = configured().into_iter().chain(from_variables);
    let Some(editor) = editors.find(|editor| !editor.line.is_empty() && !editor.is_for_a_person())
    else {
        return Ok(0);
    };
    let mut script = editor.line.clone();
    script.push(" \"$@\"");
    let mut command = Command::new("/bin/sh");
    // An editor that defers to `GIT_EDITOR` must not come back here.
    command.arg("-c").args([&script, &editor.line, file]).env("GIT_EDITOR", ":");
    if editor.is_inherited {
        run_within_timeout(command, &editor.line)
    } else {
        let error = command.exec();
        Err(start_failure(&command, &error))
    }
}

fn run_within_timeout(mut command: Command, line: &OsStr) -> Result<u8, Failure> {
    let tree = Tree::begin();
    let started = Instant::now();
    let child = tree.spawn(&mut command, None).map_err(|error| start_failure(&command, &error))?;
    while started.elapsed() < INHERITED_TIMEOUT {
        if let Some((_, exit)) = std::iter::from_fn(process::reap).find(|(pid, _)| *pid == child) {
            return Ok(exit.status());
        }
        std::thread::sleep(RECHECK.min(started.elapsed()));
    }
    tree.end_and_wait(&[Signal::SIGTERM]);
    Err(RunError::EditorTimedOut { editor: quote(line), after: INHERITED_TIMEOUT }.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_editor_is_for_a_person_unless_it_has_a_script() {
        let is_passed_over =
            |line: &str, is_inherited| Editor { line: line.into(), is_inherited }.is_for_a_person();
        for line in [
            "vim",
            "/usr/bin/nano -w",
            "vim -c startinsert",
            "env A=1 nvim",
            "ed",
            "new-editor --wait",
        ] {
            assert!(is_passed_over(line, true) && !is_passed_over(line, false), "{line}");
        }
        for line in
            ["code --wait", "'/opt/Sublime Text/subl' -n -w", "emacsclient -c", "notepad.exe"]
        {
            assert!(is_passed_over(line, true) && is_passed_over(line, false), "{line}");
        }
        for line in [
            "sed -i 2s/pick/fixup/",
            "vim -c 1d -c wq",
            "ed -s",
            "cp code",
            "echo open >",
            "true",
            "./edit.sh",
        ] {
            assert!(!is_passed_over(line, true) && !is_passed_over(line, false), "{line}");
        }
    }
}
