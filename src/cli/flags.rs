//! The tables of options as clap arguments.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::builder::{TypedValueParser, ValueParser};
use clap::error::ErrorKind;
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, value_parser};
use serde_json::{Value, json};

use super::diverted::{self, Diversion};
use super::reply;
use crate::config::{Config, Flags, Via};
use crate::failure::Failure;
use crate::files;
use crate::options::values::{self, Seconds};
use crate::options::{
    Argument, Kind, Op, OsText, Placement, RequestType, SETTINGS, Scope, Setting, Settings, Tool,
};

fn settings_of(scope: Scope) -> impl Iterator<Item = &'static Setting> {
    SETTINGS.iter().filter(move |setting| setting.is_flag_of(scope))
}

/// Builds the flag for a setting. Its value is not parsed here, but checked later together with the
/// variables and the config file.
fn setting_arg(setting: &'static Setting) -> Arg {
    let about = &setting.about;
    let default = about.default.map(|default| format!(" [default: {default}]")).unwrap_or_default();
    let arg =
        Arg::new(setting.flag()).long(setting.flag()).help(format!("{}{default}", about.help));
    let arg = arg.action(ArgAction::Append).value_parser(value_parser!(OsString));
    let arg = arg.value_name(about.value_name.unwrap_or("BOOL"));
    match about.alone {
        Some(value) => arg.num_args(0..=1).require_equals(true).default_missing_value(value),
        None => arg.allow_negative_numbers(true),
    }
}

/// Turns `--mask env` into `--mask=env`. clap takes the value of such a flag only after `=`, or it
/// would take the file in `read --mask FILE` for one.
pub fn join_optional_values(arguments: Vec<OsString>) -> Vec<OsString> {
    let is_run = arguments.first().is_some_and(|name| name == "run");
    let mut arguments = arguments.into_iter().peekable();
    let mut joined = Vec::new();
    while let Some(mut word) = arguments.next() {
        let flag = word.to_str().and_then(|word| word.strip_prefix("--"));
        let starts_program = word == "--" || (is_run && flag.is_none() && !joined.is_empty());
        if let Some(Setting { about, .. }) = flag.and_then(Setting::with_flag)
            && let Some(value) =
                arguments.next_if(|next| about.is_choice(next) || (about.alone.is_none() && is_run))
        {
            word.extend(["=".as_ref(), value.as_os_str()]);
        }
        joined.push(word);
        if starts_program {
            break;
        }
    }
    joined.extend(arguments);
    joined
}

fn given_settings(scope: Scope, matches: &ArgMatches) -> Flags {
    let given = |setting: &'static Setting| {
        let values = matches.get_many::<OsString>(&setting.flag()).into_iter().flatten();
        values.map(move |value| (setting, value.clone()))
    };
    settings_of(scope).flat_map(given).collect()
}

/// Returns a parser that turns a command-line word into the JSON value for the request's field.
fn value_parser(kind: Kind) -> ValueParser {
    match kind {
        Kind::Switch => clap::builder::BoolValueParser::new().map(Value::from).into(),
        Kind::Text | Kind::TextList => {
            clap::builder::StringValueParser::new().map(Value::from).into()
        }
        Kind::Bytes | Kind::BytesList => {
            clap::builder::OsStringValueParser::new().map(|word| json!(OsText(word))).into()
        }
        Kind::Path => clap::builder::PathBufValueParser::new()
            .map(|path: PathBuf| json!(OsText::of(path)))
            .into(),
        Kind::Whole { least: 0 } => value_parser!(u64).map(Value::from).into(),
        Kind::Whole { .. } => {
            ValueParser::new(|text: &str| values::position(text).map(Value::from))
        }
        Kind::Signed => ValueParser::new(|text: &str| values::signed(text).map(Value::from)),
        Kind::Size => ValueParser::new(|text: &str| values::output_size(text).map(Value::from)),
        Kind::Seconds => {
            ValueParser::new(|text: &str| values::duration(text).map(|time| json!(Seconds(time))))
        }
    }
}

fn request_arg(argument: &Argument) -> Option<Arg> {
    let arg = Arg::new(argument.name).help(argument.help).value_parser(value_parser(argument.kind));
    let arg = match argument.kind {
        Kind::Switch => arg.action(ArgAction::SetTrue),
        Kind::TextList | Kind::BytesList => {
            arg.action(ArgAction::Append).value_name(argument.value_name)
        }
        Kind::Path => arg.value_name(argument.value_name).value_hint(clap::ValueHint::AnyPath),
        Kind::Text
        | Kind::Bytes
        | Kind::Whole { .. }
        | Kind::Signed
        | Kind::Seconds
        | Kind::Size => arg.value_name(argument.value_name),
    };
    let arg = arg
        .allow_hyphen_values(argument.may_start_with_dash)
        .allow_negative_numbers(argument.may_be_negative);
    Some(match argument.placement? {
        Placement::Flag => {
            let long = argument.long.map_or_else(|| argument.name.replace('_', "-"), str::to_owned);
            arg.long(long).short(argument.short).aliases(argument.alias)
        }
        Placement::Positional => match argument.unless {
            Some(other) => arg.required_unless_present(other),
            None => arg.required(argument.is_required),
        },
        Placement::Rest => arg.num_args(1..).required(true).trailing_var_arg(true),
        Placement::AfterDashes => arg.num_args(1..).last(true),
    })
}

fn given_value(argument: &Argument, matches: &ArgMatches) -> Option<Value> {
    let mut given =
        argument.placement.and_then(|_| matches.get_many::<Value>(argument.name))?.cloned();
    if matches!(argument.kind, Kind::TextList | Kind::BytesList) {
        Some(given.collect())
    } else {
        given.next()
    }
}

/// Lets clap's derive flatten a type that has `augment(Command)` and `from_matches(&ArgMatches)`.
macro_rules! impl_args {
    ([$($generics:tt)*] $type:ty) => {
        impl<$($generics)*> Args for $type {
            fn augment_args(command: Command) -> Command {
                Self::augment(command)
            }

            fn augment_args_for_update(command: Command) -> Command {
                Self::augment(command)
            }
        }

        impl<$($generics)*> FromArgMatches for $type {
            fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
                Self::from_matches(matches)
            }

            fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
                Self::from_matches(matches).map(|parsed| *self = parsed)
            }
        }
    };
}

/// The flags of the settings that a command takes. `SCOPE` is a [`Scope`], which cannot itself be a
/// parameter.
pub struct SettingFlags<const SCOPE: u8>(Flags);

impl<const SCOPE: u8> SettingFlags<SCOPE> {
    const SCOPE: Scope = Scope::ALL[SCOPE as usize];

    fn augment(command: Command) -> Command {
        command.args(settings_of(Self::SCOPE).map(setting_arg))
    }

    fn from_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        Ok(Self(given_settings(Self::SCOPE, matches)))
    }

    /// Loads the configuration with these flags. `leading` are the flags that came before the
    /// subcommand.
    pub fn config(self, leading: Flags) -> Result<Config, Failure> {
        let flags = [leading, self.0].concat();
        let is_for_calls = matches!(Self::SCOPE, Scope::Filter | Scope::McpServer);
        if is_for_calls { Config::load_for_calls(flags) } else { Config::load(flags) }
    }

    pub fn settings(self, leading: Flags) -> Result<Settings, Failure> {
        Ok(self.config(leading)?.settings(Self::SCOPE.tool(), Via::Shell))
    }
}
impl_args!([const SCOPE: u8] SettingFlags<SCOPE>);

/// The command line of a request: its own arguments, and the flags of its settings.
pub struct Call<R> {
    pub request: R,
    flags: Flags,
}

impl<R: RequestType> Call<R> {
    fn augment(command: Command) -> Command {
        let own = R::OPERATION.arguments().filter_map(request_arg);
        let settings = settings_of(R::OPERATION.scope).map(setting_arg);
        // This only decides the order in `--help`.
        match R::OPERATION.scope.tool() {
            Tool::Session => command.args(settings).args(own),
            Tool::Bash | Tool::Filter | Tool::Read | Tool::Grep | Tool::Find => {
                command.args(own).args(settings)
            }
        }
    }

    fn from_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let fields =
            R::OPERATION.arguments().filter_map(|it| Some((it.name, given_value(it, matches)?)));
        let request = serde_json::from_value(fields.collect());
        let request = request.map_err(|error| clap::Error::raw(ErrorKind::InvalidValue, error))?;
        Ok(Self { request, flags: given_settings(R::OPERATION.scope, matches) })
    }

    /// Returns the settings for this call. `leading` are the flags that came before the subcommand.
    pub fn settings(&self, leading: Flags) -> Result<Settings, Failure> {
        let config = Config::load_for_calls([leading, self.flags.clone()].concat())?;
        Ok(config.settings(R::OPERATION.scope.tool(), Via::Shell))
    }

    /// Makes the call and prints its reply. Returns the status to exit with.
    pub fn run(self, leading: Flags) -> Result<u8, Failure> {
        let config = Config::load_for_calls([leading, self.flags].concat())?;
        let tool = R::OPERATION.scope.tool();
        let mut settings = config.settings(tool, Via::Shell);
        let diversion = Diversion::of(&config, tool, &mut settings);
        let op = self.request.into();
        if let (Op::Read(read), Some(diversion)) = (&op, &diversion)
            && diversion.can_copy_file(read, &settings)
        {
            return diverted::copy(files::open(read.path.as_path())?);
        }
        reply::call(op, &settings, diversion.as_ref())
    }
}
impl_args!([R: RequestType] Call<R>);
