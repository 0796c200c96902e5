//! The script that an agent starts as its shell. It leads to the binary, and outlasts it: without
//! the binary, the agent has its plain shell.

use std::path::{Path, PathBuf};

use super::agents::Agent;
use super::error::{SetupError, no_home};
use super::files::{self, Staged};
use super::shell::Shell;
use crate::config::directories;
use crate::failure::Failure;
use crate::options::{Settings, Target};
use crate::sys::program::{find_shell, is_executable};
use crate::text::quote;

/// Ends the script if a variable or the config file names a sandbox or a socket.
const REFUSE_IF_REMOTE: &str = r#"for tailcap_variable in "${!TAILCAP_@}"; do
    [[ $tailcap_variable == *_SANDBOX || $tailcap_variable == *_SOCKET ]] && [[ ${!tailcap_variable} ]] &&
        tailcap_refuse
done
tailcap_config=${XDG_CONFIG_HOME:-$HOME/.config}/tailcap/config.toml
if [[ -f $tailcap_config ]]; then
    while read -r tailcap_line || [[ $tailcap_line ]]; do
        case ${tailcap_line%%#*} in *sandbox*=* | *socket*=*) tailcap_refuse ;; esac
    done <"$tailcap_config"
fi
"#;

/// The launcher's name says which shell stands behind it, both to tailcap and to the agent, which
/// chooses the start-up files by it. Claude Code looks for `bash` or `zsh` in the name, and
/// opencode for exactly `zsh`.
fn name_for(shell: Shell) -> &'static str {
    match shell {
        Shell::Bash => "tailcap-bash",
        Shell::Zsh => "zsh",
    }
}

pub struct Launcher {
    pub path: PathBuf,
    text: String,
    /// What it does, for the user.
    purpose: String,
}

impl Launcher {
    pub fn new(
        agent: Agent,
        binary: &Path,
        shell: Shell,
        settings: &Settings,
    ) -> Result<Self, Failure> {
        let directory = directory_for(agent).ok_or_else(no_home)?;
        let purpose = match &settings.target {
            Target::Local => format!("{}, or the plain shell if that is gone", quote(binary)),
            target @ (Target::Socket(_) | Target::Sandbox(_)) => {
                format!("{} with{}", quote(binary), target.as_flag())
            }
        };
        Ok(Self::of_text(
            directory.join(name_for(shell)),
            script(binary, shell, settings)?,
            purpose,
        ))
    }

    pub fn of_text(path: PathBuf, text: String, purpose: String) -> Self {
        Self { path, text, purpose }
    }

    /// Describes what [`Launcher::make`] would do. Returns `None` if the launcher is already up to
    /// date.
    pub fn pending(&self) -> Option<String> {
        let is_there = is_script(&self.path)
            && files::read(&self.path).is_ok_and(|old| old.as_ref() == Some(&self.text));
        if !is_there || !is_executable(&self.path) {
            Some(format!("A script at {}, which starts {}\n", quote(&self.path), self.purpose))
        } else {
            None
        }
    }

    pub fn make(&self) -> Result<(), Failure> {
        Staged::new(&self.path, &self.text, 0o755)?.commit()
    }
}

fn directory_for(agent: Agent) -> Option<PathBuf> {
    Some(directories::data()?.join("tailcap").join(agent.name()))
}

/// The first release pointed agents at a link to the binary, which is gone when that is.
pub fn is_script(launcher: &Path) -> bool {
    !launcher.is_symlink() && launcher.metadata().is_ok_and(|file| file.len() < 64 << 10)
}

/// It is a script for bash, because `sh` would drop exported functions from the environment. With
/// `-p`, bash passes them on without defining them, and does not read `BASH_ENV` a second time.
fn script(binary: &Path, shell: Shell, settings: &Settings) -> Result<String, Failure> {
    let find = |name: &str| {
        // Where a link on `PATH` leads may change with an upgrade.
        let usual = Path::new("/bin").join(name);
        let found = find_shell(&usual).or_else(|| find_shell(Path::new(name)));
        found.ok_or_else(|| Failure::from(SetupError::NoShell { name: name.to_string() }))
    };
    let bash = find("bash")?;
    let (name, plain) = match shell {
        Shell::Bash => ("bash", "\"$BASH\"".to_owned()),
        Shell::Zsh => ("zsh", find("zsh").map_or_else(|_| "zsh".to_owned(), quote)),
    };
    let without_binary = match settings.target {
        Target::Local => format!("{REFUSE_IF_REMOTE}exec -a {name} {plain} \"$@\"\n"),
        Target::Socket(_) | Target::Sandbox(_) => "tailcap_refuse\n".to_owned(),
    };
    Ok(format!(
        r#"#!{bash} -p
# Made by `tailcap setup`.
set +p
tailcap_binary={binary}
{target}if [[ -f $tailcap_binary && -x $tailcap_binary ]]; then
    exec -a "$0" "$tailcap_binary" "$@"
fi
tailcap_refuse() {{
    echo "tailcap: $tailcap_binary is gone, and commands are meant for a sandbox or a socket, so nothing was run" >&2
    exit 125
}}
{without_binary}"#,
        bash = bash.display(),
        binary = quote(binary),
        target = target_variables(shell, settings),
    ))
}

/// These are variables rather than flags, because flags are repeated in hints, and the agent's
/// hinted commands already run inside the sandbox or daemon.
fn target_variables(shell: Shell, settings: &Settings) -> String {
    let target = match &settings.target {
        Target::Local => return String::new(),
        Target::Socket(path) => format!("TAILCAP_SOCKET={}", quote(path)),
        Target::Sandbox(name) => format!("TAILCAP_SANDBOX={name}"),
    };
    let mut lines = format!("unset TAILCAP_SOCKET TAILCAP_SANDBOX\nexport {target}\n");
    if !settings.env.is_empty() {
        lines += &format!("export TAILCAP_ENV={}\n", quote(settings.env.join(",")));
    }
    if shell == Shell::Zsh {
        lines += "export TAILCAP_BASH_SHELL=zsh\n";
    }
    lines
}

/// What a launcher tells of the set-up that made it.
pub struct Facts {
    /// Whether it lies where setup makes this agent's launcher, on this machine.
    pub is_ours: bool,
    pub binary: PathBuf,
    pub target_flags: String,
}

fn text_of(launcher: &Path) -> String {
    if is_script(launcher)
        && let Ok(Some(text)) = files::read(launcher)
    {
        text
    } else {
        String::new()
    }
}

/// The binary that a launcher starts, or the launcher itself if it does not tell.
pub fn binary_of(launcher: &Path) -> PathBuf {
    let text = text_of(launcher);
    let named = text.lines().find_map(|line| line.strip_prefix("tailcap_binary="));
    named.filter(|it| it.starts_with('/')).map_or(launcher, Path::new).to_owned()
}

/// `None` unless `path` is plainly a launcher, on this machine or on another.
pub fn facts_of(agent: Agent, path: &Path) -> Option<Facts> {
    let is_for_zsh =
        path.ends_with(Path::new("tailcap").join(agent.name()).join(name_for(Shell::Zsh)));
    if !is_for_zsh && !path.ends_with(name_for(Shell::Bash)) {
        return None;
    }
    let text = text_of(path);
    let after = |start: &str| text.lines().find_map(|line| line.strip_prefix(start));
    let flags =
        [("socket", "SOCKET"), ("sandbox", "SANDBOX"), ("env", "ENV")].map(|(flag, variable)| {
            let value = after(&format!("export TAILCAP_{variable}="))?.split(" TAILCAP_").next()?;
            Some(format!(" --{flag}={value}"))
        });
    Some(Facts {
        is_ours: path.parent() == directory_for(agent).as_deref(),
        binary: binary_of(path),
        target_flags: flags.into_iter().flatten().collect(),
    })
}
