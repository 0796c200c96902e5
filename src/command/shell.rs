//! Telling a shell by its name.

use std::path::Path;

const OTHER_SHELLS: [&str; 4] = ["sh", "dash", "ksh", "fish"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shell {
    Bash,
    Zsh,
    Other,
}

impl Shell {
    /// Goes by the file's name, which may be one such as `bash5`, `zsh-5.9` or `tailcap-bash`.
    pub fn of(program: impl AsRef<std::ffi::OsStr>) -> Option<Self> {
        let name = Path::new(&program).file_name()?.to_string_lossy();
        if name.contains("bash") {
            Some(Self::Bash)
        } else if name.contains("zsh") {
            Some(Self::Zsh)
        } else {
            OTHER_SHELLS.contains(&&*name).then_some(Self::Other)
        }
    }

    /// Whether the name is a shell's and no more, and so is not that of a wrapper.
    pub fn is_plain(program: &Path) -> bool {
        ["bash", "zsh"].iter().chain(&OTHER_SHELLS).any(|name| program.ends_with(name))
    }
}
