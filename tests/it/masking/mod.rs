//! A secret reaches neither a reply nor the disk.

mod commands;
mod files;
mod options;
mod project;
mod sessions;
mod writing_back;

use std::hash::{BuildHasher, RandomState};
use std::ops::Deref;
use std::process::Command;

use crate::support::{Ran, Run, World};

/// A world whose calls have a secret in `GITHUB_TOKEN`.
pub struct Guarded {
    world: World,
    pub token: String,
}

pub const MARKER: &str = "[masked:GITHUB_TOKEN]";
pub const PART: &str = "[masked:GITHUB_TOKEN.part]";

/// Letters and digits that differ from run to run, so that no scanner finds them in the source.
pub fn random(len: usize) -> String {
    let (letters, state) = ([b'a'..=b'z', b'A'..=b'Z', b'0'..=b'9'], RandomState::new());
    // The kinds take turns, so that it never happens to look like a word.
    let letter =
        |at: usize| letters[at % 3].clone().cycle().nth(state.hash_one(at) as usize % 260).unwrap();
    (0..len).map(letter).map(char::from).collect()
}

/// A token in GitHub's form.
pub fn token() -> String {
    format!("ghp_{}", random(36))
}

impl Deref for Guarded {
    type Target = World;

    fn deref(&self) -> &World {
        &self.world
    }
}

impl Guarded {
    pub fn new() -> Self {
        Self { world: World::new(), token: token() }
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.world.command(arguments);
        command.env("GITHUB_TOKEN", &self.token);
        command
    }

    /// Runs tailcap, and checks that the token did not get out.
    #[track_caller]
    pub fn tailcap(&self, arguments: &[&str]) -> Ran {
        let ran = self.command(arguments).ran();
        self.assert_hidden(&self.token, &format!("{}{}", ran.text, ran.errors));
        ran
    }

    /// `tailcap --mask=env -c SCRIPT`.
    #[track_caller]
    pub fn c(&self, script: &str) -> Ran {
        self.tailcap(&["--mask=env", "-c", script])
    }

    /// Checks that no eight characters in a row of `secret` are in `shown` or in a spill file.
    #[track_caller]
    pub fn assert_hidden(&self, secret: &str, shown: &str) {
        let files = self.spill_files().into_iter().filter_map(|path| std::fs::read(path).ok());
        for text in files
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
            .chain([shown.to_owned()])
        {
            let leak = (8..=secret.len()).find_map(|end| text.find(&secret[end - 8..end]));
            assert!(
                leak.is_none(),
                "{secret} got out: {:?}",
                leak.map(|at| text[at..].lines().next())
            );
        }
    }
}
