//! `tailcap doctor`: tries what tailcap depends on, and says which limit will cut.

mod limits;

use std::time::Duration;

use serde::Serialize;

use self::limits::{View, views};
use crate::capture::spill_file::SpillFile;
use crate::cli::flags::SettingFlags;
use crate::cli::print;
use crate::config::{Config, Via, directories, file};
use crate::failure::Failure;
use crate::mask::Mask;
use crate::options::values::Timeout;
use crate::options::{Scope, Settings, Target, Tool};
use crate::output::Spill;
use crate::run::{self, Job};
use crate::setup::{self, Installed};
use crate::sys::pty::Pty;
use crate::text::{quote, shorten, size};
use crate::{client, sys};

pub type Arguments = SettingFlags<{ Scope::Run as u8 }>;

const SHELL_TIMEOUT: Duration = Duration::from_secs(10);

/// Findings are cut to this length, since one may quote a config file or a shell's output.
const LONGEST_FINDING: usize = 1000;

const IN_MEMORY: &str = "\nIt is a tmpfs, so spill files take memory. Lower spill_quota, or set \
    spill_dir to a place on disk.";

type Finding = Result<String, String>;

#[derive(Serialize)]
struct Check {
    name: &'static str,
    ok: bool,
    detail: String,
}

impl Check {
    fn new(name: &'static str, finding: Finding) -> Self {
        let ok = finding.is_ok();
        let detail = shorten(finding.unwrap_or_else(|problem| problem).trim_end(), LONGEST_FINDING);
        Self { name, ok, detail: detail.replace(['\0', '\x1b'], "\u{FFFD}") }
    }
}

/// Exits with 1 if a check fails.
pub fn run(config: Result<Config, Failure>) -> Result<u8, Failure> {
    let settings =
        config.as_ref().map(|config| config.settings(Tool::Bash, Via::Shell)).unwrap_or_default();
    let mut checks = vec![
        Check::new("config", check_config(&config)),
        Check::new("socket", check_socket(&settings)),
        Check::new("shell", check_shell(&settings)),
        Check::new("pty", check_pty(&settings)),
        Check::new("procs", check_processes()),
        Check::new("spill", check_spill(&settings)),
    ];
    let agents = match setup::installed() {
        Err(_) if directories::state().is_none() => Ok(Vec::new()),
        agents => agents,
    };
    let views = config.as_ref().map(|config| views(config, agents.as_deref().unwrap_or_default()));
    let masks = views.iter().flatten().map(|view| (view.agent, view.settings()));
    checks.push(Check::new("mask", Ok(describe_masking(masks.collect(), &settings))));
    match &agents {
        Ok(agents) => {
            checks.extend(agents.iter().map(|agent| Check::new("agent", check_agent(agent))))
        }
        Err(failure) => checks.push(Check::new("agent", Err(failure.message.clone()))),
    }
    let limits = match &views {
        Ok(views) => views.iter().flat_map(View::limits).collect(),
        Err(_) => vec!["Limits: unknown until the config is right.".to_owned()],
    };
    let ok = checks.iter().all(|check| check.ok);
    if settings.json {
        let limits: Vec<_> = limits.iter().map(|line| line.trim()).collect();
        print::as_json(&serde_json::json!({ "ok": ok, "checks": checks, "limits": limits }))?;
    } else {
        let line = |Check { name, ok, detail }: &Check| {
            let verdict = if *ok { "ok" } else { "FAIL" };
            format!("{verdict:5}{name:8}{}\n", detail.replace('\n', &format!("\n{:13}", "")))
        };
        print::document(&format!(
            "{}\n{}\n",
            checks.iter().map(line).collect::<String>(),
            limits.join("\n")
        ))?;
    }
    Ok(u8::from(!ok))
}

fn check_config(config: &Result<Config, Failure>) -> Finding {
    match (config, file::path()) {
        (Err(failure), _) => Err(format!("{failure}\nThe checks below use the defaults.")),
        (Ok(_), Some(path)) if path.exists() => Ok(quote(path)),
        (Ok(_), Some(path)) => Ok(format!("no file at {}, and none is needed", quote(path))),
        (Ok(_), None) => Ok("no file, since HOME is not set".to_owned()),
    }
}

fn check_socket(settings: &Settings) -> Finding {
    let answer = client::describe_daemon(settings).map_err(|failure| failure.message)?;
    Ok(answer.unwrap_or_else(|| {
        "no daemon is running; only sessions need one, and they start it".to_owned()
    }))
}

fn check_shell(settings: &Settings) -> Finding {
    const ANSWER: &str = "ready";
    let mut command =
        run::shell_command(settings.shell.as_path()).map_err(|failure| failure.message)?;
    let path = quote(command.get_program());
    command.args(["-c", &format!("echo {ANSWER}")]).stdin(std::process::Stdio::null());
    let timeout = Timeout(Some(SHELL_TIMEOUT));
    let spill = settings.spill.clone();
    let trial = Settings { timeout, spill, pipe: true, ..Settings::default() };
    let launch = run::Launch { command, line: Default::default(), taps: Default::default() };
    let mut job = Job::start(launch, trial).map_err(|failure| failure.message)?;
    while !job.is_over() {
        for received in job.advance(&[], None) {
            job.forward(received);
        }
    }
    let reply = job.finish();
    match reply.outcome().status() {
        0 if reply.output().lines().any(|line| line == ANSWER) => Ok(path),
        status => Err(format!(
            "{path} did not run `echo {ANSWER}` (status {status}); name a real shell with --shell \
             PATH\n{reply}"
        )),
    }
}

fn check_pty(settings: &Settings) -> Finding {
    match Pty::open(settings.size) {
        Ok(pty) => Ok(format!("opened {}", quote(pty.path))),
        Err(error) => {
            Err(format!("cannot open a PTY, which sessions need: {}", sys::reason(&error)))
        }
    }
}

/// Whether a command's processes can be found, ended and watched.
fn check_processes() -> Finding {
    let problems = [
        (
            sys::tree::can_list_processes(),
            "the list of processes is missing or is another namespace's, so a signal reaches only \
             the processes that tailcap itself has started or adopted",
        ),
        (
            sys::tree::Tree::begin().is_complete(),
            "orphans cannot be adopted, so a process that detaches may outlive a timeout or a \
             session",
        ),
        (
            sys::input_wait::is_visible(),
            "what a process waits for cannot be seen, so a program that wants keys may not be \
             noticed",
        ),
    ];
    let problems: Vec<_> =
        problems.iter().filter(|(is_fine, _)| !is_fine).map(|(_, problem)| *problem).collect();
    if problems.is_empty() {
        return Ok("a command's processes can all be found and ended".to_owned());
    }
    if sys::IS_PORTABLE && sys::tree::can_list_processes() {
        // These come with the system, so there is nothing to mend.
        return Ok(format!(
            "the portable back end follows a command's processes, with two limits:\n{}",
            problems.join("\n")
        ));
    }
    Err(format!("{}\n{}", problems.join("\n"), sys::PROCESS_LIST_ADVICE))
}

/// One line for each level that some agent has, or else the line for `own`.
fn describe_masking(mut views: Vec<(Option<&str>, Settings)>, own: &Settings) -> String {
    views.sort_by_key(|(_, settings)| std::cmp::Reverse(settings.mask));
    let mut lines = Vec::new();
    for alike in views.chunk_by(|(_, one), (_, other)| one.mask == other.mask) {
        let mut agents: Vec<_> = alike.iter().filter_map(|(agent, _)| *agent).collect();
        agents.dedup();
        let whose =
            if agents.is_empty() { String::new() } else { format!(" (for {})", agents.join(", ")) };
        lines.push(describe_level(&alike[0].1) + &whose);
    }
    if lines.is_empty() { describe_level(own) } else { lines.join("\n") }
}

/// Names the variables, and never their values.
fn describe_level(settings: &Settings) -> String {
    let secrets = settings.secrets_among(std::env::vars_os());
    let mut names: Vec<_> = secrets.iter().map(|secret| secret.name.as_str()).collect();
    names.dedup();
    let names = if names.is_empty() { "no variable".to_owned() } else { names.join(", ") };
    match settings.mask {
        Mask::Off => format!("off; --mask=env would mask {names}"),
        Mask::Env => format!("env: masks the secrets of .env files, and {names}"),
        Mask::All => format!("all: masks whatever looks like a secret, and {names}"),
    }
}

fn check_spill(settings: &Settings) -> Finding {
    let config = &settings.spill;
    let mut trial = SpillFile::new(config.clone());
    trial.append(b"\n");
    if let Some(path) = trial.saved().path() {
        // If this fails, a later sweep removes the file.
        let _ = std::fs::remove_file(path);
    }
    let directory = quote(&config.dir);
    let place = if settings.target == Target::Local { "" } else { " (a daemon may use another)" };
    let memory = if sys::is_in_memory(&config.dir) { IN_MEMORY } else { "" };
    match trial.failure() {
        None => Ok(format!(
            "{directory}{place}, up to {} a file{memory}",
            size::exact(config.max_bytes)
        )),
        Some(reason) => Err(format!("{directory}: {reason}; choose another with --spill-dir DIR")),
    }
}

fn check_agent(agent: &Installed) -> Finding {
    let Installed { description, command, .. } = agent;
    if let Some(program) =
        agent.programs.iter().find(|program| !sys::program::is_executable(program))
    {
        let fault = if program.exists() { "cannot be run" } else { "is gone" };
        return Err(format!(
            "{description}, starts {}, which {fault}. Set it up again: {command}",
            quote(program)
        ));
    }
    if let Some(name) = agent.lost_variable {
        return Err(format!(
            "{description}, was set up when you had no {name}, so its commands do not get yours. \
             Set it up again: {command}"
        ));
    }
    let mut lines = vec![description.clone()];
    lines.extend(agent.better_route.clone());
    lines.extend(agent.preset_caution.clone());
    lines.extend(agent.reminder.map(str::to_owned));
    lines.extend(
        agent.route_check.iter().map(|check| format!("To try where its commands run: {check}")),
    );
    if agent.depends_on_binary {
        lines.push(format!(
            "It would have no shell if tailcap were removed. To mend that: {command}"
        ));
    }
    Ok(lines.join("\n"))
}
