//! `read`, `grep` and `find` on the command line.

use std::path::PathBuf;

use clap::Args;

use super::config::keys::group::{COUNT, JSON, LIMITS, ROUTE};
use super::config::{Flags, Route, Settings, Tool, values};
use super::flags::Options;
use super::{deliver, remote};
use crate::tools::file_request::{FileRequest, FindRequest, GrepRequest, ReadRequest};
use crate::tools::os_text::OsText;
use crate::tools::{Failure, files};

type FileOptions = Options<{ LIMITS | COUNT | JSON | ROUTE }>;

fn position(text: &str) -> Result<u64, String> {
    values::count(text).map(|number| number as u64)
}

#[derive(Args)]
pub struct ReadArguments {
    /// A text file, or a spill file
    file: PathBuf,
    /// The first line to show [default: 1]
    #[arg(long, value_name = "LINE", value_parser = position)]
    offset: Option<u64>,
    /// Page through that one line, from this byte of it
    #[arg(long, value_name = "BYTE", value_parser = position)]
    column: Option<u64>,
    #[command(flatten)]
    options: FileOptions,
}

#[derive(Args)]
pub struct GrepArguments {
    /// A regular expression in Rust's syntax
    pattern: String,
    /// A file or a directory [default: .]
    path: Option<PathBuf>,
    /// Search only files that match; a leading ! excludes
    #[arg(long = "glob", short, value_name = "GLOB")]
    globs: Vec<String>,
    /// Ignore case
    #[arg(long, short)]
    ignore_case: bool,
    /// Take the pattern as plain text
    #[arg(long, short = 'F', alias = "fixed-strings")]
    literal: bool,
    /// Include what .gitignore and its like exclude
    #[arg(long)]
    no_ignore: bool,
    /// Habits from other greps, which ask for what is done anyway
    #[arg(short = 'n', short_aliases = ['r', 'R', 'E', 'H'], hide = true)]
    _implied: bool,
    /// Lines to show before and after each match
    #[arg(long, short = 'C', value_name = "N", default_value_t = 0)]
    context: u64,
    /// The first match to show [default: 1]
    #[arg(long, value_name = "N", value_parser = position)]
    offset: Option<u64>,
    #[command(flatten)]
    options: FileOptions,
}

#[derive(Args)]
pub struct FindArguments {
    /// Matches a name at any depth, or, if it has a slash, a path from the root
    #[arg(value_name = "GLOB")]
    pattern: String,
    /// The root [default: .]
    path: Option<PathBuf>,
    /// Include what .gitignore and its like exclude
    #[arg(long)]
    no_ignore: bool,
    /// The first result to show [default: 1]
    #[arg(long, value_name = "N", value_parser = position)]
    offset: Option<u64>,
    #[command(flatten)]
    options: FileOptions,
}

impl ReadArguments {
    pub fn run(self, leading: Flags) -> Result<u8, Failure> {
        let Self { file, offset, column, options } = self;
        let settings = options.settings(leading, Tool::Read)?;
        let request = ReadRequest { path: OsText::of(file), offset, limit: settings.limit, column };
        serve(FileRequest::Read(request), Tool::Read, &settings)
    }
}

impl GrepArguments {
    pub fn run(self, leading: Flags) -> Result<u8, Failure> {
        let Self { pattern, path, globs, ignore_case, literal, no_ignore, context, offset, options, .. } =
            self;
        let settings = options.settings(leading, Tool::Grep)?;
        let (path, limit) = (path.map(OsText::of), settings.limit);
        let request =
            GrepRequest { pattern, path, globs, ignore_case, literal, no_ignore, context, offset, limit };
        serve(FileRequest::Grep(request), Tool::Grep, &settings)
    }
}

impl FindArguments {
    pub fn run(self, leading: Flags) -> Result<u8, Failure> {
        let Self { pattern, path, no_ignore, offset, options } = self;
        let settings = options.settings(leading, Tool::Find)?;
        let request =
            FindRequest { pattern, path: path.map(OsText::of), no_ignore, offset, limit: settings.limit };
        serve(FileRequest::Find(request), Tool::Find, &settings)
    }
}

fn serve(request: FileRequest, tool: Tool, settings: &Settings) -> Result<u8, Failure> {
    let reply = match settings.route {
        Route::Local => files::run(&request, settings.limits()),
        _ => remote::file_tool(request, settings),
    };
    deliver(&reply?, tool, settings)
}
