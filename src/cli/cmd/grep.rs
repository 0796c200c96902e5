//! `tailcap grep`, which also accepts a few flags of other greps.

use crate::cli::flags::Call;
use crate::config::Flags;
use crate::failure::Failure;
use crate::options::{GrepOutput, GrepRequest};

#[derive(clap::Args)]
pub struct Arguments {
    /// List only the names of the files that match
    #[arg(short = 'l', long, alias = "files-with-matches", overrides_with = "count")]
    files: bool,
    /// List each file that matches as path:count
    #[arg(short = 'c', long)]
    count: bool,
    #[command(flatten)]
    call: Call<GrepRequest>,
    /// Flags of other greps that ask for what this one always does
    #[arg(short = 'n', short_aliases = ['r', 'R', 'E', 'H'], hide = true)]
    _implied: bool,
}

pub fn run(
    Arguments { files, count, mut call, .. }: Arguments,
    leading: Flags,
) -> Result<u8, Failure> {
    call.request.output = files.then_some(GrepOutput::Files).or(count.then_some(GrepOutput::Count));
    call.run(leading)
}
