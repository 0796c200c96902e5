//! Telling a bash-style command line from a subcommand, and our options from bash's.

use std::ffi::{OsStr, OsString};
use std::iter::Peekable;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::error::UsageError;
use crate::config::Flags;
use crate::options::{Key, SETTINGS, Setting, suggestion};

const BASH_LONG_OPTIONS: [&str; 14] = [
    "debug",
    "debugger",
    "dump-po-strings",
    "dump-strings",
    "help",
    "init-file",
    "login",
    "noediting",
    "noprofile",
    "norc",
    "posix",
    "pretty-print",
    "restricted",
    "verbose",
];

#[derive(Debug, PartialEq, Eq)]
pub enum Kind {
    /// `-c`: the script is the argument at this index, if there is one.
    Command {
        script: usize,
    },
    /// A script file, standard input or an interactive shell: there is no reply to make.
    RealShell,
    Subcommand,
}

#[derive(Debug)]
pub struct Invocation {
    pub kind: Kind,
    /// tailcap's own options, which are removed from the arguments.
    pub flags: Flags,
    /// All the other arguments, in order.
    pub rest: Vec<OsString>,
    /// We were called through a link such as `tailcap-bash`.
    pub as_shell: bool,
    /// That link is named after zsh.
    pub as_zsh: bool,
}

impl Invocation {
    pub fn parse(arguments: impl IntoIterator<Item = OsString>) -> Result<Self, UsageError> {
        let mut arguments = arguments.into_iter().peekable();
        let program = arguments.next().unwrap_or_default();
        let is_login = program.as_bytes().starts_with(b"-");
        let name = Path::new(&program).file_name().unwrap_or_default().to_string_lossy();
        let as_shell = is_login || name.contains("bash") || name.ends_with("sh");
        let as_zsh = name.ends_with("zsh");
        let mut flags = Flags::new();
        let mut rest = if is_login { vec!["--login".into()] } else { Vec::new() };
        let mut letters = Vec::new();
        let mut unknown = None;
        let mut operand = None;

        while let Some(argument) = arguments.next() {
            let mut values = 0;
            match argument.as_bytes() {
                b"--" | b"-" => operand = Some(rest.len() + 1),
                [b'-', b'-', long @ ..] => {
                    if let Some(flag) = our_flag(long, &mut arguments)? {
                        flags.push(flag);
                        continue;
                    }
                    let long = String::from_utf8_lossy(long);
                    values = usize::from(matches!(&*long, "rcfile" | "init-file"));
                    if !BASH_LONG_OPTIONS.contains(&&*long)
                        && !matches!(&*long, "rcfile" | "version")
                    {
                        unknown.get_or_insert(long.into_owned());
                    }
                }
                [b'-', long @ ..] if is_bash_long_option(long) => {
                    values = usize::from(matches!(long, b"rcfile" | b"init-file"));
                }
                [sign @ (b'-' | b'+'), short @ ..] if !short.is_empty() => {
                    values = short.iter().filter(|letter| matches!(letter, b'o' | b'O')).count();
                    letters.extend(short.iter().filter(|letter| *sign == b'-' || **letter == b'c'));
                }
                _ => operand = Some(rest.len()),
            }
            rest.push(argument);
            rest.extend(arguments.by_ref().take(values));
            if operand.is_some() {
                break;
            }
        }
        rest.extend(arguments);

        // With `--shell`, an unknown option is not an error, since that shell may have options that
        // bash lacks.
        let is_bash = !flags.iter().any(|(setting, _)| setting.key == Key::shell);
        if let Some(long) = unknown.filter(|_| is_bash && !as_shell) {
            let name = long.split('=').next().unwrap_or_default();
            let known = SETTINGS.iter().map(|setting| format!("--{}", setting.flag()));
            return Err(UsageError::UnknownOption {
                name: name.to_owned(),
                suggestion: suggestion(&format!("--{name}"), known),
            });
        }
        let asks_about_us =
            |first: &OsString| ["-h", "-V", "--help", "--version"].iter().any(|flag| first == flag);
        let kind = match rest.first() {
            _ if letters.contains(&b'i') => Kind::RealShell,
            _ if letters.contains(&b'c') => Kind::Command { script: operand.unwrap_or(rest.len()) },
            _ if as_shell => Kind::RealShell,
            Some(first) if operand != Some(0) && !asks_about_us(first) => Kind::RealShell,
            _ => Kind::Subcommand,
        };
        Ok(Self { kind, flags, rest, as_shell, as_zsh })
    }
}

/// Whether `name` is one of bash's long options. Bash accepts those with a single dash too, so
/// `-norc` must not be read as a group of letters that includes `-c`.
fn is_bash_long_option(name: &[u8]) -> bool {
    name == b"rcfile" || BASH_LONG_OPTIONS.iter().any(|known| known.as_bytes() == name)
}

pub fn our_flag(
    long: &[u8],
    arguments: &mut Peekable<impl Iterator<Item = OsString>>,
) -> Result<Option<(&'static Setting, OsString)>, UsageError> {
    let mut parts = long.splitn(2, |byte| *byte == b'=');
    let name = parts.next().and_then(|name| str::from_utf8(name).ok());
    let Some(setting) = name.and_then(Setting::with_flag) else { return Ok(None) };
    let about = &setting.about;
    let value = match (parts.next(), about.alone) {
        (Some(value), _) => OsStr::from_bytes(value).to_owned(),
        (None, Some(alone)) => {
            arguments.next_if(|next| about.is_choice(next)).unwrap_or_else(|| alone.into())
        }
        (None, None) => arguments.next().ok_or_else(|| UsageError::NeedsValue {
            flag: setting.flag(),
            value_name: about.value_name.unwrap_or_default(),
        })?,
    };
    Ok(Some((setting, value)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Invocation {
        Invocation::parse(line.split(' ').map(OsString::from)).unwrap()
    }

    #[test]
    fn the_script_is_found_among_bashs_flags() {
        for (line, script) in [
            ("tailcap -c S", 1),
            ("tailcap -lc S", 1),
            ("tailcap -c -l S", 2),
            ("tailcap -O extglob -c -- S", 4),
            ("tailcap --pipe --norc -euo pipefail --timeout 3 -c S --json", 4),
        ] {
            let invocation = parse(line);
            assert_eq!(invocation.kind, Kind::Command { script }, "{line}");
            assert_eq!(invocation.rest[script], "S", "{line}");
        }
    }

    #[test]
    fn options_after_the_script_are_its_arguments() {
        let invocation = parse("tailcap --raw -c S --json");
        assert_eq!((invocation.flags.len(), invocation.rest.len()), (1, 3));
    }

    #[test]
    fn without_a_command_or_with_i_it_is_the_real_shell() {
        for line in [
            "tailcap-bash",
            "tailcap-bash read",
            "tailcap-bash --version",
            "tailcap -ic S",
            "tailcap -l",
            "tailcap-bash -norc x",
            "-tailcap",
        ] {
            assert_eq!(parse(line).kind, Kind::RealShell, "{line}");
        }
        for line in ["tailcap", "tailcap --help", "tailcap --json read -c"] {
            assert_eq!(parse(line).kind, Kind::Subcommand, "{line}");
        }
    }
}
