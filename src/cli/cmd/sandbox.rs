//! `tailcap sandbox`: starting, listing and stopping sandboxes.

use serde_json::json;

use crate::cli::flags::SettingFlags;
use crate::cli::print;
use crate::config::Flags;
use crate::failure::Failure;
use crate::options::{SandboxName, Scope};
use crate::sandbox::{self, Guarantees, Plan, Request};
use crate::sys::program::own_name;
use crate::text::quote;

#[derive(clap::Subcommand)]
pub enum Action {
    /// Start a sandbox as a transient user unit, and check from inside that it holds
    Start {
        /// What --sandbox will call it
        name: SandboxName,
        #[command(flatten)]
        request: Request,
    },
    /// List the sandboxes that --sandbox can use
    List(SettingFlags<{ Scope::Report as u8 }>),
    /// Stop a sandbox and every process in it; its logs and its home stay
    Stop {
        /// The name that it was started with
        name: SandboxName,
    },
    /// Report which promises do not hold for this process
    #[command(hide = true)]
    Inspect { promises: String },
}

pub fn run(action: Action, leading: Flags) -> Result<(), Failure> {
    sandbox::check_system()?;
    match action {
        Action::Start { name, request } => start(&name, &Plan::new(request)?),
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
    }
}

fn start(name: &SandboxName, plan: &Plan) -> Result<(), Failure> {
    for warning in sandbox::start(name, plan)? {
        print::to_stderr(&format!("tailcap: warning: {warning}\n"));
    }
    let example =
        format!("cd {} && {} --sandbox {name} -c ls", quote(&plan.workspace), quote(own_name()));
    print::document(&format!("Started the sandbox `{name}`: {plan}.\nTry: {example}\n"))
}

fn list(as_json: bool) -> Result<(), Failure> {
    let of_user = sandbox::user_sandboxes();
    let of_system = sandbox::system_sandboxes();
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
        return print::as_json(
            &json!({ "sandboxes": of_user.chain(of_system).collect::<Vec<_>>() }),
        );
    }
    let of_user = of_user.iter().map(|(name, plan)| format!("{name}\tuser\t{plan}\n"));
    let of_system =
        of_system.iter().map(|name| format!("{name}\tsystem\ttailcap-sandbox@{name}.service\n"));
    let lines: String = of_user.chain(of_system).collect();
    print::document(if lines.is_empty() { "No sandboxes are running.\n" } else { &lines })
}
