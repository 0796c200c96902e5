//! One file before and after: what is said of the change, and the write that makes it.

use std::path::{Path, PathBuf};

use super::backups;
use super::change::Change;
use super::document::Document;
use super::error::SetupError;
use super::files::{self, Staged};
use crate::config::formats::{Format, FormatError};
use crate::failure::Failure;
use crate::text::quote;

pub struct Edit {
    pub path: PathBuf,
    /// `None` where there is no file.
    pub before: Option<String>,
    pub after: Option<String>,
}

pub fn refusal(path: &Path) -> impl FnOnce(FormatError) -> Failure {
    move |problem| {
        let path = quote(path);
        let problem = problem.to_string().trim_end().to_owned();
        Failure::from(SetupError::Unparsable { path, problem })
    }
}

impl Edit {
    /// An edit that changes nothing yet.
    pub fn of(path: &Path) -> Result<Self, Failure> {
        let before = files::read(path)?;
        Ok(Self { path: path.to_owned(), after: before.clone(), before })
    }

    /// An edit that changes nothing yet, and the settings in the file.
    pub fn open(path: &Path, format: Format) -> Result<(Self, Document), Failure> {
        let edit = Self::of(path)?;
        edit.document(format).map(|document| (edit, document))
    }

    /// The file's text after this edit. It is empty where there will be no file.
    pub fn text(&self) -> &str {
        self.after.as_deref().unwrap_or_default()
    }

    /// The settings in the file after this edit.
    pub fn document(&self, format: Format) -> Result<Document, Failure> {
        Document::parse(format, self.text()).map_err(refusal(&self.path))
    }

    /// Takes `change` out of `current`. Returns whether that gives the exact text from before the
    /// change.
    pub fn take_back(
        &mut self,
        change: &Change,
        current: &Document,
        made_file: bool,
    ) -> Result<bool, Failure> {
        let restored = change.reverted_in(current).map_err(refusal(&self.path))?;
        let is_bare =
            matches!(restored.text().trim(), "" | "{}") && !files::has_other_names(&self.path);
        let is_untouched_original = |text: &String| {
            Document::parse(current.format(), text).is_ok_and(|original| {
                original.get(&[]) == restored.get(&[])
                    && change
                        .applied_to(&original)
                        .is_ok_and(|changed| changed.text() == current.text())
            })
        };
        let original = if made_file { Some(String::new()) } else { backups::text_of(&self.path) };
        let original = original.filter(is_untouched_original).filter(|_| is_bare || !made_file);
        let is_exact = original.is_some();
        self.after = original.or_else(|| Some(restored.text())).filter(|_| !(made_file && is_bare));
        Ok(is_exact)
    }

    pub fn is_empty(&self) -> bool {
        self.before == self.after
    }

    /// Returns `changes` under the file's name, or nothing if the file stays as it is. No diff is
    /// shown, since any line of the user's may hold a secret.
    pub fn shown(&self, changes: &str) -> String {
        let path = quote(&self.path);
        match (&self.before, &self.after) {
            _ if self.is_empty() => String::new(),
            (None, _) => format!("In the new file {path}:\n{changes}"),
            (_, None) => format!("Removed {path}, which held nothing else:\n{changes}"),
            (Some(_), Some(_)) => format!("In {path}:\n{changes}"),
        }
    }

    /// Writes the new text to a temporary file. This does all that is likely to fail, without
    /// changing the real file.
    pub fn stage(&self) -> Result<Option<Staged>, Failure> {
        self.after.as_ref().map(|text| Staged::in_place_of(&self.path, text)).transpose()
    }

    /// Copies the file as it was, and returns the backup's path. Returns `None` if there was no
    /// file.
    pub fn back_up(&self) -> Result<Option<PathBuf>, Failure> {
        self.before.as_ref().map(|text| backups::save(&self.path, text)).transpose()
    }

    /// Removes the backup if the edited file has the same text.
    pub fn remove_needless_backup(&self) -> Result<(), Failure> {
        let is_needless = self.after.is_some() && backups::text_of(&self.path) == self.after;
        if is_needless { backups::remove(&self.path) } else { Ok(()) }
    }

    pub fn commit(&self, staged: Option<Staged>) -> Result<(), Failure> {
        // A running agent may have written to its settings since we read them.
        if files::read(&self.path)? != self.before {
            return Err(SetupError::ChangedMeanwhile { path: quote(&self.path) }.into());
        }
        staged.map_or_else(|| files::remove(&files::resolve_links(&self.path)), Staged::commit)
    }
}

pub fn backup_note(backup: impl AsRef<Path>) -> String {
    format!("The file as it was: {}\n", quote(backup.as_ref()))
}

pub fn changed_since(name: &str, file: &Path) -> String {
    format!("{name} in {} has been changed or removed since, and is left so.\n", quote(file))
}
