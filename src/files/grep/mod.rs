//! `grep`: the lines of files and trees that match a pattern.

mod file;
mod long_lines;
mod near_miss;
mod pattern;
mod read_ahead;
mod results;
mod root;
mod secrets;

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use self::file::{FileSearcher, MOST_BUFFERED, MOST_BUFFERED_AHEAD, NotSearched, Plan};
use self::near_miss::Verdict;
use self::pattern::Pattern;
use self::results::{Gathered, InTurn, Results};
use self::root::Root;
use super::call::{GREP_MATCHES, MOST_IGNORED, naming, paging, past_the_last};
use super::error::cannot_read;
use super::filter::Filter;
use super::ignores::has_git;
use super::ordered::Weighed;
use super::reach::Reach;
use super::reply::{Coverage, Matches, Names};
use super::timed::{self, Progress};
use super::walk::{self, Entry, Step, Visitor};
use super::{Failure, encoding, text_file};
use crate::options::{GrepOutput, GrepRequest, OsText, Settings};
use crate::output::notes::{LikelyMistake, NearMiss, Noun, SkipReason};
use crate::output::{Hints, Reply};
use crate::sys;

pub fn run(
    request: &GrepRequest,
    settings: &Settings,
    time_limit: Duration,
) -> Result<Reply, Failure> {
    let limits = &settings.limits;
    let output = request.output.unwrap_or_default();
    let paging = paging(request.offset, settings.limit, GREP_MATCHES)?;
    let encoding = encoding::named(&request.encoding)?;
    let paths: Vec<_> =
        request.path.iter().chain(&request.more_paths).map(OsText::as_path).collect();
    let naming = naming(settings, &paths, encoding);
    let request = request.clone();
    let hints = limits.hints.clone();
    let secrets = naming.secrets.clone();
    let (results, context) = if output == GrepOutput::Content {
        let [before, after] =
            [request.before, request.after].map(|lines| lines.unwrap_or(request.context));
        let matches = Matches::new(paging, (before, after), naming, limits);
        let context = matches.context();
        (Results::Lines(matches.into()), context)
    } else {
        (Results::Files(Names::new(Noun::Files, paging, naming, limits).into()), (0, 0))
    };
    let search = move |progress: &Progress<Results>| {
        let pattern = Pattern::new(&request, &hints)?;
        let is_over = &|| progress.is_over();
        let plan = Plan { pattern, output, context, encoding, secrets, is_over };
        let searcher = FileSearcher::new(&plan, MOST_BUFFERED);
        Search { request: &request, plan: &plan, progress, searcher }.run(&hints)
    };
    match timed::within(time_limit, results, search)? {
        Results::Lines(matches) => matches.reply(limits).map_err(|total| ("match", total)),
        Results::Files(names) => names.reply(limits).map_err(|total| ("file", total)),
    }
    .map_err(|(noun, total)| past_the_last(noun, total, paging, limits))
}

struct Search<'a> {
    request: &'a GrepRequest,
    plan: &'a Plan<'a>,
    progress: &'a Progress<Results>,
    /// For the file whose turn it is.
    searcher: FileSearcher<'a>,
}

impl Search<'_> {
    fn note(&self, change: impl FnOnce(&mut Coverage)) {
        change(&mut self.progress.found().as_mut().coverage);
    }

    fn run(mut self, hints: &Hints) -> Result<(), Failure> {
        /// Near misses are looked for in only so many of the paths.
        const MOST_LOOKS: usize = 8;
        let request = self.request;
        let has_escaped_bar = !request.literal && request.pattern.contains(r"\|");
        self.note(|coverage| coverage.suspect(has_escaped_bar, LikelyMistake::EscapedBar));
        let mut searched = Vec::new();
        for typed in [request.path.as_ref()].into_iter().chain(request.more_paths.iter().map(Some))
        {
            match self.search_path(typed) {
                Ok(root) => searched.extend((searched.len() <= MOST_LOOKS).then_some(root)),
                Err(failure) if request.more_paths.is_empty() => return Err(failure),
                Err(failure) => self.note(|coverage| coverage.record_bad_path(&failure.message)),
            }
            if self.progress.is_over() {
                return Ok(());
            }
        }
        self.note(|coverage| coverage.suspect(request.path.is_none(), LikelyMistake::MeantInput));
        if self.progress.ends_empty() {
            let is_all = searched.len() <= MOST_LOOKS;
            self.look_for_near_misses(searched, is_all, hints);
        }
        Ok(())
    }

    /// Returns the root, and the entries in it that were ignored.
    fn search_path(&mut self, typed: Option<&OsText>) -> Result<(Root, Vec<Entry>), Failure> {
        let request = self.request;
        let reach = Reach::of(&request.within);
        let (path, is_tree) = walk::root_of(typed, &reach)?;
        let mut root =
            Root { path, is_tree, no_ignore: request.no_ignore, filter: Filter::default(), reach };
        if !is_tree {
            text_file::require_regular(&root.path)?;
            return match self.search_in_turn(&root.path, true) {
                Err(NotSearched::Failed(error)) => Err(cannot_read(&root.path, &error)),
                Ok(()) | Err(NotSearched::Binary) => Ok((root, Vec::new())),
            };
        }
        root.filter = Filter::of_all(&request.globs, root.tree(self.plan.is_over))?;
        let may_mean_git =
            request.no_ignore || request.globs.iter().any(|glob| glob.starts_with(".git/"));
        self.note(|coverage| {
            coverage.obeys_ignore_files = !request.no_ignore;
            coverage.suspect(root.filter.has_anchored_glob(), LikelyMistake::AnchoredGlob);
            coverage.suspect(may_mean_git && has_git(&root.path), LikelyMistake::MeantGit);
        });
        let ignored = self.search_tree(&root);
        Ok((root, ignored))
    }

    fn search_tree(&mut self, root: &Root) -> Vec<Entry> {
        let plan = self.plan;
        let progress = self.progress;
        let filter = &root.filter;
        let mut ignored = Vec::new();
        let has_file = &AtomicBool::new(false);
        let new_scout = || Scout {
            plan,
            progress,
            filter,
            has_file,
            searcher: FileSearcher::new(plan, MOST_BUFFERED_AHEAD),
        };
        root.tree(plan.is_over).walk(new_scout, |step| {
            let (path, searched) = match step {
                Step::Found(Ahead { path, gathered }) => {
                    let searched = match gathered {
                        Some(gathered) => {
                            gathered.add_to(progress, &path).map_err(NotSearched::Failed)
                        }
                        None => self.search_in_turn(&path, false),
                    };
                    let reason = |why| match why {
                        NotSearched::Binary => SkipReason::Binary,
                        NotSearched::Failed(error) => SkipReason::Unreadable(sys::reason(&error)),
                    };
                    (path, searched.map_err(reason))
                }
                Step::Skipped(path, reason) => (path, Err(reason)),
                Step::Ignored(entry) => {
                    if ignored.len() < MOST_IGNORED {
                        ignored.push(entry);
                    }
                    return true;
                }
            };
            if let Err(reason) = searched {
                self.note(|coverage| coverage.record_skip(&path, reason));
            }
            true
        });
        let selects_nothing = !self.request.globs.is_empty() && !has_file.load(Ordering::Relaxed);
        self.note(|it| {
            it.suspect(
                selects_nothing && self.request.more_paths.is_empty(),
                LikelyMistake::EmptyGlob,
            )
        });
        ignored
    }

    fn search_in_turn(&mut self, path: &Path, is_named: bool) -> Result<(), NotSearched> {
        if self.plan.output == GrepOutput::Content {
            return self.searcher.search(path, is_named, &mut InTurn::new(self.progress, path));
        }
        let mut gathered = Gathered::new(self.plan.output, false);
        self.searcher.search(path, is_named, &mut gathered)?;
        Ok(gathered.add_to(self.progress, path)?)
    }

    fn look_for_near_misses(
        &self,
        mut roots: Vec<(Root, Vec<Entry>)>,
        are_all_roots: bool,
        hints: &Hints,
    ) {
        let has_case =
            self.request.pattern.contains(|c: char| c.is_lowercase() || c.is_uppercase());
        let in_any_case = if has_case && !self.request.ignore_case {
            Some(
                Pattern::new(&GrepRequest { ignore_case: true, ..self.request.clone() }, hints)
                    .ok(),
            )
        } else {
            None
        };
        if let Some(pattern) = in_any_case.flatten() {
            self.note(|coverage| coverage.is_other_case_untried = true);
            let mut verdicts =
                roots.iter().map(|(root, _)| near_miss::look(self.plan, &pattern, root, None));
            let verdict = verdicts.find(|verdict| !matches!(verdict, Verdict::Nothing));
            self.note(|coverage| match verdict {
                Some(Verdict::Matches(_)) => {
                    coverage.is_other_case_untried = false;
                    coverage.record_near_miss(NearMiss::TextInOtherCase, None);
                }
                Some(Verdict::GaveUp | Verdict::Nothing) => {}
                None => coverage.is_other_case_untried = !are_all_roots,
            });
        }
        for (root, ignored) in roots.iter_mut().filter(|(_, ignored)| !ignored.is_empty()) {
            let verdict =
                near_miss::look(self.plan, &self.plan.pattern, root, Some(std::mem::take(ignored)));
            if let Verdict::Matches(path) = verdict {
                return self
                    .note(|coverage| coverage.record_near_miss(NearMiss::Ignored, Some(&path)));
            }
        }
    }
}

/// Searches files ahead of their turn.
struct Scout<'a> {
    plan: &'a Plan<'a>,
    progress: &'a Progress<Results>,
    filter: &'a Filter,
    has_file: &'a AtomicBool,
    searcher: FileSearcher<'a>,
}

struct Ahead {
    path: PathBuf,
    /// `None` if the file is left for its turn.
    gathered: Option<Gathered>,
}

impl Weighed for Ahead {
    fn weight(&self) -> usize {
        self.path.weight() + self.gathered.as_ref().map_or(0, |gathered| gathered.weight)
    }
}

impl Visitor for Scout<'_> {
    type Found = Ahead;

    fn is_slow(&self, entry: &Entry) -> bool {
        self.filter.includes_file(entry)
    }

    fn visit(&mut self, entry: &Entry) -> Option<Step<Ahead>> {
        if entry.kind.is_dir() || !self.filter.includes_file(entry) {
            return None;
        }
        if !self.has_file.load(Ordering::Relaxed) {
            self.has_file.store(true, Ordering::Relaxed);
        }
        let skipped = |reason| Some(Step::Skipped(entry.path.clone(), reason));
        if !entry.kind.is_file() {
            return skipped(if entry.kind.is_symlink() {
                SkipReason::Link
            } else {
                SkipReason::Special
            });
        }
        let mut gathered = Gathered::new(self.plan.output, !self.progress.is_answered());
        let gathered = match self.searcher.search(&entry.path, false, &mut gathered) {
            Err(NotSearched::Binary) => return skipped(SkipReason::Binary),
            Ok(()) if gathered.has_overflowed() => None,
            Ok(()) if gathered.is_empty() => return None,
            Ok(()) => Some(gathered),
            Err(NotSearched::Failed(_)) => None,
        };
        Some(Step::Found(Ahead { path: entry.path.clone(), gathered }))
    }
}
