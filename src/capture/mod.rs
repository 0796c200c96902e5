//! The one pipeline that all output takes: clean-up and masking, then the accumulator, then a spill
//! file.

mod accumulator;
mod causes;
mod embedded;
mod pipeline;
#[cfg(feature = "cli")]
pub mod project_secrets;
mod replay;
#[cfg(feature = "cli")]
pub mod rule_files;
#[cfg(feature = "cli")]
pub mod spill_file;
#[cfg(feature = "cli")]
pub mod spill_name;
mod stages;
#[cfg(feature = "cli")]
pub mod sweep;
#[cfg(test)]
mod tests;
#[cfg(feature = "cli")]
mod to_file;
mod unprocessed;

pub(crate) use self::replay::Replay;
use self::replay::read_stored;
#[cfg(feature = "cli")]
pub(crate) use self::to_file::FilePipeline;
pub use accumulator::Accumulator;
pub(crate) use accumulator::Provenance;
#[cfg(feature = "cli")]
pub(crate) use accumulator::running::{Pause, Piece};
pub use embedded::Capture;
pub(crate) use pipeline::{Pipeline, unobserved};
pub(crate) use stages::MaskingState;
