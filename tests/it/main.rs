//! The real binary, with real shells, PTYs and sockets.

mod awkward_bytes;
mod files;
mod like_bash;
mod limits;
mod one_shot;
mod sandbox;
mod setup;
mod spill_files;
mod support;
