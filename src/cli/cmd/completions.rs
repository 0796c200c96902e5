//! `tailcap completions`: a completion script for a shell.

use crate::cli::print;
use crate::failure::Failure;

#[derive(clap::Args)]
pub struct Arguments {
    /// The shell to complete in
    shell: clap_complete::Shell,
}

pub fn run(arguments: &Arguments, mut command: clap::Command) -> Result<(), Failure> {
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut command, "tailcap", &mut script);
    print::document(&String::from_utf8_lossy(&script))
}
