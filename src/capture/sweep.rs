//! Quota and expiry, applied to our own finished spill files and to nothing else.

mod ledger;
mod listing;

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use self::listing::{Listed, Listing, check_time, open_to_lock};
use crate::options::SpillConfig;
use crate::output::Reply;
use crate::sys::helper::Helper;

/// The longest that a sweep may delay the caller. A helper process finishes a sweep that takes
/// longer.
const TIMEOUT: Duration = Duration::from_millis(15);

/// An agent may be about to read a file that was finished less than this long ago.
const FRESH_FOR: Duration = Duration::from_secs(600);

/// This many of the newest fresh files are kept whatever their size.
const ALWAYS_FRESH: usize = 6;

/// Up to this many are kept while they alone are within the quota, so live logs cannot push them
/// out.
const MOST_FRESH: usize = 32;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Swept {
    pub removed_files: u64,
    pub removed_bytes: u64,
    pub kept_files: u64,
    pub kept_bytes: u64,
}

/// Removes expired files, then the oldest until the quota holds. Files in use count, but are not
/// removed.
///
/// `spared` are the files that a reply has just named. If there are any, the sweep is a routine
/// one, which does nothing if the ledger of a crowded directory says that none is due.
pub fn sweep(
    config: &SpillConfig,
    spared: &[PathBuf],
    deadline: Option<Instant>,
) -> io::Result<Swept> {
    if spared.is_empty() {
        return sweep_now(config, spared, deadline);
    }
    sweep_if_due(config, spared, spared.iter().map(|path| len_of(path)).sum(), deadline)
}

/// Sweeps after a call, if its reply names new spill files.
pub fn after_reply(config: &SpillConfig, reply: &Reply) {
    let made = named_by(reply);
    if made.is_empty() {
        return;
    }
    let swept = sweep(config, &made, Some(Instant::now() + TIMEOUT));
    if swept.is_err_and(|error| error.kind() == io::ErrorKind::TimedOut)
        && let Ok(config) = serde_json::to_string(config)
    {
        // If the helper cannot be started, the next call that spills tries again.
        let _ = Helper::Sweeper.command().arg(config).args(made).env_clear().spawn();
    }
}

/// Sweeps because the file `log` has grown by `added` bytes. Returns whether it may grow further.
///
/// A file that is alone may outgrow the quota. But once several files in use exceed the quota
/// together, one stops if it has more than an equal share.
pub fn after_growth(config: &SpillConfig, log: &Path, added: u64) -> bool {
    let swept = sweep_if_due(config, &[log.to_owned()], added, None).unwrap_or_default();
    if swept.kept_bytes <= config.quota_bytes {
        return true;
    }
    let files = Listing::of(config, None).map(|listing| listing.files).unwrap_or_default();
    let in_use = files.iter().filter(|file| file.len > 0 && file.is_in_use());
    let (count, bytes) =
        in_use.fold((0, 0), |(count, bytes), file| (count + 1, file.len.saturating_add(bytes)));
    count < 2 || bytes <= config.quota_bytes || len_of(log) <= config.quota_bytes / count
}

/// Keeps the files that `reply` names from being removed, for as long as the result lives.
pub fn hold(reply: &Reply) -> Vec<File> {
    let files = named_by(reply).into_iter().filter_map(|path| open_to_lock(&path));
    files.filter(|file| file.try_lock_shared().is_ok()).collect()
}

/// The spill file of `reply`, its unprocessed copy and the files of filtered builds, as far as it
/// has them.
pub fn named_by(reply: &Reply) -> Vec<PathBuf> {
    let extent = reply.extent();
    let of_producers = extent.upstream.iter().flat_map(|producer| &producer.spill_path);
    extent
        .spill_path
        .iter()
        .chain(&extent.unprocessed_path)
        .chain(of_producers)
        .map(PathBuf::from)
        .collect()
}

fn len_of(path: &Path) -> u64 {
    path.metadata().map_or(0, |metadata| metadata.len())
}

fn sweep_if_due(
    config: &SpillConfig,
    spared: &[PathBuf],
    added: u64,
    deadline: Option<Instant>,
) -> io::Result<Swept> {
    if ledger::add(config, added) {
        sweep_now(config, spared, deadline)
    } else {
        Ok(Swept::default())
    }
}

fn sweep_now(
    config: &SpillConfig,
    spared: &[PathBuf],
    deadline: Option<Instant>,
) -> io::Result<Swept> {
    // A sweep that may run out of time leaves the ledger as it is, so that the helper finds one
    // due.
    let is_sure_to_end = deadline.is_none();
    let listing = Listing::of(config, deadline)?;
    let is_crowded = listing.is_crowded_with(listing.files.len());
    if is_crowded && is_sure_to_end {
        ledger::begin_sweep(config);
    }
    let kept_bytes = listing.files.iter().map(|file| file.len).fold(0, u64::saturating_add);
    let mut swept =
        Swept { kept_files: listing.files.len() as u64, kept_bytes, ..Swept::default() };
    let is_routine = !spared.is_empty();
    let (target, fresh) = if kept_bytes > config.quota_bytes {
        let margin = if is_crowded && is_routine { ledger::margin(config) } else { 0 };
        (config.quota_bytes - margin, fresh_count(&listing.files, config, is_routine))
    } else {
        (config.quota_bytes, 0)
    };
    for (index, file) in listing.files.iter().enumerate() {
        check_time(deadline)?;
        let is_surplus = swept.kept_bytes > target && index < listing.files.len() - fresh;
        if (is_surplus || file.age().as_secs() >= config.expiry_secs)
            && !spared.contains(&file.path)
            && file.lock_if_finished().is_some_and(|_lock| fs::remove_file(&file.path).is_ok())
        {
            swept.removed_files += 1;
            swept.removed_bytes = swept.removed_bytes.saturating_add(file.len);
            swept.kept_files -= 1;
            swept.kept_bytes = swept.kept_bytes.saturating_sub(file.len);
        }
    }
    if listing.is_crowded_with(swept.kept_files as usize) {
        if !is_sure_to_end {
            ledger::begin_sweep(config);
        }
        ledger::end_sweep(config, swept.kept_bytes);
    } else {
        ledger::remove(config);
    }
    Ok(swept)
}

/// How many of the last of `files` the quota must leave alone. A quota of 0 asks that nothing be
/// kept, and `tailcap clean` that the finished files fit the quota.
fn fresh_count(files: &[Listed], config: &SpillConfig, is_routine: bool) -> usize {
    let always = if is_routine && config.quota_bytes > 0 { ALWAYS_FRESH } else { 0 };
    let mut finished = 0;
    let mut bytes = 0_u64;
    let is_fresh = |file: &&Listed| {
        if file.age() >= FRESH_FOR {
            return false;
        }
        if file.lock_if_finished().is_some() {
            finished += 1;
            bytes = bytes.saturating_add(file.len);
        }
        finished <= always || (finished <= MOST_FRESH && bytes <= config.quota_bytes)
    };
    files.iter().rev().take_while(is_fresh).count()
}
