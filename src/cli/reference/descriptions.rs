//! The words for commands and options, which both formats use.

use clap::{Arg, Command};

use crate::options::{SETTINGS, Setting};

pub fn visible_subcommands(command: &Command) -> impl Iterator<Item = &Command> {
    command.get_subcommands().filter(|it| !it.is_hide_set() && it.get_name() != "help")
}

/// The commands that do something, each with the words that name it, such as `session exec`.
pub fn leaf_commands(root: &Command) -> Vec<(String, &Command)> {
    let mut leaves = Vec::new();
    for command in visible_subcommands(root) {
        let actions = visible_subcommands(command);
        leaves.extend(
            actions.map(|action| (format!("{} {}", command.get_name(), action.get_name()), action)),
        );
        if !command.has_subcommands() {
            leaves.push((command.get_name().to_owned(), command));
        }
    }
    leaves
}

pub fn is_setting(arg: &Arg) -> bool {
    SETTINGS.iter().any(|setting| {
        arg.get_id() == &setting.flag()
            && arg.get_help().is_some_and(|help| help.to_string().starts_with(setting.about.help))
    })
}

/// A command's arguments, without the settings and `--help`. The positional ones come first.
pub fn own_arguments(command: &Command) -> Vec<&Arg> {
    let is_own = |arg: &&Arg| !arg.is_hide_set() && arg.get_id() != "help" && !is_setting(arg);
    let mut arguments: Vec<_> = command.get_arguments().filter(is_own).collect();
    arguments.sort_by_key(|arg| !arg.is_positional());
    arguments
}

/// An argument as it is typed, such as `-C, --context N` or `[PATH]`.
pub fn spelling(arg: &Arg) -> String {
    let value = arg
        .get_value_names()
        .filter(|_| arg.get_action().takes_values())
        .map(|names| names[0].as_str());
    let Some(long) = arg.get_long() else {
        let dashes = if arg.is_last_set() { "-- " } else { "" };
        let dots =
            if arg.get_num_args().is_some_and(|range| range.max_values() > 1) { "..." } else { "" };
        let word = format!("{dashes}{}{dots}", value.unwrap_or_default());
        return if arg.is_required_set() { word } else { format!("[{word}]") };
    };
    let short = arg.get_short().map(|short| format!("-{short}, ")).unwrap_or_default();
    format!("{short}--{long}{}", value.map(|value| format!(" {value}")).unwrap_or_default())
}

/// A command's name and the arguments without which it cannot be written, such as
/// `grep PATTERN [PATH]`.
pub fn synopsis(name: &str, command: &Command) -> String {
    let needed = own_arguments(command)
        .into_iter()
        .filter(|arg| arg.is_positional() || arg.is_required_set());
    needed.fold(name.to_owned(), |line, arg| format!("{line} {}", spelling(arg)))
}

pub fn sentence(text: &str) -> String {
    if text.ends_with('.') { text.to_owned() } else { format!("{text}.") }
}

pub fn about(command: &Command) -> String {
    sentence(&command.get_about().unwrap().to_string())
}

/// An argument's help as sentences, with its possible values and its default.
pub fn explanation(arg: &Arg) -> String {
    let help = arg.get_help().unwrap().to_string();
    let (help, described) =
        help.strip_suffix(']').and_then(|it| it.split_once(" [default: ")).unwrap_or((&help, ""));
    let mut text = sentence(help);
    if arg.get_action().takes_values() {
        let values: Vec<_> =
            arg.get_possible_values().iter().map(|it| format!("`{}`", it.get_name())).collect();
        if !values.is_empty() {
            text += &format!(" One of {}.", values.join(", "));
        }
        let default =
            arg.get_default_values().first().map_or(described.into(), |it| it.to_string_lossy());
        if !default.is_empty() {
            text += &format!(" Default: {}.", if default == "." { "`.`" } else { &default });
        }
    }
    text
}

pub fn setting_spelling(setting: &Setting) -> String {
    match (setting.about.value_name, setting.about.alone) {
        (Some(name), Some(_)) => format!("--{}[={name}]", setting.flag()),
        (Some(name), None) => format!("--{} {name}", setting.flag()),
        (None, _) => format!("--{}", setting.flag()),
    }
}

pub fn setting_default(setting: &Setting) -> &'static str {
    setting.about.default.unwrap_or(if setting.about.value_name.is_none() {
        "false"
    } else {
        "none"
    })
}

pub fn setting_explanation(setting: &Setting) -> String {
    format!("{} {}", sentence(setting.about.help), setting.about.details).trim_end().to_owned()
}

/// The commands that take a setting as a flag, such as `-c, run, session start`.
pub fn commands_with(setting: &Setting, root: &Command) -> String {
    let takes_it = |command: &Command| {
        command.get_arguments().any(|arg| is_setting(arg) && arg.get_id() == &setting.flag())
    };
    let mut names = Vec::new();
    if takes_it(root) {
        names.push("-c".to_owned());
    }
    for command in visible_subcommands(root) {
        let (with, without): (Vec<_>, Vec<_>) =
            visible_subcommands(command).partition(|action| takes_it(action));
        let list = |actions: &[&Command]| {
            actions.iter().map(|it| it.get_name()).collect::<Vec<_>>().join(" and ")
        };
        match (with.len(), without.len()) {
            (0, _) if !takes_it(command) => {}
            (0, _) | (_, 0) => names.push(command.get_name().to_owned()),
            (many, few) if many > few => {
                names.push(format!("{} (not {})", command.get_name(), list(&without)))
            }
            _ => names.push(format!("{} {}", command.get_name(), list(&with))),
        }
    }
    names.join(", ")
}
