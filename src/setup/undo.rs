//! Taking back what setup changed for an agent, and nothing else.

use super::agents::{Agent, Route};
use super::binary::{self, own_name};
use super::edit::{Edit, backup_note, changed_since};
use super::records::{self, Record, Records};
use super::{files, found, instructions, preset, stray_backups};
use crate::failure::Failure;
use crate::text::quote;

/// Undoes both the shell and the MCP change, unless `only` names one. Returns the report to print.
pub fn undo(agent: Agent, only: Option<Route>) -> Result<String, Failure> {
    let _lock = records::lock()?;
    let mut records = found::load_to_undo()?;
    let moved = stray_backups::gather(&records)?;
    Ok(moved + &undo_recorded(agent, only, &mut records)?)
}

fn undo_recorded(
    agent: Agent,
    only: Option<Route>,
    records: &mut Records,
) -> Result<String, Failure> {
    let mut report = undo_routes(agent, only, records)?;
    let problems = undo_unused(agent, only, records, &mut report)?;
    let name = agent.name();
    if !problems.is_empty() {
        let rest =
            if report.is_empty() { String::new() } else { format!("{report}\nRestart {name}.\n") };
        let own_name = own_name();
        let via = only.map(|only| format!(" --via {}", only.name())).unwrap_or_default();
        return Ok(format!(
            "{rest}{problems}To finish once that is mended: {own_name} setup {name} --undo{via}\n"
        ));
    }
    if !report.is_empty() {
        return Ok(format!("{report}\nDone. Restart {name}.\n"));
    }
    found::check_readable(agent)?;
    report = format!("Nothing to undo: these settings of {name} hold no change of setup's.\n");
    for other in records.routes.iter().filter(|record| record.agent == agent) {
        report += &format!("It did change `{}` in {}\n", other.change.name(), quote(&other.file));
    }
    Ok(report)
}

fn undo_routes(
    agent: Agent,
    only: Option<Route>,
    records: &mut Records,
) -> Result<String, Failure> {
    let is_meant = |record: &Record| {
        record.agent == agent
            && only.is_none_or(|integration| integration == record.way)
            && agent.files(record.way).is_some_and(|files| files.contains(&record.file))
    };
    // Parse every file first, so that a broken one cannot leave the undo half done.
    for record in records.routes.iter().filter(|record| is_meant(record)) {
        Edit::open(&record.file, agent.format())?;
    }
    let mut report = String::new();
    while let Some(index) = records.routes.iter().rposition(is_meant) {
        let mut record = records.routes.remove(index);
        let shares = |other: &Record| {
            other.file == record.file && other.change.has_shared_key() && other.is_in_force()
        };
        if records.routes.iter().any(shares) {
            record.change.assignments.retain(|assignment| !assignment.is_shared);
        }
        let remaining = records::stage(records)?;
        report += &revert(&record)?;
        report += &binary::remove_unused_copy(&record, &records.routes)?;
        let is_shared = records.routes.iter().any(|other| other.launcher == record.launcher);
        if let Some(launcher) = record.launcher.filter(|_| !is_shared) {
            if launcher.symlink_metadata().is_ok() {
                report += &format!("Removed {}\n", quote(&launcher));
            }
            files::remove(&launcher)?;
            // This fails if anything else is in it.
            let _ = launcher.parent().map(std::fs::remove_dir);
        }
        remaining.commit()?;
    }
    Ok(report)
}

/// Takes back the instructions and the preset that no route needs any more, and returns the
/// problems with that. A broken file here must not keep the user from getting their agent back, so
/// its record stays for a later try.
fn undo_unused(
    agent: Agent,
    only: Option<Route>,
    records: &mut Records,
    report: &mut String,
) -> Result<String, Failure> {
    let is_left = |route: &&Record| route.agent == agent && route.is_in_force();
    let ways_left: Vec<_> = records.routes.iter().filter(is_left).map(|route| route.way).collect();
    let mut problems = String::new();
    let mut has_changed = false;
    let mut succeeds = |attempt: Result<String, Failure>| {
        match &attempt {
            Ok(done) => *report += done,
            Err(failure) => problems += &format!("Not taken back: {}\n", failure.message),
        }
        has_changed |= attempt.is_ok();
        attempt.is_ok()
    };
    // An agent may have several sets of settings, each with an instruction file in its directory.
    let directory = agent.instruction_file().and_then(|file| Some(file.parent()?.to_owned()));
    records.instructions.retain(|block| {
        let is_meant = block.agent == agent
            && only.is_none_or(|only| only == block.way)
            && (block.file.parent() == directory.as_deref() || !ways_left.contains(&block.way));
        !(is_meant && succeeds(instructions::revert(block)))
    });
    records
        .presets
        .retain(|it| !(it.agent == agent && ways_left.is_empty() && succeeds(preset::revert(it))));
    if has_changed {
        records::stage(records)?.commit()?;
    }
    Ok(problems)
}

fn revert(record: &Record) -> Result<String, Failure> {
    let Record { file, change, .. } = record;
    let (mut edit, document) = Edit::open(file, record.agent.format())?;
    if !change.is_in_force(&document) {
        return Ok(changed_since(&format!("`{}`", change.name()), file));
    }
    let is_exact = edit.take_back(change, &document, record.made_file)?;
    if edit.is_empty() {
        return Ok(String::new());
    }
    let staged = edit.stage()?;
    let backup = if is_exact { None } else { edit.back_up()? };
    edit.commit(staged)?;
    edit.remove_needless_backup()?;
    let backup = backup.map(backup_note).unwrap_or_default();
    Ok(edit.shown(&change.removal()) + &backup)
}
