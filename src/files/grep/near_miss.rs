//! Quick second looks, for a search that found nothing.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use super::file::{FileSearcher, MOST_BUFFERED_AHEAD, Plan};
use super::pattern::Pattern;
use super::results::Gathered;
use super::root::Root;
use crate::files::walk::{Entry, Step, Visitor};
use crate::options::GrepOutput;

/// A look ends after this many bytes, so that it adds little to a large search.
const MOST_BYTES: u64 = 16 << 20;
/// What opening a file and searching its start counts for.
const BYTES_FOR_A_FILE: u64 = 8 << 10;
/// What each further read counts for.
const BYTES_FOR_A_READ: u64 = 64 << 10;

pub enum Verdict {
    Matches(PathBuf),
    Nothing,
    GaveUp,
}

#[derive(Default)]
struct Look {
    spent: AtomicU64,
    first: OnceLock<PathBuf>,
}

impl Look {
    /// Returns whether the look is over.
    fn spend(&self, bytes: u64) -> bool {
        self.spent.fetch_add(bytes, Ordering::Relaxed) + bytes > MOST_BYTES
            || self.first.get().is_some()
    }

    fn try_file(&self, searcher: &mut FileSearcher, path: &Path, is_named: bool) {
        let mut gathered = Gathered::new(GrepOutput::Files, false);
        let is_searched = searcher.search(path, is_named, &mut gathered).is_ok();
        if is_searched && gathered.matches > 0 {
            self.first.get_or_init(|| path.to_owned());
        }
        self.spend(BYTES_FOR_A_FILE);
    }
}

struct Looker<'a> {
    look: &'a Look,
    root: &'a Root,
    searcher: FileSearcher<'a>,
}

impl Visitor for Looker<'_> {
    type Found = PathBuf;

    fn is_slow(&self, entry: &Entry) -> bool {
        self.root.filter.includes_file(entry)
    }

    fn visit(&mut self, entry: &Entry) -> Option<Step<PathBuf>> {
        if entry.kind.is_file() && self.is_slow(entry) {
            self.look.try_file(&mut self.searcher, &entry.path, false);
        } else {
            self.look.spend(BYTES_FOR_A_FILE / 8);
        }
        None
    }
}

/// Looks for `pattern` below `root`, or only in the `ignored` entries of an earlier walk.
pub fn look(plan: &Plan, pattern: &Pattern, root: &Root, ignored: Option<Vec<Entry>>) -> Verdict {
    let look = &Look::default();
    let is_read_over = || look.spend(BYTES_FOR_A_READ);
    let is_over = || look.spend(0) || (plan.is_over)();
    let pattern = pattern.clone();
    let output = GrepOutput::Files;
    let encoding = plan.encoding;
    let plan =
        Plan { pattern, output, context: (0, 0), encoding, secrets: None, is_over: &is_read_over };
    let new_looker =
        || Looker { look, root, searcher: FileSearcher::new(&plan, MOST_BUFFERED_AHEAD) };
    match ignored {
        Some(ignored) => root.tree(&is_over).walk_ignored(ignored, new_looker, |_| true),
        None if root.is_tree => root.tree(&is_over).walk(new_looker, |_| true),
        None => look.try_file(&mut new_looker().searcher, &root.path, true),
    }
    match look.first.get() {
        Some(path) => Verdict::Matches(path.clone()),
        None if is_over() => Verdict::GaveUp,
        None => Verdict::Nothing,
    }
}
