//! What the fuzz targets assert. Each `check` takes any bytes, and panics if a rule is broken.

pub mod arguments;
pub mod command_lines;
pub mod config;
pub mod digest;
mod files;
pub mod frames;
mod input;
pub mod masking;
pub mod proxy;
pub mod recovery;
#[cfg(test)]
mod replay;
mod replies;
pub mod terminal;
