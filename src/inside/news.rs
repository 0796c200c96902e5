//! What has happened in a sandbox that replies must tell of: refusals by the proxy, and changes to
//! guarded files.

use std::collections::VecDeque;
use std::fs::File;
use std::io;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::pins::Asker;
use super::walls::Walls;
use super::watch::Watch;
use crate::failure::Failure;
use crate::output::notes::{Refused, SandboxNote};
use crate::protocol::MAX_REQUEST_BYTES;
use crate::protocol::wire::Wire;
use crate::sys::process;
use crate::text::shorten;

/// Of each kind, so that a flood of refusals cannot push a changed file out.
const MOST_KEPT: usize = 256;

/// The most hosts or files in one note.
const MOST_NAMED: usize = 5;

/// How far a call has been told. It hears of what happens while it runs, and of what no reply has
/// told yet.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cursor(u64);

pub struct News(Mutex<State>);

struct State {
    walls: Walls,
    watch: Watch,
    proxy: Option<Wire>,
    /// Each with its number.
    refusals: VecDeque<(u64, Refused)>,
    changes: VecDeque<(u64, PathBuf)>,
    next: u64,
    told: Cursor,
}

impl News {
    pub fn begin(
        walls: &Walls,
        pinner: Option<UnixStream>,
        proxy: Option<UnixStream>,
    ) -> Result<Self, Failure> {
        Ok(Self(Mutex::new(State {
            walls: walls.clone(),
            watch: Watch::begin(walls.clone(), pinner.map(Asker::new))?,
            proxy: proxy.map(|stream| Wire::new(stream, MAX_REQUEST_BYTES)),
            refusals: VecDeque::new(),
            changes: VecDeque::new(),
            next: 0,
            told: Cursor(0),
        })))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// It can be read when it is time for [`News::catch_up`].
    pub fn descriptor(&self) -> io::Result<File> {
        self.state().watch.descriptor()
    }

    /// Puts back any pin that has come off. Returns the cursor for a call that starts now.
    pub fn catch_up(&self) -> Cursor {
        let mut state = self.state();
        state.collect(process::has_children);
        state.told
    }

    /// Reaps the daemon's children. Their last changes must not be taken for the user's.
    pub fn reap(&self) {
        let mut state = self.state();
        while process::reap().is_some() {}
        state.collect(|| true);
    }

    pub fn notes_since(&self, cursor: &mut Cursor) -> Vec<SandboxNote> {
        let mut state = self.state();
        state.collect(process::has_children);
        state.told = Cursor(state.next);
        let since = std::mem::replace(cursor, state.told);
        state.note_on_changes(since).into_iter().chain(state.notes_on_refusals(since)).collect()
    }
}

impl State {
    fn collect(&mut self, has_anything_run: impl FnOnce() -> bool) {
        for path in self.watch.take_changed(has_anything_run) {
            keep(&mut self.changes, path, &mut self.next);
        }
        for _ in 0..16 * MOST_KEPT {
            let Some(Ok(Some(refusal))) = self.proxy.as_mut().map(Wire::try_receive) else { break };
            keep(&mut self.refusals, refusal, &mut self.next);
        }
    }

    fn note_on_changes(&self, cursor: Cursor) -> Option<SandboxNote> {
        let mut paths: Vec<_> =
            since(&self.changes, cursor).filter(|path| self.watch.is_worth_naming(path)).collect();
        paths.sort();
        // A new directory is enough to name, unless a file in it is named too.
        let all = paths.clone();
        paths.retain(|path| !all.iter().any(|other| other != path && other.starts_with(path)));
        let workspace = self.walls.workspaces.first()?;
        let named = paths.iter().take(MOST_NAMED).map(|path| {
            shorten(&path.strip_prefix(workspace).unwrap_or(path).to_string_lossy(), 200)
        });
        (!paths.is_empty()).then(|| SandboxNote::Changed {
            paths: named.collect(),
            more: paths.len().saturating_sub(MOST_NAMED),
        })
    }

    fn notes_on_refusals(&self, cursor: Cursor) -> Vec<SandboxNote> {
        let (mut hosts, mut others) = (Vec::new(), Vec::new());
        for refusal in since(&self.refusals, cursor) {
            if let Refused::Hosts(unlisted) = refusal {
                hosts.extend_from_slice(unlisted);
            } else {
                others.push(refusal.clone());
            }
        }
        let unlisted = hosts.chunks(MOST_NAMED).map(|hosts| Refused::Hosts(hosts.to_vec()));
        unlisted
            .take(2)
            .chain(others.into_iter().take(2))
            .map(|what| self.walls.note(what))
            .collect()
    }
}

fn keep<T: PartialEq>(kept: &mut VecDeque<(u64, T)>, event: T, next: &mut u64) {
    kept.retain(|(_, earlier)| *earlier != event);
    kept.push_back((*next, event));
    kept.drain(..kept.len().saturating_sub(MOST_KEPT));
    *next += 1;
}

fn since<T>(kept: &VecDeque<(u64, T)>, cursor: Cursor) -> impl Iterator<Item = &T> {
    kept.iter().filter(move |(number, _)| *number >= cursor.0).map(|(_, event)| event)
}
