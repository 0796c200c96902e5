//! Following a path's links one by one.

use std::path::{Component, Path, PathBuf};

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

#[derive(Debug, Default)]
pub struct Route {
    /// Each link on the way, with its text.
    pub links: Vec<(PathBuf, PathBuf)>,
    /// Where the path leads. It need not exist.
    pub end: PathBuf,
}

impl Route {
    /// `path` must be absolute.
    pub fn of(path: &Path) -> Self {
        let mut route = Self::default();
        route.follow(path);
        route
    }

    fn follow(&mut self, path: &Path) {
        for part in path.components() {
            if part == Component::ParentDir {
                self.end.pop();
            } else if part != Component::CurDir {
                self.end.push(part);
                if let Some(text) =
                    self.end.read_link().ok().filter(|_| self.links.len() < MOST_LINKS)
                {
                    self.links.push((self.end.clone(), text.clone()));
                    self.end.pop();
                    self.follow(&text);
                }
            }
        }
    }

    /// The links, and then the end.
    pub fn stops(&self) -> impl Iterator<Item = &PathBuf> {
        self.links.iter().map(|(link, _)| link).chain([&self.end])
    }
}

/// Whether `path` is one of `places`, or below one.
pub fn is_within(path: &Path, places: &[impl AsRef<Path>]) -> bool {
    places.iter().any(|place| path.starts_with(place))
}
