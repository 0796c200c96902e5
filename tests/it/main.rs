//! The real binary, with real shells, PTYs and sockets.

mod attach;
mod awkward_bytes;
mod daemon;
mod digest;
mod dropped_text;
mod files;
mod host_directories;
mod imports;
mod labelled;
mod library;
mod like_bash;
mod limits;
mod live;
mod log;
mod masking;
mod mcp;
mod mcp_client;
mod mcp_habits;
mod mcp_hard_cases;
mod mcp_places;
mod one_shot;
mod own_rules;
#[cfg(portable)]
mod portable;
mod presets;
mod project;
mod protocol;
#[cfg(not(portable))]
mod sandbox;
mod sessions;
mod setup;
mod snapshots;
mod spill_files;
mod support;
mod upstream;
