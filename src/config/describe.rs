//! What an agent is told about the limits, generated from the values that do the cutting.

use super::hosts::record::Entrance;
use super::hosts::{self, Host};
use super::{Config, Via};
use crate::files::{FIND_RESULTS, GREP_LINE_CHARS, GREP_MATCHES};
use crate::mask::Mask;
use crate::options::{Settings, Tool};
use crate::output::{CapUnit, Hints, Keep, Limits};
use crate::text::{count, seconds, size};

const MASKING: &str = " A secret is shown as a marker: never write one back. Where it is just a \
    NAME, commands can use $NAME.";

const UPSTREAM: &str = " If you do filter a build, a note \"Before the filter\" gives its real status and a \
    file with all its output, so read that and do not run it again.";

fn bytes(count: usize) -> String {
    size::exact(count as u64)
}

/// The caps on the whole reply, as a sentence with a leading space, or nothing.
pub fn reply_caps(limits: &Limits) -> String {
    let most = |unit, failed| limits.cap(unit, failed).map(|cap| cap.max);
    let usual = most(CapUnit::Bytes, false);
    let failing = most(CapUnit::Bytes, true);
    let caps = [
        most(CapUnit::Lines, false).map(|lines| format!("{lines} lines")),
        usual.map(bytes),
        failing.filter(|_| failing != usual).map(|max| format!("{} on failure", bytes(max))),
    ];
    let caps: Vec<_> = caps.into_iter().flatten().collect();
    if caps.is_empty() {
        String::new()
    } else {
        format!(" The whole reply, notes included, is at most {}.", caps.join(", "))
    }
}

/// The lower of a limit on the output and the cap on the whole reply.
fn tightest(limits: &Limits, own: usize, unit: CapUnit) -> usize {
    limits.cap(unit, false).map_or(own, |cap| cap.max.min(own))
}

/// How much of a command's output is shown, as in "2000 lines or 50KB, whichever is less".
pub fn most_shown(limits: &Limits) -> String {
    let lines = count(tightest(limits, limits.max_lines, CapUnit::Lines) as u64, "line");
    format!(
        "{lines} or {}, whichever is less",
        bytes(tightest(limits, limits.max_bytes, CapUnit::Bytes))
    )
}

/// Describes how much one tool's replies hold, and how to get the rest.
pub fn limits_of(tool: Tool, settings: &Settings) -> String {
    let limits = &settings.limits;
    let max_lines = tightest(limits, limits.max_lines, CapUnit::Lines) as u64;
    let most_bytes = bytes(tightest(limits, limits.max_bytes, CapUnit::Bytes));
    let most = |default: u64| settings.limit.unwrap_or(default).min(max_lines);
    let offset = limits.hints.argument("offset", "N");
    match tool {
        Tool::Bash | Tool::Filter | Tool::Session => {
            let most = most_shown(limits);
            let shown = match limits.keep {
                Keep::Tail => format!("Output is cut to its last {most}"),
                Keep::Head => format!("Output is cut to its first {most}"),
                Keep::Both => format!("Output is cut to both ends, in all {most}"),
                Keep::Digest => format!(
                    "A log of a build or of tests comes back as a digest: passing tests, progress \
                     and repeats are left out, each gap is marked, and the rest is unchanged. So do \
                     not pipe into tail, head or grep to shorten it. Other output comes whole. A \
                     reply holds at most {most}"
                ),
            };
            let timeout = settings.timeout.0.filter(|_| tool == Tool::Bash);
            let timeout =
                timeout.map(|timeout| format!(" A command is ended after {}.", seconds(timeout)));
            format!(
                "{shown}; the footer then gives the lines shown and a file with the full output \
                 (up to {}).{}{}{}",
                size::exact(settings.spill.max_bytes),
                timeout.unwrap_or_default(),
                if settings.upstream && tool != Tool::Filter { UPSTREAM } else { "" },
                if settings.mask == Mask::Off { "" } else { MASKING }
            )
        }
        Tool::Read => format!(
            "A page is at most {} or {most_bytes}; go on with {offset}, or within a longer line \
             with {}.",
            count(most(u64::MAX), "line"),
            limits.hints.argument("column", "BYTE")
        ),
        Tool::Grep => format!(
            "It gives at most {} or {most_bytes}, each line cut to {GREP_LINE_CHARS} characters \
             around its match.",
            count(most(GREP_MATCHES), "matching line")
        ),
        Tool::Find => {
            format!("It gives at most {} or {most_bytes}.", count(most(FIND_RESULTS), "result"))
        }
    }
}

/// `tailcap describe`: a paragraph for a prompt or AGENTS.md.
pub fn paragraph(config: &Config) -> String {
    shell_paragraph(|tool| config.settings(tool, Via::Description), config.outer_call().is_some())
}

/// The paragraph for a host that has tailcap as its shell. Its commands name no socket or sandbox,
/// since the host's commands already run there.
pub fn shell_instructions(config: &Config, host: Option<&Host>, program: &str) -> String {
    let entrance =
        host.and_then(|host| hosts::known(&host.name)?.shell.as_ref()).map(|shell| &shell.entrance);
    let settings = |tool| {
        let mut settings = config.settings_behind(host, tool, Via::Shell);
        settings.limits.hints = Hints::Shell { program: program.to_owned(), flags: String::new() };
        // A hook sees only what the filter has let through.
        settings.upstream &= entrance != Some(&Entrance::Hook);
        settings
    };
    let mut text = shell_paragraph(settings, false);
    if entrance == Some(&Entrance::StartUpFile) {
        text.insert_str(
            text.trim_end().len(),
            " Sessions need a socket, so they work only outside your sandbox. A command that \
                 has a terminal, or that you run from a script, does not go through tailcap.",
        );
    }
    text
}

/// The paragraph for a host that has tailcap as an MCP server. It holds whether or not tailcap is
/// also that host's shell.
pub fn mcp_instructions(config: &Config, host: Option<&Host>) -> String {
    let settings = |tool| config.settings_behind(host, tool, Via::Mcp { client_name: "" });
    let of = |tool| limits_of(tool, &settings(tool));
    let bash = settings(Tool::Bash);
    let commands = of(Tool::Bash) + &reply_caps(&bash.limits);
    let plain = match bash.limits.keep {
        Keep::Digest => {
            " For the plain text in place of a digest, call `bash` with `keep=\"tail\"`."
        }
        Keep::Tail | Keep::Head | Keep::Both => "",
    };
    let sessions =
        Some(of(Tool::Session)).filter(|sessions| !commands.starts_with(sessions.as_str()));
    format!(
        "The MCP server `tailcap` has the tools `bash`, `read`, `grep`, `find` and `session`. What \
         follows is about those tools, and not about your built-in ones. Run commands with its \
         `bash`. {commands}{plain} Whitespace is kept and colour is removed. To see what was cut, \
         read or search that file rather than run the command again. `read` reads a file. {} \
         `grep` searches files. {} `find` lists files. {} Every cut ends with a note in square \
         brackets that says how to get the rest. For programs that need a terminal or outlast a \
         call, use `session` with the action `start`, then `exec`, `send`, `wait` and `stop`.{}\n",
        of(Tool::Read),
        of(Tool::Grep),
        of(Tool::Find),
        in_a_session(sessions)
    )
}

fn in_a_session(limits: Option<String>) -> String {
    limits.map(|limits| format!(" In a session: {limits}")).unwrap_or_default()
}

fn shell_paragraph(settings: impl Fn(Tool) -> Settings, is_nested: bool) -> String {
    let bash = settings(Tool::Bash);
    let (program, target) = match &bash.limits.hints {
        Hints::Shell { program, flags: target } => (program.as_str(), target.as_str()),
        Hints::Mcp { flags: target } => ("tailcap", target.as_str()),
        Hints::Coreutils => ("tailcap", ""),
    };
    let commands = limits_of(Tool::Bash, &bash) + &reply_caps(&bash.limits);
    let of = |tool| limits_of(tool, &settings(tool));
    let sessions = Some(of(Tool::Session))
        .filter(|sessions| !commands.starts_with(sessions.as_str()) && !is_nested);
    let plain = if bash.limits.keep == Keep::Digest {
        format!(
            " For the plain text in place of a digest, run `{program} --keep=tail{target} -c \
             COMMAND`."
        )
    } else {
        String::new()
    };
    format!(
        "Shell commands run through tailcap. {commands}{plain} Whitespace is kept and colour is \
         removed. To see what was cut, read or search that file rather than run the command again. \
         `{program} read FILE{target}` reads a file. {} `{program} grep PATTERN [PATH]{target}` \
         searches files. {} `{program} find GLOB [PATH]{target}` lists files. {} Every cut ends \
         with a note in square brackets that says how to get the rest. For programs that need a \
         terminal or outlast a call, use `{program} session start NAME{target}`, then `session \
         exec`, `send`, `wait` and `stop`.{}\n",
        of(Tool::Read),
        of(Tool::Grep),
        of(Tool::Find),
        in_a_session(sessions)
    )
}
