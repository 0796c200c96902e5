//! The generated parts of `man/`.

use clap::Command;

use super::descriptions::{
    about, commands_with, explanation, own_arguments, setting_default, setting_explanation,
    setting_spelling, spelling, synopsis, visible_subcommands,
};
use crate::options::{SETTINGS, Setting};

/// Escapes one line of text, and sets what is between backticks in bold.
fn line(text: &str) -> String {
    let escaped = text.replace('\\', r"\e").replace('\'', r"\(aq");
    let pieces = escaped.split('`').enumerate();
    let styled: String = pieces
        .map(|(index, it)| {
            if index % 2 == 1 {
                format!(r"\fB{}\fR", it.replace('-', r"\-"))
            } else {
                it.replace("--", r"\-\-")
            }
        })
        .collect();
    format!("{}{styled}\n", if styled.starts_with('.') { r"\&" } else { "" })
}

fn item(term: &str, text: &str) -> String {
    format!(".TP\n{}{}", line(&format!("`{term}`")), line(text))
}

pub fn arguments(command: &Command) -> String {
    own_arguments(command).into_iter().map(|arg| item(&spelling(arg), &explanation(arg))).collect()
}

/// `is_described_here` is false for a subcommand that has a page of its own.
pub fn subcommands(parent: &Command, is_described_here: impl Fn(&Command) -> bool) -> String {
    let entry = |command: &Command| {
        let arguments =
            Some(arguments(command)).filter(|it| !it.is_empty() && is_described_here(command));
        let arguments = arguments.map(|items| format!(".RS\n{items}.RE\n")).unwrap_or_default();
        item(&synopsis(command.get_name(), command), &about(command)) + &arguments
    };
    visible_subcommands(parent).map(entry).collect()
}

pub fn settings(root: &Command) -> String {
    let entry = |it: &Setting| {
        let text = format!("{} Default: {}.", setting_explanation(it), setting_default(it));
        item(&setting_spelling(it), &text)
            + ".br\n"
            + &line(&format!("A flag of: {}.", commands_with(it, root)))
    };
    SETTINGS.iter().map(entry).collect()
}

pub fn keys() -> String {
    let keys: Vec<_> = SETTINGS.iter().map(|setting| format!("`{}`", setting.name)).collect();
    line(&format!("The keys are {}.", keys.join(", ")))
}
