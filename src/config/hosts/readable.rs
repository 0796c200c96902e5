//! The directory that a host lets its model read without asking the user. Spill files go there.

use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use nix::unistd::{AccessFlags, access};

use crate::options::SpillConfig;
use crate::options::spill_config::{is_own_directory, nameable_directory};

#[derive(Debug)]
pub struct Readable {
    /// A directory that the host makes.
    pub root: fn() -> Option<PathBuf>,
    pub part: Part,
}

/// The part of the root that is readable.
#[derive(Debug)]
pub enum Part {
    All,
    Named(&'static str),
    /// One directory for each project. The function gives the current one, from the root.
    OfProject(fn(&Path) -> Option<PathBuf>),
}

impl Readable {
    /// `usual`, moved to the host's directory. `None` if that cannot be trusted or written.
    pub fn for_spilling(&self, usual: &SpillConfig) -> Option<SpillConfig> {
        let mut config = self.for_sweeping(usual)?;
        if let Part::OfProject(find) = self.part {
            config.dir = nameable_directory(&find(&config.dir)?).ok()?;
        }
        if !config.dir.exists() {
            // The checks below cover a failure, and one that another call has just made.
            let _ = DirBuilder::new().mode(0o700).create(&config.dir);
        }
        let is_usable =
            is_own_directory(&config.dir) && access(&config.dir, AccessFlags::W_OK).is_ok();
        is_usable.then_some(config)
    }

    /// `usual`, for the spill files of all the host's projects.
    pub fn for_sweeping(&self, usual: &SpillConfig) -> Option<SpillConfig> {
        let root =
            nameable_directory(&(self.root)()?).ok().filter(|root| is_own_directory(root))?;
        let (dir, projects) = match self.part {
            Part::All => (root, None),
            Part::Named(name) => (root.join(name), None),
            Part::OfProject(_) => (root.clone(), Some(root)),
        };
        Some(SpillConfig { dir, projects, ..usual.clone() })
    }
}
