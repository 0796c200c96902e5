//! What the records of several hosts have in common.

pub(super) use std::path::{Path, PathBuf};
pub(super) use std::time::Duration;

pub(super) use crate::config::formats::Format;
pub(super) use crate::config::hosts::location::Base::{
    self, Config, Home, UnderHome, UnderMacHome, Variable,
};
pub(super) use crate::config::hosts::location::Location;
use crate::config::hosts::location::files_in;
pub(super) use crate::config::hosts::readable::{Part, Readable};
pub(super) use crate::config::hosts::record::EntryValue::{
    Arguments, List, Program, ProgramAndArguments, Text, True,
};
pub(super) use crate::config::hosts::record::Source::{self, Key};
pub(super) use crate::config::hosts::record::{
    BorrowedFile, CapSetting, Effect, Entrance, InstructionFiles, KnownHost, Layer, McpSetup,
    Probe, Reach, ShellSetup, bytes_under, lines_under,
};
pub(super) use crate::config::hosts::variables::{self, Passing};
pub(super) use crate::config::hosts::{Caps, Slot};
pub(super) use crate::options::paths::from_variable;

/// What holds for a host unless its record says otherwise.
pub const PLAIN: KnownHost = KnownHost {
    name: "",
    aliases: &[],
    programs: &[],
    variable: "",
    client_names: &[],
    shell_caps: LINES_AND_BYTES,
    mcp_caps: LINES_AND_BYTES,
    cap_files: &[],
    cap_settings: &[],
    raised_cap: None,
    readable: None,
    hides_status: false,
    probe: None,
    format: Format::Json,
    shell: None,
    mcp: MCP_SERVERS,
    instructions: first_of(&[]),
};

/// The way in which most hosts list a server.
pub const MCP_SERVERS: McpSetup = McpSetup {
    locations: &[],
    servers: "mcpServers",
    entry: &[("command", Program), ("args", Arguments)],
    defaults: &[],
    variables: Passing::Inherited,
    expands: &[],
    size_key: None,
    parses_text: false,
    timeout: None,
    timeout_settings: &[],
    caution: "",
    reminder: None,
};

pub const SECOND: Duration = Duration::from_secs(1);
pub const MILLISECOND: Duration = Duration::from_millis(1);

pub const fn minutes(count: u64) -> Option<Duration> {
    Some(Duration::from_secs(count * 60))
}

/// The directory of the first of these settings files.
pub fn directory_of(settings: &[Location]) -> Option<PathBuf> {
    Some(files_in(settings)?.first()?.parent()?.to_owned())
}

pub const LINES_AND_BYTES: Caps = Caps { max_lines: Some(1990), ..Caps::bytes(50_000) };

pub const ALL_BYTES: &[Effect] =
    &[(Slot::SHELL_BYTES, bytes_under), (Slot::MCP_BYTES, bytes_under)];

pub const fn at(base: Base, files: &'static [&'static str]) -> Location {
    Location { base, files }
}

pub const fn first_of(locations: &'static [Location]) -> InstructionFiles {
    InstructionFiles { locations, header: "", skips_empty: false, borrowed: None }
}

pub const fn setting(source: Source, effects: &'static [Effect]) -> CapSetting {
    CapSetting { source, effects, can_be_off: false }
}

pub const fn switchable(source: Source, effects: &'static [Effect]) -> CapSetting {
    CapSetting { source, effects, can_be_off: true }
}
