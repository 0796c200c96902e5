//! Backups that an earlier release left beside the files that it changed.

use super::agents::{Agent, Route};
use super::backups::{save, text_of};
use super::files;
use super::records::Records;
use crate::config::file;
use crate::failure::Failure;
use crate::text::quote;

/// Takes in the backups that the first release left beside users' files. Returns the report to
/// print.
pub fn gather(records: &Records) -> Result<String, Failure> {
    let mut originals = Vec::from_iter(file::path());
    originals.extend(records.routes.iter().map(|record| record.file.clone()));
    originals.extend(records.presets.iter().map(|record| record.file.clone()));
    originals.extend(records.instructions.iter().map(|record| record.file.clone()));
    for agent in Agent::all() {
        originals.extend(Route::ALL.into_iter().filter_map(|way| agent.files(way)).flatten());
        originals.extend(agent.instruction_file());
    }
    let mut report = String::new();
    for original in originals {
        let stray = original.with_added_extension("tailcap-backup");
        let Ok(Some(text)) = files::read(&stray) else { continue };
        let place = save(if text_of(&original).is_some() { &stray } else { &original }, &text)?;
        files::remove(&stray)?;
        report += &format!("Moved {} to {}\n", quote(stray), quote(place));
    }
    Ok(report)
}
