//! `tailcap sandbox`: starting, listing and stopping confined daemons.

mod inspection;
mod manager;
mod places;
mod plan;
mod unit;

use std::fs;
use std::path::PathBuf;

use serde_json::json;

use self::inspection::Promises;
use self::manager::Manager;
pub use self::places::Name;
use self::plan::{Plan, Request};
use super::config::keys::{group::JSON, suggestion};
use super::config::{Flags, Tool};
use super::flags::Options;
use super::print;
use crate::output::quote;
use crate::sys::program::own_name;
use crate::tools::Failure;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Start a sandbox as a transient user unit, and check from inside that it holds
    Start {
        /// What --sandbox will call it
        name: Name,
        #[command(flatten)]
        request: Request,
    },
    /// List the sandboxes that --sandbox can use
    List(Options<JSON>),
    /// Stop a sandbox and every process in it; its logs and its home stay
    Stop {
        /// The name that it was started with
        name: Name,
    },
    /// Report which promises do not hold for this process
    #[command(hide = true)]
    Inspect { promises: String },
}

pub fn run(arguments: Arguments, leading: Flags) -> Result<u8, Failure> {
    match arguments.action {
        Action::Start { name, request } => start(&name, request),
        Action::List(options) => list(options.settings(leading, Tool::Bash)?.json),
        Action::Stop { name } => stop(&name),
        Action::Inspect { promises } => {
            let promises: Promises =
                serde_json::from_str(&promises).map_err(Failure::cannot("read the promises"))?;
            print::as_json(&promises.inspect())
        }
    }
    .map(|()| 0)
}

/// The socket of the user's sandbox of this name, or else of the system's.
pub fn socket_of(name: &Name) -> Result<PathBuf, Failure> {
    if name.running_plan().is_some() {
        return Ok(name.user_socket());
    }
    Some(name.system_socket()).filter(|socket| socket.exists()).ok_or_else(|| {
        let start = format!("{} sandbox start {name} --workspace DIR", quote(own_name()));
        Failure::own(format!("{} Nothing was run. To start it: {start}", no_such(name)))
    })
}

fn no_such(name: &Name) -> String {
    let known = places::user_sandboxes().into_iter().map(|(name, _)| name).chain(places::system_sandboxes());
    let suggestion = suggestion(&name.to_string(), known.map(|name| name.to_string()));
    format!("no sandbox named `{name}` is running{}", if suggestion.is_empty() { "." } else { &suggestion })
}

fn start(name: &Name, request: Request) -> Result<(), Failure> {
    let plan = Plan::new(request)?;
    let manager = Manager::reach()?;
    let _lock = places::lock()?;
    if name.running_plan().is_some() {
        let stop = format!("{} sandbox stop {name}", quote(own_name()));
        return Err(Failure::own(format!("the sandbox `{name}` is running already. To stop it: {stop}")));
    }
    // A sandbox that died, or a start that was interrupted, leaves units behind.
    remove(&manager, name)?;
    let warnings = launch(&manager, name, &plan).map_err(|failure| {
        let left = remove(&manager, name).err().map(|also| format!("\nAlso: {also}")).unwrap_or_default();
        Failure::own(format!("the sandbox `{name}` was not started: {failure}{left}"))
    })?;
    for warning in warnings {
        print::to_stderr(&format!("tailcap: warning: {warning}\n"));
    }
    let example = format!("cd {} && {} --sandbox {name} -c ls", quote(&plan.workspace), quote(own_name()));
    print::document(&format!("Started the sandbox `{name}`: {plan}.\nTry: {example}\n"))
}

/// Clients find a sandbox by its record, which is written only once the inspection has passed.
fn launch(manager: &Manager, name: &Name, plan: &Plan) -> Result<Vec<String>, Failure> {
    let storage = name.make_storage()?;
    storage.link_into_home(&plan.read_only);
    manager.start(&name.unit(), &unit::arguments(name, plan, &storage)?)?;
    let findings = Promises::of(plan, &storage)
        .inspect_through(&name.user_socket())
        .map_err(|failure| Failure::own(manager.why_it_failed(&name.unit()).unwrap_or(failure.message)))?;
    if !findings.breaches.is_empty() {
        return Err(Failure::own(format!(
            "systemd did not apply every protection.\n- {}\nA system sandbox needs less of the user \
             manager: see tailcap-sandbox(7).",
            findings.breaches.join("\n- ")
        )));
    }
    name.record(plan)?;
    Ok(findings.warnings)
}

fn remove(manager: &Manager, name: &Name) -> Result<(), Failure> {
    manager.stop(&name.unit())?;
    // Neither need exist.
    let _ = (fs::remove_file(name.record_file()), fs::remove_file(name.user_socket()));
    Ok(())
}

fn stop(name: &Name) -> Result<(), Failure> {
    if name.record_file().exists() || name.user_socket().exists() {
        let manager = Manager::reach()?;
        let _lock = places::lock()?;
        remove(&manager, name)?;
        return print::document(&format!("Stopped the sandbox `{name}`.\n"));
    }
    Err(Failure::own(if name.system_socket().exists() {
        format!(
            "`{name}` is a system sandbox. To stop it, as root: systemctl stop tailcap-sandbox@{name}.socket"
        )
    } else {
        no_such(name)
    }))
}

fn list(as_json: bool) -> Result<(), Failure> {
    let (of_user, of_system) = (places::user_sandboxes(), places::system_sandboxes());
    if as_json {
        let of_user = of_user.iter().map(|(name, plan)| {
            json!({
                "name": name.to_string(),
                "form": "user",
                "socket": name.user_socket().to_string_lossy(),
                "workspace": plan.workspace,
                "read_only": plan.read_only,
                "network": plan.network,
                "memory_bytes": plan.memory_bytes,
                "tasks": plan.tasks,
            })
        });
        let of_system = of_system.iter().map(
            |name| json!({ "name": name.to_string(), "form": "system", "socket": name.system_socket() }),
        );
        return print::as_json(&json!({ "sandboxes": of_user.chain(of_system).collect::<Vec<_>>() }));
    }
    let of_user = of_user.iter().map(|(name, plan)| format!("{name}\tuser\t{plan}\n"));
    let of_system = of_system.iter().map(|name| format!("{name}\tsystem\ttailcap-sandbox@{name}.service\n"));
    let lines: String = of_user.chain(of_system).collect();
    print::document(if lines.is_empty() { "No sandboxes are running.\n" } else { &lines })
}
