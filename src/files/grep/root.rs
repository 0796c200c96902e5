//! A file or a tree to search.

use std::path::PathBuf;

use crate::files::filter::Filter;
use crate::files::reach::Reach;
use crate::files::walk::Tree;

/// One of the paths that the caller gave.
pub struct Root {
    pub path: PathBuf,
    pub is_tree: bool,
    pub no_ignore: bool,
    pub filter: Filter,
    pub reach: Reach,
}

impl Root {
    pub fn tree<'a>(&'a self, is_over: &'a (dyn Fn() -> bool + Sync)) -> Tree<'a> {
        let Self { path: root, no_ignore, reach, .. } = self;
        self.filter.apply(Tree {
            root,
            included: &[],
            excluded: &[],
            no_ignore: *no_ignore,
            reach,
            is_over,
        })
    }
}
