//! What tailcap types into a session's shell, in that shell's language.

use crate::text::quote;

/// The line that calls the prompt hook. The second call is for a shell whose standard error is
/// closed.
const HOOK_CALL: &str = "{ __tailcap_status=$?; } 2>/dev/null; { __tailcap_prompt; } 3>&2 \
    2>/dev/null || __tailcap_prompt 3>&-";

/// The trap that reports what the shell's last command exported, which no prompt follows.
const AT_EXIT: &str = "{ __tailcap_leave $? || :; } 2>/dev/null";

const ARM: &str = "{ __tailcap_arm && :; } 2>/dev/null";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shell {
    Bash,
    Zsh,
}

/// What a new shell is told.
pub struct SetUp<'a> {
    /// The start of each mark, after its ESC.
    pub mark: &'a str,
    /// The paths of the file that holds each command, and of the pipe for the shell's reports. Both
    /// are empty for a shell behind `--via`.
    pub script: &'a str,
    pub reports: &'a str,
    pub reads_start_up_files: bool,
    /// Commands to run last, once the shell has reported the state that it started with.
    pub restore: &'a str,
}

impl Shell {
    pub fn name(self) -> &'static str {
        match self {
            Self::Bash => "bash",
            Self::Zsh => "zsh",
        }
    }

    /// They turn off start-up files, history, and the line editor, which would redraw the input.
    pub fn arguments(self) -> &'static [&'static str] {
        match self {
            Self::Bash => &["--norc", "--noprofile", "--noediting", "+o", "history", "-i"],
            Self::Zsh => &["-f", "+Z", "-i"],
        }
    }

    /// What the shell prints of tailcap's own workings, and what to show in its place.
    pub fn private_texts(self, script: &str) -> Vec<(String, &'static str)> {
        match self {
            Self::Zsh => Vec::new(),
            // Under `set -v`, bash prints its hooks as it does any other line. A syntax error is
            // worded as by `bash -c`.
            Self::Bash => [HOOK_CALL, AT_EXIT]
                .iter()
                .flat_map(|line| ["\r\n", "\n"].map(|end| (format!("{line}{end}"), "")))
                .chain([(format!(": {script}: "), ": -c: ")])
                .collect(),
        }
    }

    /// The script that sets a new shell up.
    ///
    /// The user's files are read by that script and not by the shell itself. They then get no
    /// input, so they cannot wait for an answer or swallow what tailcap types.
    pub fn set_up(
        self,
        SetUp { mark, script, reports, reads_start_up_files, restore }: &SetUp,
    ) -> String {
        let hook = match self {
            Self::Bash if reports.is_empty() => {
                concat!(include_str!("report_far.bash"), include_str!("hook.bash"))
            }
            Self::Bash => concat!(include_str!("report.bash"), include_str!("hook.bash")),
            Self::Zsh => include_str!("hook.zsh"),
        };
        let hook =
            hook.replace("@MARK@", mark).replace("@HOOK@", HOOK_CALL).replace("@AT_EXIT@", AT_EXIT);
        let hook = hook.replace("@SCRIPT@", &quote(script)).replace("@REPORTS@", &quote(reports));
        let files = if *reads_start_up_files {
            "\\builtin eval \"$__tailcap_read_start_up_files\" </dev/null || :"
        } else {
            ""
        };
        format!(
            "{hook}{files}\n\\builtin trap - DEBUG \
             ERR\n__tailcap_settle\n__tailcap_report\n{restore}\n:\n"
        )
    }

    /// The line that makes a new shell read the script at `path`.
    pub fn line_to_set_up(path: &str) -> String {
        format!(". {}; {ARM}\n", quote(path))
    }

    /// The same for a shell that can read no file of ours. `script` is a word to type.
    pub fn line_to_set_up_far(script: &str) -> String {
        format!("\\builtin eval {script}; {ARM}\n")
    }

    /// What [`Shell::line_to_run`] is for such a shell. The command is typed once, so tracing is
    /// off until it starts.
    pub fn line_to_run_far(script: &str) -> String {
        format!(
            "{{ __tailcap_begin_far && :; }} 2>/dev/null; \\builtin eval \
             \"$__tailcap_trace\"{script}; {ARM}\n"
        )
    }

    /// Returns the line to type to run the command in the file at `path`. The command itself is
    /// never typed, because a terminal truncates long lines. `&& :` keeps a non-zero status from
    /// triggering `set -e`. Under `set -x`, the trace of tailcap's own part of the line is
    /// discarded.
    pub fn line_to_run(self, path: &str) -> String {
        match self {
            Self::Bash => {
                let run = format!("__tailcap_begin && :; \\builtin . {}", quote(path));
                let traced = format!("{{ {run} 2>&31 31>&-; }} 31>&2 2>/dev/null");
                format!("case $- in *x*) {traced};; *) {run};; esac; {ARM}\n")
            }
            Self::Zsh => {
                let begin =
                    "{ __tailcap_load $-; \\builtin set +x; __tailcap_begin && :; } 2>/dev/null";
                format!("{begin}; \\builtin eval \"$__tailcap_command\"; {ARM}\n")
            }
        }
    }
}
