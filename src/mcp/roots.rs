//! The client's project. An editor may start its servers in the home or in `/`, and name the
//! project only by its roots.

#![expect(deprecated, reason = "the protocol versions that editors speak have roots")]

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rmcp::RoleServer;
use rmcp::model::{
    CallToolRequestParams, InputRequest, InputRequiredResult, ListRootsRequest, ListRootsResult,
    ProtocolVersion,
};
use rmcp::service::RequestContext;
use tokio::sync::Mutex;

use super::error::McpError;
use crate::failure::Failure;
use crate::options::paths::expand_home;
use crate::options::{OsText, Project};

/// How long a client gets to give its roots, if the server is in a project already, and if it is
/// not.
const PATIENCE: Duration = Duration::from_secs(2);
const PATIENCE_WITHOUT_PROJECT: Duration = Duration::from_secs(10);

/// Names the question in a result that asks for input, and the answer in the call that follows.
const QUESTION: &str = "roots";

/// Where a call takes place.
#[derive(Clone, Default)]
pub struct Workspace {
    /// The roots, or else the working directory if that is a project.
    pub directories: Vec<OsText>,
    /// The client has roots that it did not give or that are not here, and the server is in no
    /// project.
    is_unknown: bool,
}

impl Workspace {
    /// Refuses a new command that would run in the home only because the project is not known.
    pub fn check_known(&self, cwd: Option<&OsText>) -> Result<(), Failure> {
        if self.is_unknown && !cwd.is_some_and(|cwd| cwd.as_path().is_absolute()) {
            return Err(McpError::NoProject.into());
        }
        Ok(())
    }
}

#[derive(Default)]
pub struct Roots {
    is_up_to_date: AtomicBool,
    /// Calls wait here, in order, while the client is asked.
    workspace: Mutex<Workspace>,
}

impl Roots {
    pub fn forget(&self) {
        self.is_up_to_date.store(false, Ordering::Relaxed);
    }

    /// Moves the server into the client's project. The error is a question for the client, which
    /// then repeats the call with its answer.
    pub async fn follow(
        &self,
        call: &CallToolRequestParams,
        context: &RequestContext<RoleServer>,
    ) -> Result<Workspace, Box<InputRequiredResult>> {
        let mut workspace = self.workspace.lock().await;
        if context.client_capabilities().is_none_or(|capabilities| capabilities.roots.is_none()) {
            return Ok(enter(Some(Vec::new())));
        }
        // From this version on a server sends no requests, and hears of no change. So each call
        // asks.
        if context
            .protocol_version()
            .is_some_and(|version| version >= ProtocolVersion::V_2026_07_28)
        {
            if call.input_responses.is_none() && call.request_state.is_none() {
                let question =
                    (QUESTION.to_owned(), InputRequest::ListRoots(ListRootsRequest::default()));
                return Err(InputRequiredResult::new(
                    Some([question].into()),
                    Some(QUESTION.to_owned()),
                )
                .into());
            }
            let answer = call.input_responses.as_ref().and_then(|answers| answers.get(QUESTION));
            return Ok(enter(
                answer.and_then(|answer| serde_json::from_value(answer.clone()).ok()).map(uris),
            ));
        }
        if !self.is_up_to_date.swap(true, Ordering::Relaxed) || workspace.is_unknown {
            let patience =
                if Project::here().is_some() { PATIENCE } else { PATIENCE_WITHOUT_PROJECT };
            let answer = tokio::time::timeout(patience, context.peer.list_roots()).await;
            *workspace = enter(answer.ok().and_then(Result::ok).map(uris));
        }
        Ok(workspace.clone())
    }
}

fn uris(listed: ListRootsResult) -> Vec<String> {
    listed.roots.into_iter().map(|root| root.uri).collect()
}

/// Changes to the first root, unless the working directory is already in one of them. `uris` is
/// `None` if the client gave no answer.
fn enter(uris: Option<Vec<String>>) -> Workspace {
    let roots: Vec<_> = uris.iter().flatten().filter_map(|uri| directory_of(uri)).collect();
    let here = std::env::current_dir().unwrap_or_default();
    let is_inside = roots.iter().any(|root| here.starts_with(root));
    if is_inside || roots.iter().any(|root| std::env::set_current_dir(root).is_ok()) {
        return Workspace {
            directories: roots.iter().map(OsText::of).collect(),
            is_unknown: false,
        };
    }
    match Project::of(&here) {
        Some(_) => Workspace { directories: vec![OsText::of(here)], is_unknown: false },
        None => Workspace {
            directories: Vec::new(),
            is_unknown: uris.is_none_or(|uris| !uris.is_empty()),
        },
    }
}

/// Clients send `file:` URIs with or without a host and escapes, bare paths, and from a remote VS
/// Code URIs such as `vscode-remote://wsl%2Bubuntu/home/dev/app`.
fn directory_of(uri: &str) -> Option<PathBuf> {
    let paths = match uri.split_once(':').filter(|(scheme, _)| !scheme.contains('/')) {
        None => vec![expand_home(Path::new(uri))],
        Some((scheme, rest))
            if ["file", "vscode-remote"].iter().any(|it| scheme.eq_ignore_ascii_case(it)) =>
        {
            let path = match rest.strip_prefix("//") {
                Some(with_host) => &with_host[with_host.find('/')?..],
                None => rest,
            };
            let decoded: Vec<_> = percent_encoding::percent_decode_str(path).collect();
            vec![OsStr::from_bytes(&decoded).into(), path.into()]
        }
        Some(_) => return None,
    };
    paths.into_iter().find(|path| path.is_absolute() && path.is_dir())?.canonicalize().ok()
}
