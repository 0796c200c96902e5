//! `tailcap session`: each action is one request to the daemon.

use super::attach;
use crate::cli::flags::Call;
use crate::config::Flags;
use crate::failure::Failure;
use crate::options::{
    ExecRequest, ListRequest, LogRequest, ResizeRequest, RestartRequest, ScreenRequest,
    SendRequest, SignalRequest, StartRequest, StopRequest, WaitRequest,
};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Action {
    /// Start a shell that lasts between calls, or a program
    Start(Call<StartRequest>),
    /// Run a command in the session's shell, or type it at an interpreter's prompt, and give its
    /// output
    Exec(Call<ExecRequest>),
    /// Type text, then keys, and give the new output
    Send(Call<SendRequest>),
    /// Wait for the command's end, a prompt or a pattern, and give the new output
    Wait(Call<WaitRequest>),
    /// End the running command, and run it again
    Restart(Call<RestartRequest>),
    /// Show the rendered screen and the cursor
    Screen(Call<ScreenRequest>),
    /// Page through or search all that the session has printed
    Log(Call<LogRequest>),
    /// Watch or take over from your own terminal
    Attach(attach::Arguments),
    /// Send a signal to the foreground processes
    Signal(Call<SignalRequest>),
    /// Change the terminal's size
    Resize(Call<ResizeRequest>),
    /// List the sessions, each with its last command
    List(Call<ListRequest>),
    /// End the session and all its processes, and give the unread output
    Stop(Call<StopRequest>),
}

pub fn run(action: Action, leading: Flags) -> Result<u8, Failure> {
    match action {
        Action::Start(call) => call.run(leading),
        Action::Exec(call) => call.run(leading),
        Action::Send(call) => call.run(leading),
        Action::Wait(call) => call.run(leading),
        Action::Restart(call) => call.run(leading),
        Action::Screen(call) => call.run(leading),
        Action::Log(call) => call.run(leading),
        Action::Attach(arguments) => attach::run(arguments, leading),
        Action::Signal(call) => call.run(leading),
        Action::Resize(call) => call.run(leading),
        Action::List(call) => call.run(leading),
        Action::Stop(call) => call.run(leading),
    }
}
