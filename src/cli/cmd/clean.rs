//! `tailcap clean`: quota and expiry now, in every spill directory that is configured.

use std::io::ErrorKind;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::capture::sweep::{Swept, sweep};
use crate::cli::flags::SettingFlags;
use crate::cli::print;
use crate::config::{Flags, Via};
use crate::failure::Failure;
use crate::options::{Scope, Tool};
use crate::text::{count, size};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    flags: SettingFlags<{ Scope::Clean as u8 }>,
    /// Remove every finished spill file
    #[arg(long)]
    all: bool,
}

pub fn run(Arguments { flags, all }: Arguments, leading: Flags) -> Result<(), Failure> {
    let config = flags.config(leading)?;
    let mut cleaned: Vec<(PathBuf, Swept)> = Vec::new();
    for tool in Tool::ALL {
        let mut spill = config.settings(tool, Via::Shell).spill;
        if cleaned.iter().any(|(dir, _)| *dir == spill.dir) {
            continue;
        }
        if all {
            spill.expiry_secs = 0;
        }
        let swept = match sweep(&spill, &[], None) {
            Err(error) if error.kind() == ErrorKind::NotFound => Swept::default(),
            swept => {
                swept.map_err(Failure::cannot(format_args!("clean {}", spill.dir.display())))?
            }
        };
        cleaned.push((spill.dir, swept));
    }
    if config.settings(Tool::Bash, Via::Shell).json {
        print::as_json(&json!({ "directories": cleaned.iter().map(as_json).collect::<Vec<_>>() }))
    } else {
        print::document(&cleaned.iter().map(as_line).collect::<String>())
    }
}

fn as_json((dir, swept): &(PathBuf, Swept)) -> Value {
    json!({
        "dir": dir,
        "removed_files": swept.removed_files,
        "removed_bytes": swept.removed_bytes,
        "kept_files": swept.kept_files,
        "kept_bytes": swept.kept_bytes,
    })
}

fn as_line((dir, swept): &(PathBuf, Swept)) -> String {
    let amount =
        |files, bytes| format!("{} ({})", count(files, "spill file"), size::rounded(bytes));
    let removed = amount(swept.removed_files, swept.removed_bytes);
    format!(
        "{}: removed {removed}, kept {}.\n",
        dir.display(),
        amount(swept.kept_files, swept.kept_bytes)
    )
}
