//! The form of a known host's record: how it is detected, its caps, and how `setup` configures it.

use std::time::Duration;

use super::location::Location;
use super::readable::Readable;
use super::variables::Passing;
use super::{Caps, Slot};
use crate::config::formats::Format;
use crate::options::values::{FEWEST_REPLY_LINES, SMALLEST_REPLY};

#[derive(Debug)]
pub struct KnownHost {
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    /// The names by which it is found on `PATH`.
    pub programs: &'static [&'static str],
    /// What it sets in the environment of its commands, as `NAME` or `NAME=VALUE`. Empty if it sets
    /// nothing.
    pub variable: &'static str,
    /// Its `clientInfo.name` over MCP.
    pub client_names: &'static [&'static str],
    pub shell_caps: Caps,
    pub mcp_caps: Caps,
    /// The files in which a user can change those caps, and the settings that do it. In both, the
    /// last wins.
    pub cap_files: &'static [Layer],
    pub cap_settings: &'static [CapSetting],
    /// A key of its settings, and a value that raises its caps. Setup writes that if the key is not
    /// set.
    pub raised_cap: Option<(&'static str, u32)>,
    /// `None` if it reads the usual temporary directory without asking.
    pub readable: Option<Readable>,
    /// Whether the host never shows the model a command's exit status.
    pub hides_status: bool,
    pub probe: Option<Probe>,
    /// The format of its settings files.
    pub format: Format,
    /// `None` if there is no safe way into its own shell tool.
    pub shell: Option<ShellSetup>,
    pub mcp: McpSetup,
    pub instructions: InstructionFiles,
}

/// Shell calls that the host makes for itself, and whose output it parses.
#[derive(Debug)]
pub struct Probe {
    /// Recognises such a call from its script, and from whether the shell is a login shell.
    pub matches: fn(script: &str, is_login: bool) -> bool,
    /// Whether the host sets its variable for these calls too, and not only for the model's
    /// commands.
    pub sets_variable: bool,
}

#[derive(Debug)]
pub struct ShellSetup {
    pub locations: &'static [Location],
    pub entrance: Entrance,
    /// Markers that the host would expand in the setting's value. A path that contains one is
    /// refused.
    pub expands: &'static [&'static str],
    /// Why its shell cannot run in a sandbox or another daemon, if it cannot.
    pub why_only_local: Option<&'static str>,
}

/// How tailcap gets between the host and the output of its shell tool.
#[derive(Debug, PartialEq, Eq)]
pub enum Entrance {
    /// A setting names the shell. It is `key`, in these tables.
    Setting {
        table: &'static [&'static str],
        key: &'static str,
        /// The switch in the same file for the host's own sandbox. With that on, the host gives the
        /// path to a shell without quotes, and its commands can reach no daemon.
        own_sandbox: Option<&'static [&'static str]>,
    },
    /// Its settings give commands variables, by which bash and zsh read a start-up file.
    StartUpFile,
    /// A hook replaces the result.
    Hook,
}

#[derive(Debug)]
pub struct McpSetup {
    pub locations: &'static [Location],
    /// The table that lists the MCP servers.
    pub servers: &'static str,
    /// The keys of tailcap's entry there. The first one must name the program.
    pub entry: &'static [(&'static str, EntryValue)],
    /// Further keys, which are written only where the user has not set them.
    pub defaults: &'static [(&'static str, EntryValue)],
    pub variables: Passing,
    /// As in [`ShellSetup::expands`].
    pub expands: &'static [&'static str],
    /// The key in a tool's `_meta` that states its longest result, which the host then does not
    /// cut.
    pub size_key: Option<&'static str>,
    /// Whether it takes a text that is JSON for a structured result, and fails the call if that is
    /// no object.
    pub parses_text: bool,
    /// How long it waits for a result, if that is known.
    pub timeout: Option<Duration>,
    /// The settings that change that, each with its unit. The last wins.
    pub timeout_settings: &'static [(Source, Duration)],
    /// Which of the host's own protections do not cover commands that come over MCP.
    pub caution: &'static str,
    /// What else the host needs before it starts the server.
    pub reminder: Option<&'static str>,
}

/// Where the host looks for the user's instructions for all projects. It reads only the first file
/// it finds.
#[derive(Debug)]
pub struct InstructionFiles {
    pub locations: &'static [Location],
    /// What a new file must start with, for the host to apply it to every request.
    pub header: &'static str,
    /// Whether it passes over a file that is empty.
    pub skips_empty: bool,
    pub borrowed: Option<BorrowedFile>,
}

/// Another host's instruction file, which this host reads for as long as it has none of its own.
#[derive(Debug)]
pub struct BorrowedFile {
    pub location: Location,
    /// The switches in the environment that turn this off.
    pub disabled_by: &'static [&'static str],
}

#[derive(Clone, Copy, Debug)]
pub enum EntryValue {
    Program,
    Arguments,
    ProgramAndArguments,
    Text(&'static str),
    List(&'static [&'static str]),
    True,
}

/// A setting of the host that changes its caps.
#[derive(Debug)]
pub struct CapSetting {
    pub source: Source,
    pub effects: &'static [Effect],
    /// Whether zero or less turns the cap off. Other hosts ignore such a value.
    pub can_be_off: bool,
}

#[derive(Debug)]
pub enum Source {
    Variable(&'static str),
    Key(&'static [&'static str]),
}

/// One of our caps, and how it follows from the setting's value.
pub type Effect = (Slot, fn(usize) -> usize);

/// Settings that the host merges with those of its other layers. Within a list of files, the first
/// wins.
#[derive(Debug)]
pub enum Layer {
    User(&'static [Location]),
    Project(Reach, &'static [&'static str]),
    /// A variable that holds the settings themselves.
    Inline(&'static str),
}

/// Where a project's files are looked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// In the working directory.
    Here,
    /// There and above, up to the top of the repository. The nearest wins.
    Repository,
    /// The same, but the host may not trust the project, so such a file can only lower a cap.
    IfTrusted,
}

/// Leaves room for the lines that the host adds.
pub fn bytes_under(cap: usize) -> usize {
    cap.saturating_sub((cap / 20).clamp(100, 1000)).max(SMALLEST_REPLY)
}

pub fn lines_under(cap: usize) -> usize {
    cap.saturating_sub((cap / 20).clamp(3, 10)).max(FEWEST_REPLY_LINES)
}
