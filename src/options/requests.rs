//! The table of requests and their arguments. To add an argument, add a row here and read its field
//! in the code that serves the request.

use serde::de::DeserializeOwned;
use serde_json::Value;

use std::time::Duration;

use super::argument::{arguments, field, flag, mcp_only, positional, requests, switch, word};
use super::values::{GrepOutput, Seconds};
use super::{Argument, Kind, OsText, Placement, Scope};

pub const DEFAULT_WAIT: Duration = Duration::from_secs(30);

const NAME: Argument =
    positional("NAME", "The session's name").mcp("A name that you choose, or a handle from bash");

const NO_IGNORE: Argument = switch("Include what .gitignore and its like exclude")
    .mcp("Include ignored files")
    .mcp_name("noIgnore");

const ENCODING: Argument =
    flag("NAME", "Read text in this encoding, such as gbk or latin1 [default: detected]")
        .mcp("Default: detected");

const WITHIN: Argument = field("If given, only these directories and spill files can be reached");

const FIRST_ROWS: Argument =
    field("Lines to show above those of the sessions, each with its newline");

const RC: Argument =
    switch("Have a new shell read your start-up files, such as ~/.bashrc").mcp("read ~/.bashrc");

const VIA: Argument = flag(
    "COMMAND",
    "Run a new shell behind this command, such as 'ssh -t box' or 'docker exec -it web'",
)
.mcp("a remote shell, as in ssh -t box");

/// The most sessions and jobs that one call can wait for.
const MOST_NAMES: usize = 64;

const ZSH: Argument = field("The zsh that a new session runs in place of bash");

arguments! {
    /// When a call on a session replies, if the command has not ended or asked for input by then.
    Waiting {
        wait: Option<Seconds> = flag("SECS", "Reply after this long at the latest; the command goes on [default: 30]")
            .mcp("most seconds"),
        until: Option<String> = flag("REGEX", "Reply as soon as the new output matches").may_start_with_dash()
            .mcp("return once new output matches this regex"),
        port: Option<u64> = flag("N", "Reply as soon as a process of the session listens on this TCP port")
            .mcp("return once this TCP port listens"),
        settle: Option<Seconds> = flag("TIME", "After the match, or after any output, wait until there has been none for this long")
            .mcp("then wait for this many silent seconds"),
        ok_on_match: bool = switch("Exit with 0 in place of 75 if --until, --port or --settle was met"),
    }
}

requests! {
    /// A one-shot command. Exactly one of `command`, `shell_args` and `argv` says what to run.
    "run" in Run => Run(RunRequest) {
        command: Option<OsText> = field("Source for the shell to run").mcp("Bash source").required_by_mcp(),
        shell_args: Option<Vec<OsText>> = field("All of the shell's arguments"),
        argv: Option<Vec<OsText>> = word(Placement::Rest, "PROGRAM", "The program and its arguments"),
        cwd: Option<OsText> = field("The working directory").of_kind(Kind::Path).mcp("Working directory"),
        stdin: bool = field("`input` messages follow. Without this, the command reads /dev/null"),
        tied: bool = field("Processes that the command leaves running end when the connection closes"),
        full_background: Option<u64> = field("With `tied`, they end at once, because this many other calls have left some"),
        reports_cwd: bool = field("The last of `shell_args` is a script. If it succeeds, `details.cwd` is the directory in which it ended"),
    }

    "read" in Read => Read(ReadRequest) {
        path: OsText = positional("FILE", "A text file, a spill file or an image").of_kind(Kind::Path)
            .mcp("The file"),
        offset: Option<i64> = flag("LINE", "The first line to show, or -N for the last N lines [default: 1]")
            .may_be_negative().mcp("First line, from 1; -N for the last N"),
        column: Option<u64> = flag("BYTE", "Page through that one line, from this byte of it")
            .mcp("Page through line `offset` from this byte, from 1"),
        numbers: bool = switch("Start each line with its number and a tab").short('n').mcp("Number the lines"),
        encoding: Option<String> = ENCODING,
        image_data: bool = field("For an image, the reply's `image` has `data`"),
        within: Option<Vec<OsText>> = WITHIN,
    }

    "grep" in Grep => Grep(GrepRequest) {
        pattern: String = positional("PATTERN", "A regular expression in Rust's syntax").mcp("Regular expression"),
        path: Option<OsText> = positional("PATH", "A file or a directory [default: .]").of_kind(Kind::Path)
            .mcp("File or directory"),
        more_paths: Vec<OsText> = positional("PATH", "More files or directories"),
        globs: Vec<String> = flag("GLOB", "Search only files that match; a leading ! excludes").long("glob").short('g')
            .mcp("Such as *.rs").mcp_name("glob").single_over_mcp(),
        ignore_case: bool = switch("Ignore case").short('i').mcp("Ignore case").mcp_name("ignoreCase"),
        literal: bool = switch("Take the pattern as plain text").short('F').alias("fixed-strings")
            .mcp("Plain text, no regex"),
        no_ignore: bool = NO_IGNORE,
        context: u64 = flag("N", "Lines to show before and after each match [default: 0]").short('C')
            .mcp("Lines around a match"),
        before: Option<u64> = flag("N", "Lines to show before each match, in place of --context").short('B')
            .alias("before-context").mcp("Lines before"),
        after: Option<u64> = flag("N", "Lines to show after each match, in place of --context").short('A')
            .alias("after-context").mcp("Lines after"),
        multiline: bool = switch("Let a match span lines").short('U').mcp("Let a match span lines"),
        output: Option<GrepOutput> = field("`content`, `files` for names only, or `count` for `path:count`")
            .one_of(&["content", "files", "count"]).mcp("Lines, names only, or path:count"),
        encoding: Option<String> = ENCODING,
        offset: Option<u64> = flag("N", "The first match to show [default: 1]").mcp("First match, from 1"),
        within: Option<Vec<OsText>> = WITHIN,
    }

    "find" in Find => Find(FindRequest) {
        pattern: String = positional("GLOB", "Matches a name at any depth, or, if it has a slash, a path from the root")
            .mcp("Glob; with a slash, from the root"),
        path: Option<OsText> = positional("PATH", "The root [default: .]").of_kind(Kind::Path).mcp("Root directory"),
        no_ignore: bool = NO_IGNORE,
        offset: Option<u64> = flag("N", "The first result to show [default: 1]").mcp("First result, from 1"),
        within: Option<Vec<OsText>> = WITHIN,
    }

    "start" in SessionStart => Start(StartRequest) {
        name: String = NAME,
        command: Option<OsText> = mcp_only("run in place of a shell"),
        cwd: Option<OsText> = flag("DIR", "Its working directory [default: this one]").of_kind(Kind::Path)
            .mcp("working directory"),
        argv: Option<Vec<OsText>> =
            word(Placement::AfterDashes, "PROGRAM", "A program to run in place of bash, and its arguments"),
        tied: bool = field("The session ends when the connection closes"),
        rc: bool = RC,
        zsh: Option<OsText> = ZSH,
        via: Option<OsText> = VIA,
        at_once: bool = field("With `via`, reply without waiting for the connection"),
    } + waiting: Waiting

    "exec" in SessionStart => Exec(ExecRequest) {
        name: String = NAME,
        command: OsText = positional("COMMAND", "Source for the shell, or for the interpreter that is at its prompt")
            .mcp("bash source, or REPL input"),
        cwd: Option<OsText> = mcp_only("working directory").of_kind(Kind::Path),
        start: bool = switch("Start the session if there is none"),
        rc: bool = RC,
        zsh: Option<OsText> = ZSH,
        via: Option<OsText> = VIA,
    } + waiting: Waiting

    "send" in SessionCall => Send(SendRequest) {
        name: String = NAME,
        command: Option<OsText> = mcp_only("typed, then Enter"),
        text: Option<OsText> = positional("TEXT", "Typed as it is, with no newline added").may_start_with_dash()
            .mcp("typed with no newline added"),
        keys: Vec<String> = flag("KEY", "Enter, Tab, Escape, Up, Down, Left, Right, C-c, C-d, ...").long("key")
            .mcp("pressed after text: Enter, Escape, Up, C-c, ..."),
    } + waiting: Waiting

    "wait" in SessionCall => Wait(WaitRequest) {
        name: String = NAME.unless("names"),
        names: Vec<String> = positional("NAME", "More names. The reply is that of the first to end or to need input")
            .mcp("returns for the first of these to end"),
        among_others: bool = field("Reply as to a wait on several, even for one name"),
    } + waiting: Waiting

    "restart" in SessionCall => Restart(RestartRequest) {
        name: String = NAME,
    } + waiting: Waiting

    "screen" in SessionCall => Screen(ScreenRequest) {
        name: String = NAME,
    }

    "log" in SessionCall => Log(LogRequest) {
        name: String = NAME,
        offset: Option<i64> = flag("LINE", "The first line to show or search, or -N for the last N lines [default: 1]")
            .may_be_negative().mcp("first line; -N for the last N"),
        limit: Option<u64> = flag("N", "Most lines to show [default: 100 with --grep]").mcp("most lines"),
        grep: Option<String> = flag("REGEX", "Show only the lines that match, with their numbers").may_start_with_dash()
            .mcp("only lines that match"),
    }

    "attach" in Attach => Attach(AttachRequest) {
        name: String = NAME,
        read_only: bool = switch("Only watch"),
    }

    "signal" in SessionCall => Signal(SignalRequest) {
        name: String = NAME,
        signal: String = positional("SIG", "A name such as INT, TERM or KILL, or a number").may_be_negative()
            .mcp("INT, TERM, KILL, ..."),
    }

    "resize" in SessionCall => Resize(ResizeRequest) {
        name: String = NAME,
        size: String = positional("COLSxROWS", "The new size").mcp("COLSxROWS"),
    }

    "list" in SessionCall => List(ListRequest) {
        first_rows: Vec<String> = FIRST_ROWS,
        only: Option<Vec<String>> = field("List only the caller's own sessions of these names"),
    }

    "stop" in SessionCall => Stop(StopRequest) {
        name: String = NAME.unless("all"),
        all: bool = switch("Stop every session of this project").mcp("every session and handle"),
        first_rows: Vec<String> = FIRST_ROWS,
    }
}

/// A request that needs no session, and so can run in the caller's own process or in a worker.
#[derive(Clone, Copy, Debug)]
pub enum OneShot<'a> {
    Run(&'a RunRequest),
    File(FileRequest<'a>),
}

#[derive(Clone, Copy, Debug)]
pub enum FileRequest<'a> {
    Read(&'a ReadRequest),
    Grep(&'a GrepRequest),
    Find(&'a FindRequest),
}

/// What a request is about, as far as a client needs to know in order to send it and wait for its
/// reply.
#[derive(Clone, Copy, Debug)]
pub enum Subject<'a> {
    OneShot(OneShot<'a>),
    AllSessions,
    NewSession(&'a StartRequest),
    Session { name: &'a str, waiting: Option<&'a Waiting> },
}

impl Op {
    pub fn subject(&self) -> Subject<'_> {
        let file = |request| Subject::OneShot(OneShot::File(request));
        match self {
            Self::Run(run) => Subject::OneShot(OneShot::Run(run)),
            Self::Read(read) => file(FileRequest::Read(read)),
            Self::Grep(grep) => file(FileRequest::Grep(grep)),
            Self::Find(find) => file(FileRequest::Find(find)),
            Self::List(_) | Self::Stop(StopRequest { all: true, .. }) => Subject::AllSessions,
            Self::Wait(wait) => {
                Subject::Session { name: wait.first_name(), waiting: Some(&wait.waiting) }
            }
            Self::Start(start) => Subject::NewSession(start),
            Self::Exec(ExecRequest { name, waiting, .. })
            | Self::Send(SendRequest { name, waiting, .. })
            | Self::Restart(RestartRequest { name, waiting }) => {
                Subject::Session { name, waiting: Some(waiting) }
            }
            Self::Screen(ScreenRequest { name })
            | Self::Log(LogRequest { name, .. })
            | Self::Attach(AttachRequest { name, .. })
            | Self::Signal(SignalRequest { name, .. })
            | Self::Resize(ResizeRequest { name, .. })
            | Self::Stop(StopRequest { name, .. }) => Subject::Session { name, waiting: None },
        }
    }

    /// What a call on a session waits for. A `start` waits for a connection, and
    /// for a program if it is asked to.
    pub fn waiting(&self) -> Option<&Waiting> {
        match self.subject() {
            Subject::Session { waiting, .. } => waiting,
            Subject::NewSession(StartRequest { waiting, via: Some(_), at_once: false, .. }) => {
                Some(waiting)
            }
            Subject::NewSession(StartRequest { waiting, argv, .. }) => (waiting.has_goal()
                || (waiting.wait.is_some() && argv.is_some()))
            .then_some(waiting),
            Subject::OneShot(_) | Subject::AllSessions => None,
        }
    }

    /// Refuses arguments that do not go together.
    pub fn check(&self) -> Result<(), BadArguments> {
        if let Self::Wait(wait) = self {
            wait.all_names()?;
        }
        if matches!(self, Self::Stop(StopRequest { name, all, .. }) if name.is_empty() != *all) {
            return Err(BadArguments::NameOrAll);
        }
        if matches!(self, Self::Start(StartRequest { via: Some(_), argv: Some(_), .. })) {
            return Err(BadArguments::ViaAndProgram);
        }
        Ok(())
    }

    pub fn may_start_session(&self) -> bool {
        matches!(self, Self::Start(_) | Self::Exec(ExecRequest { start: true, .. }))
    }
}

#[derive(Debug, thiserror::Error)]
pub enum BadArguments {
    #[error("`name` is missing")]
    NoName,
    #[error("one call can wait for at most {MOST_NAMES} names, so it waited for none")]
    TooManyNames,
    #[error("stop takes either a name or `all`, so nothing was stopped")]
    NameOrAll,
    #[error("a session behind `via` is a shell; start it, and run the program there with exec")]
    ViaAndProgram,
}

impl WaitRequest {
    pub fn first_name(&self) -> &str {
        self.names.first().filter(|_| self.name.is_empty()).unwrap_or(&self.name)
    }

    /// Each name once.
    pub fn all_names(&self) -> Result<Vec<&str>, BadArguments> {
        let mut names = Vec::new();
        for name in [&self.name].into_iter().chain(&self.names).map(String::as_str) {
            if !name.is_empty() && !names.contains(&name) {
                names.push(name);
            }
            if names.len() > MOST_NAMES {
                return Err(BadArguments::TooManyNames);
            }
        }
        if names.is_empty() { Err(BadArguments::NoName) } else { Ok(names) }
    }

    pub fn is_for_several(&self) -> bool {
        self.among_others || self.all_names().is_ok_and(|names| names.len() > 1)
    }
}

impl Waiting {
    pub fn has_goal(&self) -> bool {
        self.until.is_some() || self.port.is_some() || self.settle.is_some()
    }

    pub fn longest(&self) -> Duration {
        self.wait.map_or(DEFAULT_WAIT, |Seconds(wait)| wait)
    }
}

/// One kind of request, for front ends that handle every kind alike.
#[derive(Debug)]
pub struct Operation {
    /// The `op` on the socket.
    pub name: &'static str,
    pub scope: Scope,
    pub own_arguments: &'static [Argument],
    pub shared_arguments: &'static [Argument],
    /// Makes the request from a JSON object that has the fields' names as its keys.
    pub from_fields: fn(Value) -> serde_json::Result<Op>,
}

impl Operation {
    pub fn arguments(&self) -> impl Iterator<Item = &'static Argument> + use<> {
        self.own_arguments.iter().chain(self.shared_arguments)
    }
}

/// The struct of one kind of request.
pub trait RequestType: DeserializeOwned + Into<Op> {
    const OPERATION: &'static Operation;
}
