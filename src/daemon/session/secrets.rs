//! The secrets that a session knows, and the rules by which it knows them.

use std::ffi::OsStr;
use std::sync::Arc;

use crate::command::CommandLine;
use crate::daemon::SessionError;
use crate::failure::Failure;
use crate::mask::{Mask, Masker, Relation, Secret, Secrets, Tally};
use crate::options::Settings;
use crate::protocol::Caller;

/// Beyond these, the secrets that were seen longest ago are forgotten. Those just seen are always
/// kept.
pub const MOST_SECRETS: usize = 1024;

pub const MOST_SECRET_BYTES: usize = 1 << 20;

/// The most names and patterns that a session's callers can add up to.
pub const MOST_RULES: usize = 1024;

#[derive(Clone, Default)]
pub struct Masking {
    /// Only the settings about masking are used.
    pub rules: Settings,
    /// They are collected while masking is off too, since a later call may turn it on.
    pub values: Vec<Secret>,
    /// Those of the values that the session's variables have now. Only for them does `$NAME` give
    /// the text back.
    pub held: Vec<Secret>,
    /// The lines of the environment files that the latest command shows.
    pub viewed_lines: Vec<Vec<u8>>,
    pub secrets: Option<Arc<Secrets>>,
}

impl Masking {
    pub fn secrets(&self) -> Option<&Arc<Secrets>> {
        self.secrets.as_ref()
    }

    /// Adds what a call asks for. Returns whether that is more than before.
    pub fn adopt_rules(&mut self, settings: &Settings) -> Result<bool, Failure> {
        fn joined<T: Clone + PartialEq>(known: &[T], given: &[T]) -> Vec<T> {
            known.iter().chain(given.iter().filter(|it| !known.contains(it))).cloned().collect()
        }
        if settings.mask == Mask::Off {
            return Ok(false);
        }
        let rules = Settings {
            mask: self.rules.mask.max(settings.mask),
            mask_env: joined(&self.rules.mask_env, &settings.mask_env),
            mask_pattern: joined(&self.rules.mask_pattern, &settings.mask_pattern),
            ..self.rules.clone()
        };
        if rules.mask_env.len() + rules.mask_pattern.len() > MOST_RULES {
            return Err(SessionError::TooManyMaskRules { limit: MOST_RULES }.into());
        }
        let is_more = rules != self.rules;
        if is_more {
            self.rules = rules;
            self.rebuild();
        }
        Ok(is_more)
    }

    /// Adds the secrets that these variables hold. Returns whether any is new.
    pub fn learn<T: AsRef<OsStr>>(&mut self, variables: impl IntoIterator<Item = (T, T)>) -> bool {
        self.learn_values(self.rules.secrets_among(variables))
    }

    pub fn learn_values(&mut self, mut seen: Vec<Secret>) -> bool {
        seen.dedup();
        if seen.iter().all(|secret| self.values.contains(secret)) {
            return false;
        }
        let mut bytes = 0;
        let earlier = self.values.iter().filter(|secret| !seen.contains(secret)).take(MOST_SECRETS);
        let earlier = Vec::from_iter(earlier.cloned().take_while(|secret| {
            bytes += secret.len();
            bytes <= MOST_SECRET_BYTES
        }));
        self.values = [seen, earlier].concat();
        self.rebuild();
        true
    }

    /// Says which secrets the session's variables have now. Returns whether that is a change.
    pub fn hold(&mut self, held: Vec<Secret>) -> bool {
        let is_change = held != self.held;
        if is_change {
            self.held = held;
            // Learning a new value rebuilds already.
            if !self.learn_values(self.held.clone()) {
                self.rebuild();
            }
        }
        is_change
    }

    pub fn rebuild(&mut self) {
        let as_it_stands = |secret: &Secret| {
            if self.held.contains(secret) {
                secret.clone()
            } else {
                secret.clone().related(Relation::Elsewhere)
            }
        };
        let values = self.values.iter().map(as_it_stands).collect();
        self.secrets = self.rules.secrets_viewing(values, self.viewed_lines.clone());
    }

    pub fn learn_from(&mut self, caller: &Caller) -> bool {
        self.learn(
            caller.env.iter().flatten().map(|(name, value)| (OsStr::new(name), value.as_ref())),
        )
    }

    pub fn refuse_markers(&self, command: &CommandLine) -> Result<(), Failure> {
        self.rules.refuse_markers(command).map_err(Failure::from)
    }

    pub fn mask(&self, text: &str, tally: &mut Tally) -> String {
        let Some(secrets) = &self.secrets else { return text.to_owned() };
        let (masked, found) = Masker::mask(secrets, text.as_bytes());
        tally.add(found);
        String::from_utf8_lossy(&masked).into_owned()
    }
}
