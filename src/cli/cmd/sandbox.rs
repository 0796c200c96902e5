//! `tailcap sandbox`: starting, widening, listing and stopping sandboxes.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::cli::flags::SettingFlags;
use crate::cli::print;
use crate::config::Flags;
use crate::failure::Failure;
use crate::options::{SandboxName, Scope};
use crate::proxy::HostRule;
use crate::sandbox::{self, Allowed, Guarantees, Openings, Request, Running};
use crate::sys::program::own_name;
use crate::text::quote;

#[derive(clap::Subcommand)]
pub enum Action {
    /// Start a sandbox, and check from inside that it holds
    Start {
        /// What --sandbox will call it
        name: SandboxName,
        /// The directory that commands can change
        #[arg(long, value_name = "DIR")]
        workspace: PathBuf,
        #[command(flatten)]
        request: Request,
    },
    /// Let a sandbox reach more. For anything but a host it restarts, which ends its processes
    Allow {
        /// Its name, or auto for this project's
        name: SandboxName,
        /// Hosts that commands can reach through the proxy
        #[arg(value_name = "HOST[:PORT]", value_delimiter = ',')]
        hosts: Vec<HostRule>,
        #[command(flatten)]
        openings: Openings,
    },
    /// List the sandboxes that --sandbox can use
    List(SettingFlags<{ Scope::Report as u8 }>),
    /// Stop a sandbox and every process in it; its logs and its home stay
    Stop {
        /// Its name, or auto for this project's
        name: SandboxName,
    },
    /// Report which promises do not hold for this process
    #[command(hide = true)]
    Inspect { promises: String },
    /// Protect the workspace of the system sandbox whose daemon this is
    #[command(hide = true)]
    Guard { pid: u32 },
}

pub fn run(action: Action, leading: Flags) -> Result<(), Failure> {
    sandbox::check_system()?;
    match action {
        Action::Start { name, workspace, request } => {
            started(&sandbox::start(name, &workspace, request)?)
        }
        Action::Allow { name, hosts, openings } => {
            print::document(&match sandbox::allow(&name, hosts, openings)? {
                Allowed::AtOnce(running) => format!("The sandbox `{name}` now has: {running}.\n"),
                Allowed::ByRestart(running) => format!(
                    "Restarted the sandbox `{name}`, which ended its processes: {running}.\n"
                ),
                Allowed::FromNextCall => {
                    format!("The sandbox `{name}` has that from its next start.\n")
                }
            })
        }
        Action::List(flags) => list(flags.settings(leading)?.json),
        Action::Stop { name } => {
            sandbox::stop(&name)?;
            print::document(&format!("Stopped the sandbox `{name}`.\n"))
        }
        Action::Inspect { promises } => {
            let promises: Guarantees =
                serde_json::from_str(&promises).map_err(Failure::cannot("read the promises"))?;
            print::as_json(&promises.inspect())
        }
        Action::Guard { pid } => {
            sandbox::system::guard(pid).map_err(Failure::cannot("guard the sandbox"))
        }
    }
}

fn started(running: &Running) -> Result<(), Failure> {
    for gap in &running.gaps {
        print::to_stderr(&format!("tailcap: warning: {gap}\n"));
    }
    let name = &running.plan.name;
    let example = format!(
        "cd {} && {} --sandbox {name} -c ls",
        quote(&running.plan.workspace),
        quote(own_name())
    );
    print::document(&format!("Started the sandbox `{name}`: {running}.\nTry: {example}\n"))
}

fn as_json(running: &Running) -> Value {
    let (plan, request) = (&running.plan, &running.plan.request);
    json!({
        "name": plan.name,
        "form": "user",
        "socket": sandbox::user_socket(&plan.name).ok(),
        "workspace": plan.workspace,
        "read_only": request.openings.read_only,
        "writable": request.openings.writable,
        "network": request.openings.network,
        "allow_host": request.allow_host,
        "local_port": request.local_port,
        "publish": request.publish,
        "memory_bytes": running.memory_bytes,
        "tasks": running.tasks,
        "weak": running.is_weak,
        "warnings": running.gaps,
    })
}

fn list(is_json: bool) -> Result<(), Failure> {
    let of_user = sandbox::user_sandboxes();
    let of_system = sandbox::system_sandboxes();
    if is_json {
        let of_system = of_system
            .iter()
            .map(|name| json!({ "name": name, "form": "system", "socket": name.system_socket() }));
        return print::as_json(
            &json!({ "sandboxes": of_user.iter().map(as_json).chain(of_system).collect::<Vec<_>>() }),
        );
    }
    let of_user = of_user.iter().map(|running| format!("{}\tuser\t{running}\n", running.plan.name));
    let of_system =
        of_system.iter().map(|name| format!("{name}\tsystem\ttailcap-sandbox@{name}.service\n"));
    let lines: String = of_user.chain(of_system).collect();
    print::document(if lines.is_empty() { "No sandboxes are running.\n" } else { &lines })
}
