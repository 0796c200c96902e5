//! The table of settings as clap arguments.

use std::ffi::OsString;

use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, value_parser};

use super::config::keys::{SETTINGS, Setting};
use super::config::{Config, Flags, Settings, Tool, Via};
use crate::tools::Failure;

/// The settings whose group is among `GROUPS`. Their values are checked with the configuration.
#[derive(Clone, Debug, Default)]
pub struct Options<const GROUPS: u8>(Flags);

impl<const GROUPS: u8> Options<GROUPS> {
    fn settings_taken() -> impl Iterator<Item = &'static Setting> {
        SETTINGS.iter().filter(|setting| setting.group & GROUPS != 0)
    }

    /// `leading` are the options that stood before the subcommand.
    pub fn config(self, mut leading: Flags) -> Result<Config, Failure> {
        leading.extend(self.0);
        Config::load(leading)
    }

    pub fn settings(self, leading: Flags, tool: Tool) -> Result<Settings, Failure> {
        Ok(self.config(leading)?.settings(tool, Via::Shell))
    }
}

fn argument(setting: &'static Setting) -> Arg {
    let argument = Arg::new(setting.flag).long(setting.flag).help(setting.help);
    let argument = argument.action(ArgAction::Append).value_parser(value_parser!(OsString));
    match setting.value_name {
        Some(name) => argument.value_name(name).allow_negative_numbers(true),
        None => {
            argument.value_name("BOOL").num_args(0..=1).require_equals(true).default_missing_value("true")
        }
    }
}

impl<const GROUPS: u8> Args for Options<GROUPS> {
    fn augment_args(command: Command) -> Command {
        command.args(Self::settings_taken().map(argument))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<const GROUPS: u8> FromArgMatches for Options<GROUPS> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = |setting: &'static Setting| {
            matches
                .get_many::<OsString>(setting.flag)
                .into_iter()
                .flatten()
                .map(move |value| (setting, value.clone()))
        };
        Ok(Self(Self::settings_taken().flat_map(given).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}
