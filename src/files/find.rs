//! `find`: the paths in a tree that match a glob.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use super::Failure;
use super::call::{FIND_RESULTS, MOST_IGNORED, naming, paging, past_the_last};
use super::filter::Filter;
use super::glob::Glob;
use super::ignores::has_git;
use super::ordered::Weighed;
use super::reach::Reach;
use super::reply::Names;
use super::timed::{self, Progress};
use super::typed_path::Likeness;
use super::walk::{self, Entry, Step, Tree};
use crate::options::{FindRequest, Settings};
use crate::output::Reply;
use crate::output::notes::{LikelyMistake, NearMiss, Noun};

/// How many ignored paths are tried when nothing else matches.
const MOST_TRIED: usize = 10_000;

enum Found {
    Match(PathBuf, &'static str),
    /// A path that nearly matches, after how far it is from matching.
    Near(usize, PathBuf),
}

impl Weighed for Found {
    fn weight(&self) -> usize {
        let (Self::Match(path, _) | Self::Near(_, path)) = self;
        path.weight()
    }
}

pub fn run(
    request: &FindRequest,
    settings: &Settings,
    time_limit: Duration,
) -> Result<Reply, Failure> {
    let limits = &settings.limits;
    let request = request.clone();
    let paging = paging(request.offset, settings.limit, FIND_RESULTS)?;
    let names = Names::new(Noun::Results, paging, naming(settings, &[], None), limits);
    let names = timed::within(time_limit, names, move |progress| search(&request, progress))?;
    names.reply(limits).map_err(|total| past_the_last("result", total, paging, limits))
}

fn search(request: &FindRequest, progress: &Progress<Names>) -> Result<(), Failure> {
    let reach = &Reach::of(&request.within);
    let (root, is_tree) = walk::root_of(request.path.as_ref(), reach)?;
    let no_ignore = request.no_ignore;
    let tree = Tree {
        root: &root,
        included: &[],
        excluded: &[],
        no_ignore,
        reach,
        is_over: &|| progress.is_over(),
    };
    let filter = Filter::of(&request.pattern, tree)?;
    if !is_tree {
        if filter.included.iter().any(|glob| glob.matches(&root, false)) {
            progress.found().add(&root, "");
        }
        return Ok(());
    }
    let may_mean_git = no_ignore || request.pattern.starts_with(".git/");
    progress.update(|names| {
        let coverage = &mut names.listing.coverage;
        coverage.obeys_ignore_files = !no_ignore;
        coverage.suspect(may_mean_git && has_git(&root), LikelyMistake::MeantGit);
        coverage.suspect(filter.has_anchored_glob(), LikelyMistake::AnchoredGlob);
    });
    search_tree(filter.apply(tree), progress);
    Ok(())
}

fn search_tree(tree: Tree, progress: &Progress<Names>) {
    let has_match = AtomicBool::new(false);
    let nearness = Nearness::new(tree.included);
    let visit = |entry: &Entry| {
        if matches(tree.included, entry) {
            if !has_match.load(Ordering::Relaxed) {
                has_match.store(true, Ordering::Relaxed);
            }
            return Some(Found::Match(
                entry.path.clone(),
                if entry.kind.is_dir() { "/" } else { "" },
            ));
        }
        if has_match.load(Ordering::Relaxed) {
            return None;
        }
        let distance = nearness.distance(entry)?;
        Some(Found::Near(distance, entry.path.clone()))
    };
    let mut ignored = Vec::new();
    let mut nearest = None::<(usize, PathBuf)>;
    tree.walk(
        || visit,
        |step| {
            match step {
                Step::Found(Found::Match(path, suffix)) => {
                    progress.update(|names| names.add(&path, suffix))
                }
                Step::Found(Found::Near(distance, path)) => {
                    if nearest.as_ref().is_none_or(|(least, _)| distance < *least) {
                        nearest = Some((distance, path));
                    }
                }
                Step::Ignored(entry) => {
                    ignored.extend((ignored.len() < MOST_IGNORED).then_some(entry))
                }
                Step::Skipped(path, reason) => {
                    progress.found().listing.coverage.record_skip(&path, reason)
                }
            }
            true
        },
    );
    if progress.ends_empty() {
        if let Some((distance, path)) = nearest {
            let miss =
                if distance == 0 { NearMiss::NameInOtherCase } else { NearMiss::SimilarName };
            progress.found().listing.coverage.record_near_miss(miss, Some(&path));
        }
        if let Some(path) = first_ignored_match(tree, ignored) {
            progress.found().listing.coverage.record_near_miss(NearMiss::Ignored, Some(&path));
        }
    }
}

fn matches(globs: &[Glob], entry: &Entry) -> bool {
    globs.iter().any(|glob| glob.matches(entry.relative(), entry.kind.is_dir()))
}

fn first_ignored_match(tree: Tree, ignored: Vec<Entry>) -> Option<PathBuf> {
    let tried = AtomicUsize::new(0);
    let first = std::sync::OnceLock::new();
    let visit = |entry: &Entry| {
        tried.fetch_add(1, Ordering::Relaxed);
        if matches(tree.included, entry) {
            first.get_or_init(|| entry.path.clone());
        }
        None::<PathBuf>
    };
    let is_over =
        || first.get().is_some() || tried.load(Ordering::Relaxed) > MOST_TRIED || (tree.is_over)();
    Tree { is_over: &is_over, ..tree }.walk_ignored(ignored, || visit, |_| true);
    first.into_inner()
}

/// Judges how near a path is to matching.
struct Nearness {
    in_any_case: Vec<Glob>,
    names: Vec<Likeness>,
}

impl Nearness {
    fn new(globs: &[Glob]) -> Self {
        let names = globs.iter().filter_map(|glob| Some(Likeness::new(glob.name()?.as_ref())));
        Self {
            in_any_case: globs.iter().filter_map(Glob::in_any_case).collect(),
            names: names.collect(),
        }
    }

    /// 0 if only the case differs.
    fn distance(&self, entry: &Entry) -> Option<usize> {
        if matches(&self.in_any_case, entry) {
            return Some(0);
        }
        let name = super::glob::last_name(entry.relative()).as_os_str();
        self.names.iter().filter_map(|it| it.distance(name)).min().map(|distance| distance + 1)
    }
}
