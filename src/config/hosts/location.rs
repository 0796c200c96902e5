//! Where a host keeps a settings or instruction file.

use std::path::PathBuf;

use crate::config::directories;
use crate::options::paths;
use crate::sys::IS_MACOS;

/// One place where a file may be. In a list of these, the first whose base is set is used.
#[derive(Clone, Copy, Debug)]
pub struct Location {
    pub base: Base,
    /// Paths under the base, in the host's order of preference. If none exists, the last is
    /// created. An empty list means that the base is the file itself.
    pub files: &'static [&'static str],
}

#[derive(Clone, Copy, Debug)]
pub enum Base {
    Variable(&'static str),
    Home,
    /// The host's own directory in the home.
    UnderHome(&'static str),
    /// A directory in the home that is used only on macOS.
    UnderMacHome(&'static str),
    /// `$XDG_CONFIG_HOME`, or `~/.config`.
    Config,
}

impl Base {
    fn path(self, is_macos: bool) -> Option<PathBuf> {
        match self {
            Self::Variable(name) => {
                std::path::absolute(paths::expand_home(std::env::var_os(name)?.as_ref())).ok()
            }
            Self::Home => paths::home(),
            Self::UnderHome(directory) => Some(paths::home()?.join(directory)),
            Self::UnderMacHome(directory) => {
                Some(paths::home().filter(|_| is_macos)?.join(directory))
            }
            Self::Config => directories::config(),
        }
    }
}

/// The files of the first location whose base is set.
pub fn files_in(locations: &[Location]) -> Option<Vec<PathBuf>> {
    files_on(locations, IS_MACOS)
}

fn files_on(locations: &[Location], is_macos: bool) -> Option<Vec<PathBuf>> {
    let (base, files) =
        locations.iter().find_map(|it| Some((it.base.path(is_macos)?, it.files)))?;
    Some(if files.is_empty() {
        vec![base]
    } else {
        files.iter().map(|file| base.join(file)).collect()
    })
}

/// The paths that exist only where the host has been installed or run.
pub fn traces_of(locations: &[Location]) -> Vec<PathBuf> {
    let files = files_in(locations).unwrap_or_default();
    let holders = files.iter().filter_map(|file| Some(file.parent()?.to_owned()));
    let own = locations.iter().filter(|it| matches!(it.base, Base::UnderHome(_)));
    let own = own.filter_map(|it| it.base.path(IS_MACOS));
    let directories = holders.chain(own).filter(|path| Some(path) != paths::home().as_ref());
    directories.chain(files.iter().cloned()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::hosts::known;

    #[test]
    fn editors_keep_their_settings_elsewhere_on_macos() {
        let Some(home) = paths::home() else { return };
        for (name, on_macos, elsewhere) in [
            ("vscode", "Library/Application Support/Code/User/mcp.json", "Code/User/mcp.json"),
            ("zed", ".config/zed/settings.json", "zed/settings.json"),
        ] {
            let file = |is_macos| {
                files_on(known(name).unwrap().mcp.locations, is_macos).unwrap().remove(0)
            };
            assert_eq!(file(true), home.join(on_macos));
            assert_eq!(file(false), directories::config().unwrap().join(elsewhere));
        }
    }
}
