//! Reading the file, the variables and the flags, and checking their values.

use super::error::{Mistake, Unprotected};
use super::origin::Entry;
use super::slips::{Risk, Slip};
use super::{Config, Flags, Origin, file};
use crate::capture::rule_files;
use crate::command::Shell;
use crate::failure::Failure;
use crate::options::{Key, Preset, Setting, Settings, Target, Tool};
use crate::text::{quote, shorten};
use std::path::Path;
use tracing::debug;

/// The length of an ordinary footer, not counting the spill directory's path.
const FOOTER_LEN_WITHOUT_DIRECTORY: usize = 110;

impl Config {
    /// Fails for any mistake.
    pub fn load(flags: Flags) -> Result<Self, Failure> {
        Self::read(flags)?.without_slips()
    }

    /// For the calls that an agent depends on. A mistake in the file or in a variable is passed
    /// over, and each reply says so, unless that could leave a command less protected than the user
    /// meant.
    pub fn load_for_calls(flags: Flags) -> Result<Self, Failure> {
        let config = Self::read(flags)?;
        match config.slips.iter().find(|slip| slip.risk == Risk::Protection) {
            Some(slip) => Err(Unprotected(&slip.mistake).into()),
            None => Ok(config),
        }
    }

    fn without_slips(self) -> Result<Self, Failure> {
        match self.slips.first() {
            Some(slip) => Err((&slip.mistake).into()),
            None => Ok(self),
        }
    }

    fn read(flags: Flags) -> Result<Self, Failure> {
        let mut config = Self::of_file_with_slips()?;
        config.entries.extend(variables(&mut config.slips));
        let from_flag = |(setting, value): (&'static Setting, _)| Entry {
            setting,
            tool: None,
            value,
            origin: Origin::Flag(setting.flag()),
        };
        config.entries.extend(flags.into_iter().map(from_flag));
        config.check()?;
        Ok(config)
    }

    /// The config file alone, without variables or flags.
    pub fn of_file() -> Result<Self, Failure> {
        Self::of_file_with_slips()?.without_slips()
    }

    /// Fails only if the file cannot be read at all, since it might then say anything.
    pub fn of_file_with_slips() -> Result<Self, Failure> {
        let Some(path) = file::path() else { return Ok(Self::default()) };
        debug!("config file: {}", quote(&path));
        let text = file::read(&path).map_err(|mistake| mistake.in_file(&path))?;
        Ok(text.map_or_else(Self::default, |text| Self::parse(&text, &path)))
    }

    /// What [`Config::of_file`] would give if the file at `path` held `text`.
    pub fn of_text(text: &str, path: &Path) -> Result<Self, Failure> {
        Self::parse(text, path).without_slips()
    }

    fn parse(text: &str, path: &Path) -> Self {
        let mut config = Self::default();
        config.entries =
            file::parse(text, path, &mut config.hosts, &mut config.sandboxes, &mut config.slips);
        if text.contains("rules") {
            let faults;
            (config.own_rules, faults) = rule_files::of_user(text, path);
            for fault in faults {
                let mistake = Mistake::BadRule(fault).in_file(path);
                config.slips.push(Slip { mistake, risk: Risk::Nothing });
            }
        }
        config
    }

    pub fn with_variables(mut self) -> Result<Self, Failure> {
        self.entries.extend(variables(&mut self.slips));
        self.without_slips()
    }

    /// Turns each bad value into a slip. One that came as a flag is an error, since the caller can
    /// mend it.
    fn check(&mut self) -> Result<(), Failure> {
        for entry in std::mem::take(&mut self.entries) {
            let mut scratch = Settings::default();
            let checked = (entry.setting.set)(&mut scratch, &entry.value).and_then(|()| {
                match &scratch.host {
                    Some(name) if name != "none" => self.host_named(name).map(drop),
                    _ => Ok(()),
                }
            });
            match checked {
                Ok(()) => self.entries.push(entry),
                Err(problem) => {
                    let value = shorten(&entry.value.to_string_lossy(), 200);
                    let mistake =
                        Mistake::BadValue { value, origin: entry.origin.clone(), problem };
                    self.add_slip(entry.setting.name, &entry.origin, mistake)?;
                }
            }
        }
        self.check_cap()?;
        self.check_shell()
    }

    fn check_cap(&mut self) -> Result<(), Failure> {
        let Some(origin) = self.origin(Tool::Bash, Key::reply_max_bytes).cloned() else {
            return Ok(());
        };
        let settings = self.given_values(Tool::Bash, Preset::Classic);
        let dir = &settings.spill.dir;
        let cap = settings.reply_max_bytes.unwrap_or_default();
        let needed = FOOTER_LEN_WITHOUT_DIRECTORY + dir.as_os_str().len();
        if cap >= needed {
            return Ok(());
        }
        self.entries.retain(|entry| entry.origin != origin);
        let mistake =
            Mistake::CapTooSmall { origin: origin.clone(), needed, directory: dir.clone() };
        self.add_slip("", &origin, mistake)
    }

    /// A shell that is gone is a slip. Any other program in its place may be there to confine
    /// commands.
    fn check_shell(&mut self) -> Result<(), Failure> {
        let origin = self
            .origin(Tool::Bash, Key::shell)
            .filter(|origin| !matches!(origin, Origin::Flag(_)))
            .cloned();
        let Some(origin) = origin else { return Ok(()) };
        let settings = self.given_values(Tool::Bash, Preset::Classic);
        let shell = settings.shell.as_path();
        let is_plain = Shell::is_plain(shell);
        if settings.target != Target::Local
            || !is_plain
            || crate::sys::program::find_shell(shell).is_some()
        {
            return Ok(());
        }
        self.entries.retain(|entry| entry.origin != origin);
        self.add_slip(
            &shell.to_string_lossy(),
            &origin,
            Mistake::NoShell { shell: shell.to_owned(), origin: origin.clone() },
        )
    }

    /// `subject` is the text by which the risk is judged.
    fn add_slip(
        &mut self,
        subject: &str,
        origin: &Origin,
        mistake: Mistake,
    ) -> Result<(), Failure> {
        if matches!(origin, Origin::Flag(_)) {
            return Err(mistake.into());
        }
        self.slips.push(Slip { mistake, risk: Risk::of(subject) });
        Ok(())
    }
}

/// Reads the settings in the environment: first those for all tools, such as `TAILCAP_MAX_LINES`,
/// then those for one, such as `TAILCAP_READ_MAX_LINES`. An empty variable counts as unset.
fn variables(slips: &mut Vec<Slip>) -> Vec<Entry> {
    let mut entries = Vec::new();
    for (name, value) in std::env::vars_os().filter(|(_, value)| !value.is_empty()) {
        let Some((name, rest)) =
            name.to_str().and_then(|name| Some((name, name.strip_prefix("TAILCAP_")?)))
        else {
            continue;
        };
        let for_one = rest
            .split_once('_')
            .and_then(|(tool, rest)| Some((Tool::named(&tool.to_ascii_lowercase())?, rest)));
        let (tool, key) = for_one.map_or((None, rest), |(tool, key)| (Some(tool), key));
        if let Some(setting) = Setting::named(key) {
            entries.push(Entry { setting, tool, value, origin: Origin::Variable(name.to_owned()) });
        } else if let Some(meant) = Setting::one_typo_from(key) {
            // Only a near miss is a slip. Any other unknown name may belong to one of the user's
            // scripts.
            let meant = name.replace(key, &meant.name.to_ascii_uppercase());
            slips.push(Slip {
                risk: Risk::of(&meant),
                mistake: Mistake::UnknownVariable { name: name.to_owned(), meant },
            });
        }
    }
    // The environment has no order, so where it names both, the sandbox wins over the socket.
    entries.sort_by_key(|entry| (entry.tool.is_some(), entry.setting.key == Key::sandbox));
    entries
}
