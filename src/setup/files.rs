//! Reading a user's file, and replacing it in one step.

use std::fs::{self, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::error::SetupError;
use crate::failure::Failure;
use crate::sys::small_file;
use crate::text::quote;

/// Claude Code keeps history among its settings, so that file can be long.
const LONGEST: u64 = 32 << 20;

/// The most links that are followed, which is the kernel's limit too.
const MOST_LINKS: usize = 40;

/// The mode of new files, since settings often hold secrets.
pub const PRIVATE: u32 = 0o600;

/// Reads a file, or returns `None` if it does not exist.
pub fn read(path: &Path) -> Result<Option<String>, Failure> {
    let attempt = || {
        String::from_utf8(small_file::read(path, LONGEST)?)
            .map_err(|_| io::Error::other("it is not UTF-8"))
    };
    match attempt() {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        result => result.map(Some).map_err(Failure::cannot(format!("read {}", quote(path)))),
    }
}

/// Whether the file has hard links, which replacing or removing it would part from it.
pub fn has_other_names(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.nlink() > 1)
}

/// The file that a chain of links leads to, which need not exist yet.
pub fn resolve_links(path: &Path) -> PathBuf {
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_owned()), follow).take(MOST_LINKS).last().unwrap_or_default()
}

pub fn is_same_file(one: &Path, other: &Path) -> bool {
    one.canonicalize().is_ok_and(|one| other.canonicalize().is_ok_and(|other| one == other))
}

pub fn check_writable(path: &Path) -> Result<(), Failure> {
    if path.metadata().is_ok_and(|file| file.permissions().readonly()) {
        let path = quote(path);
        return Err(SetupError::ReadOnly { path: path.to_string() }.into());
    }
    Ok(())
}

pub fn remove(path: &Path) -> Result<(), Failure> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        result => result.map_err(Failure::cannot(format!("remove {}", quote(path)))),
    }
}

/// Makes the directory that will hold `path`.
pub fn make_parent(path: &Path) -> io::Result<&Path> {
    let parent = path.parent().unwrap_or(Path::new("/"));
    fs::create_dir_all(parent).map(|()| parent)
}

/// New content that is fully written to a temporary file, ready to replace its target.
pub struct Staged {
    temporary: NamedTempFile,
    target: PathBuf,
    /// The content is copied into the target, so that its other names have it too.
    keeps_file: bool,
}

impl Staged {
    /// Stages a file of our own. If the target is a link, the link is replaced and not followed.
    pub fn new(target: &Path, content: impl AsRef<[u8]>, mode: u32) -> Result<Self, Failure> {
        let attempt = || -> io::Result<_> {
            let mut temporary = NamedTempFile::with_prefix_in(".tailcap-", make_parent(target)?)?;
            temporary.write_all(content.as_ref())?;
            temporary.as_file().set_permissions(Permissions::from_mode(mode))?;
            temporary.as_file().sync_all()?;
            Ok(Self { temporary, target: target.to_owned(), keeps_file: false })
        };
        attempt().map_err(Failure::cannot(format!("write {}", quote(target))))
    }

    /// Stages a replacement for a user's file. Its mode and owner are kept, and so is any link to
    /// it.
    pub fn in_place_of(path: &Path, text: &str) -> Result<Self, Failure> {
        let target = resolve_links(path);
        let Ok(old) = target.metadata() else { return Self::new(&target, text, PRIVATE) };
        check_writable(&target)?;
        let staged = Self::new(&target, text, old.mode() & 0o7777)?;
        if has_other_names(&target) {
            return Ok(Self { keeps_file: true, ..staged });
        }
        fchown(staged.temporary.as_file(), Some(old.uid()), Some(old.gid()))
            .map_err(Failure::cannot(format!("keep the owner of {}", quote(&target))))?;
        Ok(staged)
    }

    pub fn commit(self) -> Result<(), Failure> {
        let failure = Failure::cannot(format!("replace {}", quote(&self.target)));
        if self.keeps_file {
            return self.copy_into_target().map_err(failure);
        }
        self.temporary.persist(&self.target).map(drop).map_err(|refusal| failure(refusal.error))
    }

    fn copy_into_target(&self) -> io::Result<()> {
        // It is not emptied first, so that an agent never finds it empty.
        let mut target = fs::File::options().write(true).open(&self.target)?;
        let len = io::copy(&mut self.temporary.reopen()?, &mut target)?;
        target.set_len(len)?;
        target.sync_all()
    }
}
