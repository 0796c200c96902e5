//! `tailcap clean`: quota and expiry now, in each spill directory that is configured or a host's.

use std::io::ErrorKind;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::capture::sweep::{Swept, sweep};
use crate::cli::flags::SettingFlags;
use crate::cli::print;
use crate::config::hosts::KNOWN_HOSTS;
use crate::config::{Flags, Via};
use crate::failure::Failure;
use crate::options::{Key, Scope, Tool};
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
    let configured = Tool::ALL.map(|tool| config.settings(tool, Via::Shell).spill);
    let of_hosts =
        KNOWN_HOSTS.iter().filter_map(|host| host.readable.as_ref()?.for_sweeping(&configured[0]));
    let of_hosts = of_hosts.filter(|_| config.origin(Tool::Bash, Key::spill_dir).is_none());
    for mut spill in configured.iter().cloned().chain(of_hosts) {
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
        if swept != Swept::default() || configured.iter().any(|own| own.dir == spill.dir) {
            cleaned.push((spill.dir, swept));
        }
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
