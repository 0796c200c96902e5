//! `tailcap clean`: quota and expiry now, in every spill directory that is configured.

use serde_json::json;

use super::config::{Config, Tool, Via};
use super::print;
use crate::output::{notes, size};
use crate::sys::sweep::sweep;
use crate::tools::Failure;

pub fn clean(config: &Config, all: bool) -> Result<(), Failure> {
    let mut seen = Vec::new();
    for tool in Tool::ALL {
        let settings = config.settings(tool, Via::Shell);
        let mut spill = settings.run.shaping.spill;
        if seen.contains(&spill.dir) {
            continue;
        }
        if all {
            spill.expiry_secs = 0;
        }
        let dir = spill.dir.display();
        let swept = sweep(&spill, None, None).map_err(Failure::cannot(format_args!("clean {dir}")))?;
        if settings.json {
            print::as_json(&json!({
                "dir": spill.dir,
                "removed_files": swept.removed_files,
                "removed_bytes": swept.removed_bytes,
                "kept_files": swept.kept_files,
                "kept_bytes": swept.kept_bytes,
            }))?;
        } else {
            let amount =
                |files, bytes| format!("{} ({})", notes::count(files, "spill file"), size::rounded(bytes));
            let removed = amount(swept.removed_files, swept.removed_bytes);
            print::document(&format!(
                "{dir}: removed {removed}, kept {}.\n",
                amount(swept.kept_files, swept.kept_bytes)
            ))?;
        }
        seen.push(spill.dir);
    }
    Ok(())
}
