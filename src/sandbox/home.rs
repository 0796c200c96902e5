//! What a sandbox's own home is given from the user's, so that tools work there.

use std::fs;
use std::io::Write;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::manager::output_within;
use super::plan::Plan;
use crate::config::directories;
use crate::options::paths::expand_home;
use crate::sys::small_file;
use crate::text::quote;

/// Git's settings can hold tokens, so only these are copied.
const GIT_KEYS: &str = r"^(user\.(name|email)|init\.defaultbranch|core\.(autocrlf|excludesfile))$";

/// Git could not record a new branch's upstream in the repository's config, and would fail.
const GIT_START: &str =
    "[branch]\nautoSetupMerge = false\n[core]\nexcludesFile = ~/.config/git/tailcap-ignore\n";

/// Commands add to these files, so each only includes another, which tailcap renews at each start.
const MADE_ONCE: [(&str, &str); 2] = [
    (".config/git/config", "[include]\npath = tailcap\n"),
    (".profile", ". \"$HOME/.tailcap-profile\"\n"),
];

const LONGEST_IGNORE_FILE: u64 = 64 << 10;

/// Its paths are relative to the home.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Furnishings {
    files: Vec<(PathBuf, String)>,
    links: Vec<(PathBuf, PathBuf)>,
}

impl Furnishings {
    pub fn of(plan: &Plan, homes: &[PathBuf], readable: &[PathBuf]) -> Self {
        let mut furnishings = Self::default();
        furnishings.add_git_settings(plan);
        let in_home = |path: &Path| {
            homes.iter().find_map(|home| path.strip_prefix(home).ok().map(Path::to_owned))
        };
        let openings = &plan.request.openings;
        let given = openings
            .read_only
            .iter()
            .chain(&openings.writable)
            .filter(|path| !path.starts_with(&plan.workspace));
        furnishings.links.extend(given.filter_map(|path| Some((in_home(path)?, path.clone()))));
        // The programs of `pip install --user` look for their packages in the home.
        for libraries in readable
            .iter()
            .filter(|path| in_home(path).is_some_and(|path| path == Path::new(".local/lib")))
        {
            for python in fs::read_dir(libraries).into_iter().flatten().flatten() {
                let packages = python.path().join("site-packages");
                if let (Some(own), Some(text)) =
                    (in_home(&packages).filter(|_| packages.is_dir()), packages.to_str())
                {
                    furnishings.files.push((own.join("tailcap.pth"), format!("{text}\n")));
                }
            }
        }
        furnishings
    }

    /// The system's profile gives a login shell another `PATH`.
    pub fn keep_for_login_shells(&mut self, path: &str) {
        self.files.push((".tailcap-profile".into(), format!("export PATH={}\n", quote(path))));
    }

    fn add_git_settings(&mut self, plan: &Plan) {
        let Some(git) = plan.trusted_program("git") else { return };
        let mut query = Command::new(git);
        query.arg("-C").arg(&plan.workspace).args([
            "config",
            "--global",
            "--includes",
            "--null",
            "--get-regexp",
            GIT_KEYS,
        ]);
        let printed = output_within(&mut query, Duration::from_secs(10))
            .map(|output| output.stdout)
            .unwrap_or_default();
        let mut config = GIT_START.to_owned();
        let mut ignore_file = directories::config().map(|directory| directory.join("git/ignore"));
        for (key, value) in
            String::from_utf8_lossy(&printed).split('\0').filter_map(|entry| entry.split_once('\n'))
        {
            match key.split_once('.') {
                Some((_, "excludesfile")) => {
                    ignore_file =
                        Some(expand_home(Path::new(value))).filter(|path| path.is_absolute())
                }
                Some((section, key)) => {
                    let value =
                        value.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
                    config += &format!("[{section}]\n{key} = \"{value}\"\n");
                }
                None => {}
            }
        }
        // Without it, `git add .` would take what the user keeps out of every repository.
        let ignored = ignore_file
            .and_then(|file| small_file::read(&file, LONGEST_IGNORE_FILE).ok())
            .unwrap_or_default();
        self.files.push((
            ".config/git/tailcap-ignore".into(),
            String::from_utf8_lossy(&ignored).into_owned(),
        ));
        self.files.push((".config/git/tailcap".into(), config));
    }

    /// Call it once confined, since an earlier command may have left links in the home. What it has
    /// put in the way of one of these stays.
    pub fn put_in(&self, home: &Path) {
        let place = |path: &Path| {
            let path = home.join(path);
            let _ = path.parent().map(fs::create_dir_all);
            path
        };
        for (path, target) in &self.links {
            let _ = symlink(target, place(path));
        }
        for (path, text) in MADE_ONCE {
            let _ = fs::File::create_new(place(path.as_ref()))
                .and_then(|mut file| file.write_all(text.as_bytes()));
        }
        for (path, text) in &self.files {
            let path = place(path);
            // To open a FIFO would block.
            if !path.is_symlink() && (!path.exists() || path.is_file()) {
                let _ = fs::write(path, text);
            }
        }
    }
}
