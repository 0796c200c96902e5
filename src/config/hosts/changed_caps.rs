//! The caps and the timeout that a user has changed in a host's own settings.

use std::path::{Path, PathBuf};

use std::time::Duration;

use serde_json::Value;

use super::Slot;
use super::location;
use super::record::{CapSetting, KnownHost, Layer, Reach, Source};
use crate::config::Origin;
use crate::options::up_to_repository;
use crate::sys::small_file;

/// These files are read before every command, and no real one is near this size.
const LONGEST: u64 = 1 << 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ChangedCap {
    pub slot: Slot,
    /// `None` if the cap is turned off.
    pub max: Option<usize>,
    pub origin: Origin,
}

/// One file's settings, or one variable's.
struct Found<'a> {
    layer: &'a Layer,
    path: PathBuf,
    content: Value,
}

/// Reads the host's settings, and those of the `project` in that directory. What cannot be read or
/// parsed changes nothing: it is the host's to report, and must not stop a command.
pub fn read(host: &KnownHost, project: Option<&Path>) -> Vec<ChangedCap> {
    let sources: Vec<_> = host.cap_settings.iter().map(|setting| &setting.source).collect();
    let found = files_with(&sources, host, project);
    let mut changed = Vec::new();
    for setting in host.cap_settings {
        for (value, origin, may_raise) in setting.source.values(&found) {
            let Some(value) =
                usize::try_from(value.max(0)).ok().filter(|it| *it > 0 || setting.can_be_off)
            else {
                continue;
            };
            for &(slot, cap_for) in setting.effects {
                let max = if value > 0 { Some(cap_for(value)) } else { None };
                let earlier = changed.iter().rfind(|cap: &&ChangedCap| cap.slot == slot);
                let earlier =
                    earlier.map_or(slot.among(host.shell_caps, host.mcp_caps), |cap| cap.max);
                if may_raise || max.unwrap_or(usize::MAX) < earlier.unwrap_or(usize::MAX) {
                    changed.retain(|cap| cap.slot != slot);
                    changed.push(ChangedCap { slot, max, origin: origin.clone() });
                }
            }
        }
    }
    changed
}

/// The caps that the host has with its [`KnownHost::raised_cap`].
pub fn when_raised(host: &KnownHost) -> Vec<ChangedCap> {
    let Some((key, value)) = host.raised_cap else { return Vec::new() };
    let is_it = |setting: &&CapSetting| matches!(setting.source, Source::Key([own]) if *own == key);
    let origin = Origin::File { path: PathBuf::new(), key: key.to_owned() };
    let effects = host.cap_settings.iter().filter(is_it).flat_map(|setting| setting.effects);
    effects
        .map(|&(slot, cap_for)| ChangedCap {
            slot,
            max: Some(cap_for(value as usize)),
            origin: origin.clone(),
        })
        .collect()
}

/// How long the host waits for an MCP result, if that is known.
pub fn mcp_timeout(host: &KnownHost) -> Option<Duration> {
    let settings = host.mcp.timeout_settings;
    let sources: Vec<_> = settings.iter().map(|(source, _)| source).collect();
    let found = files_with(&sources, host, std::env::current_dir().ok().as_deref());
    let mut timeout = host.mcp.timeout;
    for (source, unit) in settings {
        for (value, _, may_raise) in source.values(&found) {
            let given =
                u32::try_from(value).ok().filter(|value| *value > 0).map(|value| *unit * value);
            timeout = given.filter(|given| may_raise || Some(*given) < timeout).or(timeout);
        }
    }
    timeout
}

/// The host's settings files that may hold one of `sources`, in rising order of precedence.
fn files_with<'a>(
    sources: &[&Source],
    host: &'a KnownHost,
    project: Option<&Path>,
) -> Vec<Found<'a>> {
    host.cap_files.iter().flat_map(|layer| layer.read(sources, host, project)).collect()
}

impl Source {
    /// Each value that it has, in rising order of precedence, and whether that value may raise a
    /// cap.
    fn values(&self, found: &[Found]) -> Vec<(i64, Origin, bool)> {
        match *self {
            Source::Variable(name) => {
                let value = std::env::var(name).ok().and_then(|text| number(&text.into()));
                Vec::from_iter(value.map(|value| (value, Origin::Variable(name.to_owned()), true)))
            }
            Source::Key(keys) => {
                let value_in = |Found { layer, path, content }: &Found| {
                    let value =
                        number(keys.iter().try_fold(content, |table, key| table.get(key))?)?;
                    let origin = Origin::File { path: path.clone(), key: keys.join(".") };
                    Some((value, origin, !matches!(layer, Layer::Project(Reach::IfTrusted, _))))
                };
                found.iter().filter_map(value_in).collect()
            }
        }
    }
}

fn number(value: &Value) -> Option<i64> {
    let number = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok())?;
    number.is_finite().then_some(number as i64)
}

impl Layer {
    /// Its settings, in rising order of precedence.
    fn read(
        &self,
        sources: &[&Source],
        host: &KnownHost,
        project: Option<&Path>,
    ) -> Vec<Found<'_>> {
        let parse = |path: PathBuf, text: &str| {
            // Most files change no cap, and need not be parsed.
            let is_named =
                |source: &&Source| matches!(source, Source::Key([.., key]) if text.contains(key));
            if !sources.iter().any(is_named) {
                return None;
            }
            let content = host.format.parse(text).ok()?;
            Some(Found { layer: self, path, content })
        };
        let files = match *self {
            Self::User(locations) => location::files_in(locations).unwrap_or_default(),
            Self::Project(reach, names) => {
                let directories =
                    project.map(|project| reach.directories(project)).unwrap_or_default();
                directories
                    .iter()
                    .flat_map(|above| names.iter().map(|name| above.join(name)))
                    .collect()
            }
            Self::Inline(name) => {
                return Vec::from_iter(
                    std::env::var(name).ok().and_then(|text| parse(name.into(), &text)),
                );
            }
        };
        let read = |path: PathBuf| {
            let bytes = small_file::read(&path, LONGEST).ok()?;
            parse(path, &encoding_rs::UTF_8.decode(&bytes).0)
        };
        files.into_iter().rev().filter_map(read).collect()
    }
}

impl Reach {
    /// The nearest first. The home is no project: its files are the user's.
    fn directories(self, start: &Path) -> Vec<&Path> {
        let mut directories = up_to_repository(start);
        if self == Self::Here {
            directories.truncate(1);
        }
        directories
    }
}
