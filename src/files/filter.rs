//! From globs as they are typed to the globs that they mean in one tree.
//!
//! A glob that matches a path means what it says. Any other may be a list, as in `*.ts,*.js`, or
//! have brackets that are part of a name, as in `app/[id]/page.tsx`.

use super::Failure;
use super::error::FileError;
use super::glob::Glob;
use super::walk::{Entry, Step, Tree};
use crate::text::size;

/// Each glob is compiled by itself, so both their number and their total length are limited.
const MOST_GLOBS: usize = 1000;
const MOST_GLOB_BYTES: usize = 64 << 10;

#[derive(Default)]
pub struct Filter {
    pub included: Vec<Glob>,
    pub excluded: Vec<Glob>,
}

impl Filter {
    /// For `grep`, where a leading `!` excludes.
    pub fn of_all(globs: &[String], tree: Tree) -> Result<Self, Failure> {
        if globs.len() > MOST_GLOBS
            || globs.iter().map(String::len).sum::<usize>() > MOST_GLOB_BYTES
        {
            return Err(too_many());
        }
        let mut filter = Self::default();
        for glob in globs {
            match glob.strip_prefix('!') {
                Some(glob) => filter.add(glob, true, tree)?,
                None if glob.ends_with('/') && std::path::Path::new(glob) == tree.root => {
                    filter.add("*", false, tree)?;
                }
                None => filter.add(glob, false, tree)?,
            }
        }
        Ok(filter)
    }

    pub fn of(glob: &str, tree: Tree) -> Result<Self, Failure> {
        let mut filter = Self::default();
        filter.add(glob, false, tree).map(|()| filter)
    }

    /// The part of `tree` that this leaves.
    pub fn apply<'a>(&'a self, tree: Tree<'a>) -> Tree<'a> {
        Tree { included: &self.included, excluded: &self.excluded, ..tree }
    }

    pub fn includes_file(&self, entry: &Entry) -> bool {
        self.included.is_empty()
            || self.included.iter().any(|glob| glob.includes_file(entry.relative()))
    }

    pub fn has_anchored_glob(&self) -> bool {
        self.included.iter().any(|glob| glob.is_anchored)
    }

    fn add(&mut self, written: &str, is_exclusion: bool, tree: Tree) -> Result<(), Failure> {
        if self.included.len() + self.excluded.len() >= MOST_GLOBS {
            return Err(too_many());
        }
        let mut glob = Glob::new(written, tree.root);
        let items = items_of(written);
        // Braces around no comma offer no choice, and are probably a template's.
        let brackets = if written.contains(',') { "[]" } else { "[]{}" };
        let is_ambiguous = items.len() > 1 || written.contains(|c| brackets.contains(c));
        if is_ambiguous && written.len() <= super::glob::LONGEST && !matches_any(&glob, tree) {
            if items.len() > 1 {
                return items.into_iter().try_for_each(|item| match item.strip_prefix('!') {
                    Some(item) => self.add(item, true, tree),
                    None => self.add(item, is_exclusion, tree),
                });
            }
            let plain = Glob::new(&escaped(written, brackets), tree.root);
            if matches_any(&plain, tree) {
                glob = plain;
            }
        }
        if is_exclusion { &mut self.excluded } else { &mut self.included }.push(glob?);
        Ok(())
    }
}

fn too_many() -> Failure {
    Failure::from(FileError::TooManyGlobs {
        most: MOST_GLOBS,
        size: size::exact(MOST_GLOB_BYTES as u64),
    })
}

fn matches_any(glob: &Result<Glob, Failure>, tree: Tree) -> bool {
    let Ok(glob) = glob else { return false };
    if !tree.root.is_dir() {
        return glob.matches(tree.root, false);
    }
    let mut has_match = false;
    let visit = |entry: &Entry| {
        glob.matches(entry.relative(), entry.kind.is_dir()).then(|| entry.path.clone())
    };
    Tree { included: std::slice::from_ref(glob), ..tree }.walk(
        || visit,
        |step| {
            has_match = matches!(step, Step::Found(_));
            !has_match
        },
    );
    has_match
}

/// Splits at the commas that are outside brackets and braces.
fn items_of(list: &str) -> Vec<&str> {
    let mut depth = 0usize;
    let mut is_escaped = false;
    let is_separator = |c: char| {
        let is_special = !std::mem::take(&mut is_escaped);
        match c {
            '\\' if is_special => is_escaped = true,
            '[' | '{' if is_special => depth += 1,
            ']' | '}' if is_special => depth = depth.saturating_sub(1),
            _ => {}
        }
        c == ',' && is_special && depth == 0
    };
    list.split(is_separator).map(str::trim).filter(|item| !item.is_empty()).collect()
}

fn escaped(glob: &str, characters: &str) -> String {
    let mut plain = String::new();
    for c in glob.chars() {
        if characters.contains(c) && !plain.ends_with('\\') {
            plain.push('\\');
        }
        plain.push(c);
    }
    plain
}
