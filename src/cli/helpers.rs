//! The entry of each internal helper process.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;

use super::cmd::daemon;
use super::{log, print};
use crate::capture::sweep;
use crate::daemon::{keeper, worker};
use crate::failure::Failure;
use crate::run::{drainer, editor};
use crate::sandbox::{confined, holder, warden};
use crate::sys::helper::Helper;
use crate::sys::process;
use crate::upstream::relay;

pub fn run(helper: Helper, arguments: &[OsString], retitle: Retitle) -> Result<u8, Failure> {
    process::use_local_accounts_only();
    let [flag, name] = helper.arguments();
    match helper {
        // These are parts of the command, and are known there by their arguments.
        Helper::Editor | Helper::Relay => {}
        // `pkill -f worker` is an everyday command.
        Helper::Worker => retitle(&["tailcap"]),
        Helper::Drainer
        | Helper::Sweeper
        | Helper::Keeper
        | Helper::Daemon
        | Helper::Warden
        | Helper::Holder
        | Helper::Confined => {
            retitle(&["tailcap", flag, name]);
        }
    }
    if matches!(
        helper,
        Helper::Drainer | Helper::Sweeper | Helper::Daemon | Helper::Warden | Helper::Confined
    ) {
        // These outlast their caller, and must not keep its directory in use.
        // `Command::current_dir` would do this too, but in a static build it needs sockets.
        let _ = std::env::set_current_dir("/");
    }
    if !matches!(helper, Helper::Editor | Helper::Relay) {
        Helper::detach();
    }
    match helper {
        Helper::Editor => return editor::edit(arguments),
        Helper::Relay => relay::relay(arguments).map_err(Failure::cannot("pass the output on"))?,
        Helper::Drainer => drainer::drain().map_err(Failure::cannot("read the output"))?,
        Helper::Sweeper => {
            let spared: Vec<_> = arguments.iter().skip(1).map(PathBuf::from).collect();
            sweep::sweep(&parameters(arguments)?, &spared, None)
                .map_err(Failure::cannot("sweep"))?;
        }
        Helper::Warden => warden::run(arguments.first().map_or(Path::new(""), Path::new))
            .map_err(Failure::cannot("run the sandbox"))?,
        Helper::Holder => holder::hold().map_err(Failure::cannot("hold the sandbox"))?,
        Helper::Confined => confined::serve(parameters(arguments)?)?,
        Helper::Worker => {
            log::start_if_wanted();
            worker::serve(&parameters(arguments)?).map_err(Failure::cannot("serve the request"))?
        }
        Helper::Keeper => {
            keeper::keep(&parameters(arguments)?).map_err(Failure::cannot("keep the session"))?
        }
        Helper::Daemon => {
            if let Err(failure) =
                daemon::on_demand(arguments.first().map_or(Path::new(""), Path::new))
            {
                // The client that started it reads this.
                print::to_stderr(&print::json_line(&failure)?);
                return Ok(failure.status);
            }
        }
    }
    Ok(0)
}

/// Parses a helper's parameters, which are the JSON in its first argument.
fn parameters<T: DeserializeOwned>(arguments: &[OsString]) -> Result<T, Failure> {
    let text = arguments.first().and_then(|text| text.to_str()).unwrap_or_default();
    serde_json::from_str(text).map_err(Failure::cannot("read a helper's parameters"))
}

/// Sets the words that `ps` shows in place of this process's arguments.
pub type Retitle<'a> = &'a mut dyn FnMut(&[&str]);
