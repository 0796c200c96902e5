//! Telling the client, once, of a command that it left running and that has since ended.

use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde_json::Value;

use super::jobs::Jobs;
use crate::client::asynchronous;
use crate::options::{ListRequest, Settings};
use crate::output::notes::CallNote;

/// The names of the jobs and sessions whose command ran on after a call.
#[derive(Default)]
pub struct News(Mutex<BTreeSet<String>>);

impl News {
    /// The most ends in one note. Any others wait for the next reply.
    const MOST: usize = 6;

    fn watched(&self) -> MutexGuard<'_, BTreeSet<String>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn is_possible(&self) -> bool {
        !self.watched().is_empty()
    }

    pub fn watch(&self, name: &str) {
        self.watched().insert(name.to_owned());
    }

    /// Finds what has ended, and offers the note on it to `tell`, with fewer names each time that
    /// it has no room.
    pub async fn tell(
        &self,
        jobs: &Jobs,
        settings: &Settings,
        mut tell: impl FnMut(CallNote) -> bool,
    ) {
        let mut ends = self.ends(jobs, settings).await;
        // Another call may have told some of them meanwhile.
        let mut watched = self.watched();
        ends.retain(|(name, _)| watched.contains(name));
        ends.truncate(Self::MOST);
        while !ends.is_empty() && !tell(CallNote::Ended(ends.clone())) {
            ends.pop();
        }
        for (name, _) in ends {
            watched.remove(&name);
        }
    }

    /// The ends that no call has returned. It stops watching whatever can give no more news.
    async fn ends(&self, jobs: &Jobs, settings: &Settings) -> Vec<(String, Option<u8>)> {
        let (handles, sessions): (Vec<_>, Vec<_>) =
            self.watched().iter().cloned().partition(|name| Jobs::is_handle(name));
        let mut ends = Vec::new();
        for name in handles {
            match jobs.named(&name) {
                Ok(Some(job)) => ends.extend(job.status().map(|status| (name, Some(status)))),
                Ok(None) | Err(_) => _ = self.watched().remove(&name),
            }
        }
        if sessions.is_empty() {
            return ends;
        }
        let list = ListRequest { only: Some(sessions.clone()), ..ListRequest::default() };
        let Ok(details) = asynchronous::details(list.into(), settings).await else { return ends };
        for name in sessions {
            let mut listed = details["sessions"].as_array().into_iter().flatten();
            let session =
                listed.find(|session| session["name"] == name.as_str()).unwrap_or(&Value::Null);
            let status = session["exit_code"].as_u64().and_then(|code| u8::try_from(code).ok());
            match status {
                Some(status) if session["is_end_unread"] == true => {
                    ends.push((name, Some(status).filter(|_| session["is_dropped"] != true)))
                }
                None if !session.is_null() => {}
                Some(_) | None => _ = self.watched().remove(&name),
            }
        }
        ends
    }
}
