//! The local record of how often each limit fires. It holds no command and no output.

mod digests;

use std::collections::BTreeMap;
use std::fs::{DirBuilder, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use self::digests::Digests;
pub use self::digests::SpillNames;
use crate::config::directories;
use crate::failure::{Failure, Reason};
use crate::options::Tool;
use crate::output::{LimitKind, Reply};
use crate::sys;
use crate::text::{count, size};

const VERSION: u32 = 1;

/// If the lock takes longer than this to get, the call is not counted.
const LOCK_TIMEOUT: Duration = Duration::from_millis(250);

/// Far more than the record can grow to.
const LONGEST: u64 = 64 * 1024;

#[derive(Debug, Serialize, Deserialize)]
pub struct Record {
    version: u32,
    #[serde(default)]
    tools: BTreeMap<String, Counts>,
    #[serde(default)]
    digest: Digests,
    #[serde(default)]
    upstream: Filtered,
}

/// Builds whose output was filtered.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct Filtered {
    builds: u64,
    /// Those that failed although the command line succeeded.
    hidden_failures: u64,
}

impl Filtered {
    fn add(&mut self, reply: &Reply) {
        for build in &reply.extent().upstream {
            let has_failed = !build.cut_short && build.status != Some(0);
            let is_hidden = has_failed && reply.outcome().status() == 0;
            self.builds = self.builds.saturating_add(1);
            self.hidden_failures = self.hidden_failures.saturating_add(is_hidden.into());
        }
    }

    fn report(&self) -> String {
        if self.builds == 0 {
            return String::new();
        }
        let builds = count(self.builds, "build");
        let failures = count(self.hidden_failures, "hidden failure");
        format!("{builds} ran behind a filter, with {failures} reported.\n")
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct Counts {
    calls: u64,
    line_limit: u64,
    byte_limit: u64,
    reply_limit: u64,
    count_limit: u64,
    binary: u64,
    bytes_produced: u64,
    bytes_shown: u64,
}

impl Counts {
    fn add(&mut self, reply: &Reply) {
        let add = |count: &mut u64, amount: u64| *count = count.saturating_add(amount);
        let shown = reply.output().len() as u64;
        add(&mut self.calls, 1);
        add(&mut self.bytes_shown, shown);
        add(&mut self.bytes_produced, reply.extent().total_bytes.unwrap_or(shown));
        match reply.extent().limit {
            Some(LimitKind::Lines) => add(&mut self.line_limit, 1),
            Some(LimitKind::Bytes) => add(&mut self.byte_limit, 1),
            Some(LimitKind::Reply) => add(&mut self.reply_limit, 1),
            Some(LimitKind::Count) => add(&mut self.count_limit, 1),
            Some(LimitKind::Binary) => add(&mut self.binary, 1),
            Some(LimitKind::Digest) | None => {}
        }
    }
}

fn path() -> Option<PathBuf> {
    Some(directories::state()?.join("tailcap/stats.json"))
}

/// Counts one reply, unless it only reports on a session, as `screen` does. A failure here is
/// ignored, so that it cannot fail the call. `named` are the spill files that the call's arguments
/// name.
pub fn record(tool: Tool, reply: &Reply, named: &SpillNames) {
    if reply.outcome().state.is_none() {
        return;
    }
    let _ = path().map(|path| {
        update(&path, |record| {
            record.tools.entry(tool.name().to_owned()).or_default().add(reply);
            record.digest.add(reply, named);
            record.upstream.add(reply);
        })
    });
}

fn update(path: &Path, change: impl FnOnce(&mut Record)) -> io::Result<()> {
    let open = || {
        File::options()
            .read(true)
            .write(true)
            .create(true)
            .mode(0o600)
            .custom_flags(libc::O_NONBLOCK)
            .open(path)
    };
    let file = open().or_else(|error| {
        DirBuilder::new().recursive(true).mode(0o700).create(path.parent().ok_or(error)?)?;
        open()
    })?;
    let (mut record, len) = read_locked(&file)?;
    change(&mut record);
    // One write in place, padded rather than truncated, so that a kill cannot leave half a record.
    let text = format!("{:<1$}\n", serde_json::to_string(&record)?, len.saturating_sub(1));
    if text.len() as u64 > sys::process::file_size_limit() {
        return Err(ErrorKind::FileTooLarge.into());
    }
    file.write_all_at(text.as_bytes(), 0)
}

fn read_locked(file: &File) -> io::Result<(Record, usize)> {
    sys::lock_within(file, LOCK_TIMEOUT)?;
    let text = sys::small_file::read_open(file, LONGEST)?;
    if text.is_empty() {
        return Ok((Record::new(), 0));
    }
    let record: Record = serde_json::from_slice(&text)?;
    if record.version != VERSION {
        return Err(io::Error::other(format!(
            "it has version {}, and this tailcap knows {VERSION}",
            record.version
        )));
    }
    Ok((record, text.len()))
}

impl Record {
    fn new() -> Self {
        Self {
            version: VERSION,
            tools: BTreeMap::new(),
            digest: Digests::default(),
            upstream: Filtered::default(),
        }
    }

    pub fn report(&self) -> String {
        if self.tools.is_empty() {
            return "Nothing has been recorded yet.\n".to_owned();
        }
        format!("{}\n{}{}", self.table(), self.digest.report(), self.upstream.report())
    }

    fn table(&self) -> String {
        let row = |cells: [String; 9]| {
            let numbers: String = cells[1..].iter().map(|cell| format!(" {cell:>11}")).collect();
            format!("{:<8}{numbers}\n", cells[0])
        };
        let heads = [
            "tool",
            "calls",
            "line limit",
            "byte limit",
            "reply limit",
            "count limit",
            "binary",
            "produced",
            "shown",
        ];
        let rows = self.tools.iter().map(|(tool, counts)| {
            let Counts { calls, line_limit, byte_limit, reply_limit, count_limit, binary, .. } =
                counts;
            let [a, b, c, d, e, f] =
                [calls, line_limit, byte_limit, reply_limit, count_limit, binary]
                    .map(u64::to_string);
            row([
                tool.clone(),
                a,
                b,
                c,
                d,
                e,
                f,
                size::rounded(counts.bytes_produced),
                size::rounded(counts.bytes_shown),
            ])
        });
        row(heads.map(str::to_owned)) + &rows.collect::<String>()
    }
}

/// The counts so far. With `reset`, they are forgotten first.
pub fn load(reset: bool) -> Result<Record, Failure> {
    let path = path().ok_or(StatsError::NoHome)?;
    if reset && path.exists() {
        std::fs::remove_file(&path)
            .map_err(Failure::cannot(format_args!("remove {}", path.display())))?;
    }
    let opened = File::options().read(true).custom_flags(libc::O_NONBLOCK).open(&path);
    match opened.and_then(|file| read_locked(&file)) {
        Ok((record, _)) => Ok(Record { digest: record.digest.without_names(), ..record }),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Record::new()),
        Err(error) => {
            let path = path.display();
            let reason = sys::reason(&error);
            Err(StatsError::Unreadable { path: path.to_string(), reason: reason.to_string() }
                .into())
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum StatsError {
    #[error("there are no statistics without HOME or XDG_STATE_HOME")]
    NoHome,
    #[error("cannot read {path}: {reason}; `tailcap stats --reset` starts afresh")]
    Unreadable { path: String, reason: String },
}

impl Reason for StatsError {}
