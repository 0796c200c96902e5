//! A plan as the arguments of `systemd-run`. The protections are read from the system template.

use std::path::{Path, PathBuf};

use super::error::SandboxError;
use super::places::{self, Storage};
use super::plan::Plan;
use crate::failure::Failure;
use crate::options::SandboxName;

const TEMPLATE: &str = include_str!("../../systemd/system/tailcap-sandbox@.service");
const NETWORK: &str = include_str!("../../systemd/examples/network.conf");

/// The comment that starts the part of a unit file which a user manager can apply too.
const SHARED_FROM: &str = "# `tailcap sandbox start";

/// This program's path inside a sandbox, which may hide the directory that it is installed in.
pub const PROGRAM_INSIDE: &str = "/run/tailcap/bin/tailcap";
const BIN_INSIDE: &str = "/run/tailcap/bin";

/// The template hides these.
const HIDDEN_ALREADY: [&str; 5] = ["/home", "/root", "/run", "/tmp", "/var/tmp"];

pub fn arguments(
    name: &SandboxName,
    plan: &Plan,
    storage: &Storage,
) -> Result<Vec<String>, Failure> {
    let unit = name.unit();
    let description = format!("Description=tailcap sandbox {name}");
    let socket = [
        description.clone(),
        format!("ListenStream={}", text(&name.user_socket())?),
        "SocketMode=0600".to_owned(),
        "RemoveOnStop=yes".to_owned(),
        // A daemon that has died must not be restarted, since the new one would not be inspected.
        format!("BindsTo={unit}.service"),
    ];
    let once = ["StartLimitBurst=1", "StartLimitIntervalSec=infinity"].map(str::to_owned);
    let service =
        [description].into_iter().chain(once).chain(settings(plan)).chain(mounts(plan, storage)?);

    let mut arguments = vec![format!("--unit={unit}")];
    arguments.extend(socket.map(|setting| format!("--socket-property={setting}")));
    arguments.extend(service.map(|setting| format!("--property={setting}")));
    arguments.push("--".to_owned());
    arguments.extend(command_line(storage)?);
    Ok(arguments)
}

fn shared_settings(file: &'static str) -> impl Iterator<Item = String> {
    let lines = file.lines().skip_while(|line| !line.starts_with(SHARED_FROM));
    lines.filter(|line| line.starts_with(|c: char| c.is_ascii_uppercase())).map(str::to_owned)
}

fn settings(plan: &Plan) -> Vec<String> {
    let mut settings: Vec<_> = shared_settings(TEMPLATE).collect();
    if plan.network {
        settings.extend(shared_settings(NETWORK));
    }
    settings.extend([
        format!("MemoryMax={}", plan.memory_bytes),
        format!("TasksMax={}", plan.tasks),
        // Killing a process does not free shared memory, so it must not be able to use up the
        // memory limit.
        format!("TemporaryFileSystem=/dev/shm:mode=1777,size={}", plan.memory_bytes / 4),
    ]);
    settings
}

fn mounts(plan: &Plan, storage: &Storage) -> Result<Vec<String>, Failure> {
    let program = std::env::current_exe().map_err(Failure::cannot("find this program"))?;
    let mut mounts = vec![format!("BindReadOnlyPaths={}:{PROGRAM_INSIDE}", quoted(&program)?)];
    let mut hidden = HIDDEN_ALREADY.map(PathBuf::from).to_vec();
    for path in private_directories() {
        if !hidden.iter().any(|above| path.starts_with(above)) {
            mounts.push(format!("TemporaryFileSystem={}", quoted(format!("{}:ro", text(&path)?))?));
            hidden.push(path);
        }
    }
    for path in [&plan.workspace, &storage.home, &storage.logs] {
        mounts.push(format!("BindPaths={}", quoted(path)?));
    }
    for path in &plan.read_only {
        mounts.push(format!("BindReadOnlyPaths={}", quoted(path)?));
    }
    Ok(mounts)
}

/// The user's directories that a sandbox must not see, wherever they are.
pub fn private_directories() -> Vec<PathBuf> {
    let others = [Some(places::user_runtime()), places::all_storage()].into_iter().flatten();
    places::homes().into_iter().chain(others.filter_map(|path| path.canonicalize().ok())).collect()
}

/// Builds the daemon's command line. It starts with `env -i`, because a user manager gives every
/// unit all the login's variables, which may include secrets.
fn command_line(storage: &Storage) -> Result<Vec<String>, Failure> {
    let variable = |name, default: &str| std::env::var(name).unwrap_or_else(|_| default.to_owned());
    let user =
        nix::unistd::User::from_uid(nix::unistd::geteuid()).ok().flatten().map(|user| user.name);
    let mut words = vec![
        format!("HOME={}", text(&storage.home)?),
        format!("PATH={BIN_INSIDE}:{}", variable("PATH", "/usr/local/bin:/usr/bin:/bin")),
        format!("LANG={}", variable("LANG", "C.UTF-8")),
    ];
    words.extend(user.iter().flat_map(|user| [format!("USER={user}"), format!("LOGNAME={user}")]));
    words.extend(
        [PROGRAM_INSIDE, "daemon", "--confined", "--spill-dir", text(&storage.logs)?]
            .map(str::to_owned),
    );
    let expanded = ["/usr/bin/env", "-i", "LISTEN_PID=${LISTEN_PID}", "LISTEN_FDS=${LISTEN_FDS}"];
    Ok(expanded
        .map(str::to_owned)
        .into_iter()
        .chain(words.iter().map(|word| word.replace('$', "$$")))
        .collect())
}

fn text(path: &Path) -> Result<&str, Failure> {
    path.to_str().filter(|text| !text.contains(char::is_control)).ok_or_else(|| {
        let path = crate::text::quote(path);
        Failure::from(SandboxError::UnnameablePath { path: path.to_string() })
    })
}

/// Quotes a path for a setting that lists paths. A transient unit expands neither `%` nor `$`
/// there.
fn quoted(path: impl AsRef<Path>) -> Result<String, Failure> {
    Ok(format!("\"{}\"", text(path.as_ref())?.replace('\\', r"\\").replace('"', "\\\"")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_protection_of_the_template_is_shared_unless_a_user_manager_cannot_apply_it() {
        let shared: Vec<_> = shared_settings(TEMPLATE).collect();
        let service = TEMPLATE.lines().skip_while(|line| *line != "[Service]");
        let own =
            service.filter(|line| !line.starts_with('#') && !shared.iter().any(|it| it == line));
        let keys: Vec<_> = own.filter_map(|line| Some(line.split_once('=')?.0)).collect();
        let from_the_plan = "ExecStart User BindPaths StateDirectory StateDirectoryMode \
            Environment LogsDirectory LogsDirectoryMode MemoryMax TasksMax TemporaryFileSystem";
        let needs_root = "PrivateDevices ProtectProc IPAddressDeny IPAddressAllow";
        assert_eq!(keys.join(" "), format!("{from_the_plan} {needs_root}"));
        // `%` specifiers work only in unit files. A transient unit would take one literally.
        assert!(!shared.concat().contains('%'));
    }

    #[test]
    fn the_network_is_shared_only_when_asked_for() {
        let private_network = |network| {
            let plan = Plan {
                workspace: "/w".into(),
                read_only: vec![],
                network,
                memory_bytes: 1,
                tasks: 1,
            };
            settings(&plan)
                .into_iter()
                .rfind(|setting| setting.starts_with("PrivateNetwork="))
                .unwrap()
        };
        assert_eq!([false, true].map(private_network), ["PrivateNetwork=yes", "PrivateNetwork=no"]);
    }
}
