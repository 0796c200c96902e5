//! Guarding the workspace of a system sandbox. Its daemon cannot mount, so its unit starts a
//! process of root's that pins paths for it.

use std::io::{self, ErrorKind};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::manager::TIMEOUT;
use super::places::SCRATCH;
use crate::failure::Failure;
use crate::inside::pins::Pinner;
use crate::inside::{News, Walls, is_read_only};
use crate::options::paths;
use crate::sys::confine;
use crate::sys::links::is_within;

/// It is in the unit's private `/tmp`, and is gone before any command runs.
const MEETING_PLACE: &str = "/tmp/tailcap-guard.sock";

const PAUSE: Duration = Duration::from_millis(10);

/// For the daemon. Drop-ins can move the workspace, so it is whatever else the unit has made
/// writable.
pub fn begin_guarding(logs: &Path) -> Result<(Walls, News), Failure> {
    let home = paths::home().unwrap_or_default();
    let own: Vec<_> = SCRATCH
        .iter()
        .chain(&["/dev", "/proc", "/sys", "/run"])
        .map(PathBuf::from)
        .chain([home.clone(), logs.to_owned()])
        .collect();
    let mut mounts = confine::mount_points().map_err(Failure::cannot("list the mounts"))?;
    mounts.retain(|path| {
        !own.contains(path)
            && !is_within(path, &own[SCRATCH.len()..])
            && path.is_dir()
            && !is_read_only(path)
    });
    mounts.sort();
    mounts.dedup_by(|below, above| below.starts_with(above));
    let walls = Walls {
        workspaces: mounts,
        hidden: ["/home", "/root", "/run"].map(PathBuf::from).into(),
        scratch: SCRATCH.map(PathBuf::from).into(),
        home,
        shares_network: std::fs::read_dir("/sys/class/net")
            .is_ok_and(|interfaces| interfaces.count() > 1),
        ..Walls::default()
    };
    confine::forbid_tracing().map_err(Failure::cannot("protect the daemon"))?;
    let pinner = meet_pinner().map_err(Failure::cannot("reach `tailcap sandbox guard`"))?;
    let news = News::begin(&walls, Some(pinner), None)?;
    Ok((walls, news))
}

fn meet_pinner() -> io::Result<UnixStream> {
    let listener = UnixListener::bind(MEETING_PLACE)?;
    listener.set_nonblocking(true)?;
    let met = keep_trying(|| listener.accept());
    std::fs::remove_file(MEETING_PLACE)?;
    Ok(met?.0)
}

/// For root. It returns once it has met the daemon, and leaves a child to serve it.
pub fn guard(daemon: u32) -> io::Result<()> {
    confine::join_mounts_of(daemon)?;
    let daemon = keep_trying(|| UnixStream::connect(MEETING_PLACE))?;
    if confine::fork(false)?.is_none() {
        let _ = Pinner::new(daemon).serve(None);
    }
    Ok(())
}

fn keep_trying<T>(attempt: impl Fn() -> io::Result<T>) -> io::Result<T> {
    let deadline = Instant::now() + TIMEOUT / 2;
    while Instant::now() < deadline {
        if let Ok(value) = attempt() {
            return Ok(value);
        }
        std::thread::sleep(PAUSE);
    }
    Err(ErrorKind::TimedOut.into())
}
