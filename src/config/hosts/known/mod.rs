//! The known hosts. To support another, add a file with its record.

mod claude_code;
mod cline;
mod codex;
mod copilot_cli;
mod crush;
mod cursor;
mod gemini_cli;
mod goose;
mod opencode;
mod parts;
mod pi;
mod qwen_code;
mod vscode;
mod zed;

pub use self::claude_code::is_directory_file;
use super::record::KnownHost;

pub static KNOWN_HOSTS: &[KnownHost] = &[
    pi::HOST,
    claude_code::HOST,
    opencode::HOST,
    codex::HOST,
    gemini_cli::HOST,
    copilot_cli::HOST,
    qwen_code::HOST,
    crush::HOST,
    cline::HOST,
    cursor::HOST,
    vscode::HOST,
    zed::HOST,
    goose::HOST,
];
