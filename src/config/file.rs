//! config.toml: settings for all tools, a table for each tool, and host profiles.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use toml::Value;

use super::error::{BadHostKey, Mistake};
use super::hosts::{Caps, Host, KNOWN_HOSTS, canonical_name};
use super::slips::{self, Risk, Slip};
use super::{Entry, Origin, directories};
use crate::capture::rule_files;
use crate::options::{SETTINGS, Setting, Tool, suggestion, values};
use crate::sys::small_file;

/// A longer file cannot be a real configuration, and is refused rather than read into memory.
const LONGEST: u64 = 1 << 20;

/// Each profile is compared with all before it, and every call looks for each one's variable.
const MOST_HOSTS: usize = 100;

const HOST_KEYS: [&str; 10] = [
    "preset",
    "max_bytes",
    "max_bytes_on_failure",
    "max_lines",
    "mcp_max_bytes",
    "mcp_max_bytes_on_failure",
    "mcp_max_lines",
    "variable",
    "client_name",
    "hides_status",
];

pub fn path() -> Option<PathBuf> {
    Some(directories::config()?.join("tailcap/config.toml"))
}

/// Reads the file, or returns `None` if there is none. A home directory that we may not enter, as
/// after `su`, counts as having none, and so does a link to /dev/null.
pub fn read(path: &Path) -> Result<Option<String>, Mistake> {
    match small_file::read(path, LONGEST) {
        Ok(bytes) => Ok(Some(encoding_rs::UTF_8.decode(&bytes).0.into_owned())),
        Err(error) if error.kind() == ErrorKind::NotFound || !path.exists() => Ok(None),
        Err(_) if path.canonicalize().is_ok_and(|target| target == Path::new("/dev/null")) => {
            Ok(None)
        }
        Err(error) => Err(Mistake::Unreadable(crate::sys::reason(&error))),
    }
}

/// Returns the file's entries, with those for all tools first, and applies its host profiles to
/// `hosts`. The keys of `[sandboxes]` go to `sandboxes`. What is wrong with it is added to `slips`.
pub fn parse(
    text: &str,
    path: &Path,
    hosts: &mut Vec<Host>,
    sandboxes: &mut Vec<(String, String)>,
    slips: &mut Vec<Slip>,
) -> Vec<Entry> {
    let mut found = Vec::new();
    let mut entries = Vec::new();
    for (name, value) in slips::parse_toml(text, &mut found).iter().flatten() {
        let mut add = |tool, key: &str, value| match entry(tool, key, value, path) {
            Ok(entry) => entries.push(entry),
            Err(mistake) => found.push(Slip { mistake, risk: risk_of(key, value) }),
        };
        match (value, Tool::named(name)) {
            _ if name == "rules" => {
                // The rules are read apart. A setting that was added below them has landed in one.
                let rules = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
                for (key, value) in rules.iter().filter_map(Value::as_table).flatten() {
                    let risk = risk_of(key, value);
                    if !rule_files::KEYS.contains(&key.as_str()) && risk > Risk::Nothing {
                        found.push(Slip {
                            mistake: Mistake::BelowTable(format!("rules.{key}")),
                            risk,
                        });
                    }
                }
            }
            (Value::Table(table), Some(tool)) => {
                table.iter().for_each(|(key, value)| add(Some(tool), key, value))
            }
            (Value::Table(table), None) if name == "hosts" => {
                for (name, profile) in table {
                    if let Err(mistake) = override_host(hosts, name, profile, &mut found) {
                        found
                            .push(Slip { mistake, risk: risk_of(name, profile).max(Risk::Preset) });
                    }
                }
            }
            (Value::Table(table), None) if name == "sandboxes" => {
                for (key, value) in table {
                    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
                    // A setting that was meant for the top of the file must not be passed over.
                    match items.iter().map(as_text).collect::<Option<Vec<_>>>() {
                        _ if Setting::named(key).is_some() => found.push(Slip {
                            mistake: Mistake::BelowTable(format!("{name}.{key}")),
                            risk: risk_of(key, value),
                        }),
                        Some(items) => sandboxes.push((key.clone(), items.join("\n"))),
                        None => found.push(Slip {
                            mistake: Mistake::NotOneValue(format!("{name}.{key}")),
                            risk: Risk::Protection,
                        }),
                    }
                }
            }
            (Value::Table(_), None) => {
                let known = Tool::ALL.map(Tool::name).into_iter().chain(["hosts", "sandboxes"]);
                let list = known.clone().collect::<Vec<_>>().join(", ");
                let mistake = Mistake::UnknownTable {
                    name: name.clone(),
                    known: list,
                    suggestion: suggestion(name, known),
                };
                found.push(Slip { mistake, risk: risk_of(name, value) });
            }
            _ => add(None, name, value),
        }
    }
    slips
        .extend(found.into_iter().map(|slip| Slip { mistake: slip.mistake.in_file(path), ..slip }));
    entries.sort_by_key(|entry| entry.tool.is_some());
    entries
}

/// The risk of passing over a key, and any keys inside its value.
fn risk_of(key: &str, value: &Value) -> Risk {
    let inside = match value {
        Value::Table(table) => table.iter().map(|(key, value)| risk_of(key, value)).max(),
        Value::Array(items) => items.iter().map(|item| risk_of("", item)).max(),
        Value::String(_)
        | Value::Integer(_)
        | Value::Float(_)
        | Value::Boolean(_)
        | Value::Datetime(_) => None,
    };
    inside.map_or_else(|| Risk::of(key), |inside| inside.max(Risk::of(key)))
}

fn entry(tool: Option<Tool>, name: &str, value: &Value, path: &Path) -> Result<Entry, Mistake> {
    let key = tool.map_or_else(|| name.to_owned(), |tool| format!("{}.{name}", tool.name()));
    let setting = Setting::named(name).ok_or_else(|| Mistake::UnknownKey {
        key: key.clone(),
        suggestion: suggestion(name, SETTINGS.iter().map(|setting| setting.name)),
    })?;
    let text = as_text(value).ok_or_else(|| Mistake::NotOneValue(key.clone()))?;
    Ok(Entry {
        setting,
        tool,
        value: text.into(),
        origin: Origin::File { path: path.to_owned(), key },
    })
}

fn as_text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Integer(number) => Some(number.to_string()),
        Value::Float(number) => Some(format!("{number:?}")),
        Value::Boolean(switch) => Some(switch.to_string()),
        Value::Array(items) => {
            Some(items.iter().map(Value::as_str).collect::<Option<Vec<_>>>()?.join("\n"))
        }
        Value::Datetime(_) | Value::Table(_) => None,
    }
}

fn override_host(
    hosts: &mut Vec<Host>,
    name: &str,
    profile: &Value,
    slips: &mut Vec<Slip>,
) -> Result<(), Mistake> {
    let profile = profile.as_table().ok_or_else(|| Mistake::HostIsNoTable(name.to_owned()))?;
    let canonical = canonical_name(name);
    let index = hosts.iter().position(|host| host.name == canonical).unwrap_or(hosts.len());
    if index == KNOWN_HOSTS.len() + MOST_HOSTS {
        return Err(Mistake::TooManyHosts(MOST_HOSTS));
    }
    if index == hosts.len() {
        // A new profile is taken for a typo if its name is close to a known one and nothing could
        // detect it.
        let similar = hosts.iter().find(|host| {
            strsim::damerau_levenshtein(&host.name, &canonical) <= host.name.len() / 5
        });
        if let Some(host) = similar
            .filter(|_| !profile.contains_key("variable") && !profile.contains_key("client_name"))
        {
            return Err(Mistake::UnknownHost { name: name.to_owned(), meant: host.name.clone() });
        }
        hosts.push(Host::named(canonical));
    }
    for (key, value) in profile {
        let text = as_text(value).unwrap_or_default();
        if let Err(problem) = set_host_key(&mut hosts[index], &key.replace('-', "_"), &text) {
            slips.push(Slip {
                mistake: Mistake::InHost { host: name.to_owned(), key: key.clone(), problem },
                risk: risk_of(key, value),
            });
        }
    }
    Ok(())
}

fn set_host_key(host: &mut Host, key: &str, text: &str) -> Result<(), BadHostKey> {
    let (caps, cap_key): (&mut Caps, _) = match key.strip_prefix("mcp_") {
        Some(rest) => (&mut host.mcp, rest),
        None => (&mut host.shell, key),
    };
    match (cap_key, key) {
        ("max_bytes", _) => caps.max_bytes = Some(values::reply_size(text)?),
        ("max_bytes_on_failure", _) => caps.max_bytes_on_failure = Some(values::reply_size(text)?),
        ("max_lines", _) => caps.max_lines = Some(values::reply_lines(text)?),
        (_, "preset") => host.preset = Some(text.parse()?),
        (_, "variable") => host.variable = text.to_owned(),
        (_, "client_name") => host.client_names = vec![text.to_owned()],
        (_, "hides_status") => host.hides_status = values::boolean(text)?,
        _ if Setting::named(key).is_some() => return Err(BadHostKey::OfTopLevel),
        _ => return Err(BadHostKey::Unknown { suggestion: suggestion(key, HOST_KEYS) }),
    }
    Ok(())
}
