//! The daemon of a user sandbox, once it is confined.

use std::io;
use std::os::unix::net::UnixStream;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::control::Brief;
use crate::config::Config;
use crate::daemon::policy::Policy;
use crate::daemon::server::{self, DEFAULT_MAX_SESSIONS, Socket};
use crate::failure::Failure;
use crate::inside::{News, Walls};
use crate::options::SpillConfig;
use crate::protocol::wire::Wire;
use crate::sys::{confine, streams};

#[derive(Serialize, Deserialize)]
pub struct Orders {
    walls: Walls,
    spill: SpillConfig,
    idle_exit: Option<Duration>,
}

impl Orders {
    pub fn of(brief: &Brief) -> Self {
        Self {
            walls: brief.layout.walls.clone(),
            spill: SpillConfig { dir: brief.storage.logs.clone(), ..SpillConfig::default() },
            idle_exit: brief.plan.request.idle_exit.filter(|idle| !idle.is_zero()),
        }
    }
}

/// Its standard streams are its listening socket, and its connections to the warden and the holder.
pub fn serve(Orders { walls, spill, idle_exit }: Orders) -> Result<(), Failure> {
    let failed = || Failure::cannot::<io::Error>("start the sandbox's daemon");
    let [listener, warden, holder] = streams::take_all().map_err(failed())?;
    let (warden, holder) = (UnixStream::from(warden), UnixStream::from(holder));
    confine::forbid_tracing().map_err(failed())?;
    // The holder takes the end of its connection for the end of this process.
    let pinner = Some(holder.try_clone().map_err(failed())?).filter(|_| !walls.is_weak);
    let news = News::begin(&walls, pinner, Some(warden.try_clone().map_err(failed())?));
    Wire::new(warden, 0).send(&news.as_ref().map(drop)).map_err(failed())?;
    let policy = Policy {
        confined: true,
        spill,
        open_files: None,
        host_variables: Config::default().host_variables(),
        walls: Some(walls),
    };
    let options = server::Options {
        socket: Socket::Given(listener.into()),
        policy,
        news: Some(news?),
        max_sessions: DEFAULT_MAX_SESSIONS,
        idle_exit,
    };
    server::serve(options, || {})
}
