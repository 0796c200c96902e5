//! `tailcap hook`: gives Copilot CLI tailcap's reply in place of its own shell tool's result.

mod result;

use std::io::{self, Read};
use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Value, json};

use self::result::ShellResult;
use crate::capture::project_secrets::ProjectSecrets;
use crate::capture::{FilePipeline, sweep, unobserved};
use crate::cli::flags::SettingFlags;
use crate::cli::{print, reply};
use crate::command::CommandLine;
use crate::config::{Config, Flags, Via, file};
use crate::failure::Failure;
use crate::options::{Scope, Settings, Tool};
use crate::output::{Context, Keep, Limits, Reply};
use crate::sys::channel::READ_SIZE;

/// The host sends a result of about 20KB at most, unless its user has raised that.
const LONGEST_EVENT: u64 = 64 << 20;

#[derive(clap::Args)]
pub struct Arguments {
    /// The agent that runs the hook
    #[arg(value_name = "HOST", value_parser = ["copilot-cli"])]
    agent: String,
    #[command(flatten)]
    flags: SettingFlags<{ Scope::Filter as u8 }>,
}

/// VS Code runs the same hooks with other fields, and its events are left alone.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Event {
    cwd: Option<PathBuf>,
    tool_name: String,
    tool_args: Value,
    tool_result: Value,
}

impl Event {
    fn command(&self) -> CommandLine {
        // Some versions send the arguments as a string of JSON.
        let parsed = self.tool_args.as_str().and_then(|text| serde_json::from_str(text).ok());
        let arguments: &Value = parsed.as_ref().unwrap_or(&self.tool_args);
        arguments["command"].as_str().map(CommandLine::of_script).unwrap_or_default()
    }
}

/// Prints nothing where the result is to stay as it is.
pub fn run(Arguments { agent, flags }: Arguments, leading: Flags) -> Result<(), Failure> {
    let event: Event = serde_json::from_reader(io::stdin().lock().take(LONGEST_EVENT))
        .map_err(Failure::cannot("read the hook's event"))?;
    let is_shell = matches!(event.tool_name.as_str(), "bash" | "read_bash");
    let Some(text) = event.tool_result["textResultForLlm"].as_str().filter(|_| is_shell) else {
        return Ok(());
    };
    // The flags are setup's copy of the config file, for a sandbox that hides the file.
    let config = if file::path().is_some_and(|path| path.exists()) {
        Config::load_for_calls(leading)?
    } else {
        flags.config(leading)?
    };
    let mut settings = config.for_host(&agent).settings(Tool::Bash, Via::Shell);
    let result = ShellResult::parse(text);
    let command = event.command();
    let is_from_tailcap = command.simple_commands().iter().any(|it| it.starts_with("tailcap "));
    if result.is_cut || (is_from_tailcap && !result.is_in_file()) {
        // The text has been cut already, and no file of it could be the full output.
        settings.limits = Limits::new(usize::MAX, 2 * text.len());
    } else if is_from_tailcap {
        settings.limits.keep = Keep::Tail;
    }
    let reply = reply_to(&result, command, event.cwd, &settings)?;
    let replacement = result.with_output(&reply.to_string());
    if replacement != text {
        let mut modified = event.tool_result.clone();
        modified["textResultForLlm"] = replacement.into();
        print::as_json(&json!({ "modifiedResult": modified }))?;
    }
    sweep::after_reply(&settings.spill, &reply);
    reply::count(&reply, Tool::Bash, &settings);
    Ok(())
}

fn reply_to(
    result: &ShellResult,
    command: CommandLine,
    directory: Option<PathBuf>,
    settings: &Settings,
) -> Result<Reply, Failure> {
    let directory = directory.or_else(|| std::env::current_dir().ok()).unwrap_or_default();
    let secrets = ProjectSecrets::of(&command, &directory, settings)
        .with_variables(std::env::vars_os(), settings);
    let mut pipeline = FilePipeline::to_file(settings, secrets);
    pipeline.set_command(command, Some(directory));
    let mut output = result.output();
    let mut buffer = vec![0; READ_SIZE];
    while let len @ 1.. = output.read(&mut buffer).map_err(Failure::cannot("read the output"))? {
        pipeline.feed(&buffer[..len], unobserved);
    }
    if result.outcome.is_unfinished() {
        pipeline.flush(unobserved);
    } else {
        pipeline.finish(unobserved);
    }
    Ok(pipeline.reply(settings, Context::of(result.outcome)))
}
