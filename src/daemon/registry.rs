//! The sessions by name. Each project has its own names.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::SessionError;
use super::listener::Lock;
use super::session::Handle;
use crate::failure::Failure;
use crate::options::Project;
use crate::output::notes::{SessionCalls, SessionNote};
use crate::protocol::Caller;
use crate::text::quote;

const LONGEST_NAME: usize = 64;

#[derive(Clone)]
pub struct Entry {
    pub name: String,
    /// `None` for a session that was started outside any project. Every project can use that one.
    pub project: Option<Project>,
    pub handle: Handle,
}

impl Entry {
    /// Whether it is one of the caller's own sessions.
    pub fn belongs_to(&self, caller: &Caller) -> bool {
        match (&self.project, &caller.project) {
            (None, _) => true,
            (Some(own), Some(callers)) => own.holds(callers),
            (Some(_), None) => false,
        }
    }

    /// Whether a caller who has no session of this name may mean this one, having changed
    /// directory.
    fn may_be_meant_by(&self, caller: &Caller) -> bool {
        match (&self.project, &caller.project) {
            (Some(own), Some(callers)) => {
                let are_two_repositories = own.is_repository && callers.is_repository;
                !caller.own_project_only && !are_two_repositories
            }
            (None, _) | (_, None) => true,
        }
    }

    fn root(&self) -> &std::path::Path {
        self.project.as_ref().map_or("".as_ref(), |project| project.root.as_path())
    }
}

/// The caller's own session of this name. Of several, it is the one whose project is nearest.
fn own<'a>(sessions: &'a [Entry], name: &str, caller: &Caller) -> Option<&'a Entry> {
    let own = sessions.iter().filter(|entry| entry.name == name && entry.belongs_to(caller));
    own.max_by_key(|entry| entry.root().as_os_str().len())
}

pub struct Registry {
    /// In the order of their names.
    sessions: Mutex<Vec<Entry>>,
    max_sessions: usize,
    /// Taken before `sessions`, so that the newest list is written last.
    lock: Mutex<Lock>,
    /// The sessions that ended with the daemon before this one.
    lost: Mutex<Vec<String>>,
    is_loss_unreported: AtomicBool,
}

impl Registry {
    pub fn new(lock: Lock, max_sessions: usize) -> Self {
        let lost = lock.sessions();
        Self {
            sessions: Mutex::default(),
            max_sessions,
            lock: lock.into(),
            is_loss_unreported: (!lost.is_empty()).into(),
            lost: lost.into(),
        }
    }

    pub fn all(&self) -> Vec<Entry> {
        locked(&self.sessions).clone()
    }

    pub fn is_empty(&self) -> bool {
        locked(&self.sessions).is_empty()
    }

    pub fn find_own(&self, name: &str, caller: &Caller) -> Option<Handle> {
        own(&locked(&self.sessions), name, caller).map(|entry| entry.handle.clone())
    }

    /// The session that a call means. `is_person` says that the caller will see which session it
    /// is.
    pub fn get(
        &self,
        named: SessionCalls,
        caller: &Caller,
        is_person: bool,
    ) -> Result<Handle, Failure> {
        if let Some(handle) = self.find_own(named.name, caller) {
            return Ok(handle);
        }
        let mut others = self.all();
        others.retain(|entry| entry.name == named.name);
        match &others[..] {
            [only] if is_person || only.may_be_meant_by(caller) => Ok(only.handle.clone()),
            [_, ..] if !(caller.own_project_only && caller.project.is_some()) => {
                let roots = others.iter().take(5).map(|entry| quote(entry.root())).collect();
                Err(SessionError::OfOtherProjects { session: named, roots }.into())
            }
            _ => {
                let was_lost = self.take_loss_note().is_some()
                    || locked(&self.lost).iter().any(|name| name == named.name);
                Err(if was_lost { SessionError::Lost(named) } else { SessionError::Unknown(named) }
                    .into())
            }
        }
    }

    /// Returns the note that the previous daemon's sessions are gone, the first time that it is
    /// asked for.
    pub fn take_loss_note(&self) -> Option<SessionNote> {
        if !self.is_loss_unreported.swap(false, Ordering::Relaxed) {
            return None;
        }
        self.record();
        Some(SessionNote::DaemonLost)
    }

    pub fn add(&self, named: SessionCalls, caller: &Caller, handle: Handle) -> Result<(), Failure> {
        let name = named.name;
        if name.is_empty()
            || name.len() > LONGEST_NAME
            || name.starts_with('-')
            || name.contains(char::is_control)
        {
            return Err(SessionError::BadName { longest: LONGEST_NAME }.into());
        }
        let mut sessions = locked(&self.sessions);
        if own(&sessions, name, caller).is_some() {
            return Err(SessionError::Exists(named).into());
        }
        if sessions.len() >= self.max_sessions {
            return Err(SessionError::TooMany { limit: self.max_sessions }.into());
        }
        let place = sessions.partition_point(|entry| entry.name.as_str() <= name);
        sessions.insert(
            place,
            Entry { name: name.to_owned(), project: caller.project.clone(), handle },
        );
        drop(sessions);
        locked(&self.lost).retain(|lost| lost != name);
        self.record();
        Ok(())
    }

    pub fn remove(&self, name: &str, project: Option<&Project>) {
        locked(&self.sessions)
            .retain(|entry| !(entry.name == name && entry.project.as_ref() == project));
        self.record();
    }

    fn record(&self) {
        let lock = locked(&self.lock);
        lock.record_sessions(self.all().iter().map(|entry| &entry.name));
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
