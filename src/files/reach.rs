//! Where a call may look. Hosts ask nobody before they run an MCP tool that calls itself read-only.

use std::path::{Path, PathBuf};

use super::Failure;
use super::error::{FileError, is_spill_file};
use crate::options::OsText;
use crate::text::quote;

/// The real paths of the places that are allowed, or `None` if all are.
#[derive(Debug, Default)]
pub struct Reach(Option<Vec<PathBuf>>);

impl Reach {
    pub fn of(within: &Option<Vec<OsText>>) -> Self {
        let real_paths = |places: &Vec<OsText>| {
            places.iter().flat_map(|it| it.as_path().canonicalize()).collect()
        };
        Self(within.as_ref().map(real_paths))
    }

    /// Judges where `path` leads, once its links and its `..` are followed. One that does not exist
    /// is judged by the part of it that does, so that the answer does not tell what exists
    /// elsewhere.
    pub fn has(&self, path: &Path) -> bool {
        let Some(places) = &self.0 else { return true };
        let path = Path::new(".").join(path);
        let Some(real) = path.ancestors().find_map(|part| part.canonicalize().ok()) else {
            return false;
        };
        places.iter().any(|place| real.starts_with(place))
            || (is_spill_file(&real) && real.is_file())
    }

    pub fn check(&self, path: &Path) -> Result<(), Failure> {
        let is_expired = || is_spill_file(path) && path.symlink_metadata().is_err();
        if self.has(path) || is_expired() {
            return Ok(());
        }
        let why = match self.0.as_deref() {
            Some([]) => "is in no project, since none is open",
            Some(_) | None => "leads outside the project",
        };
        Err(FileError::OutOfReach { path: quote(path), why }.into())
    }
}
