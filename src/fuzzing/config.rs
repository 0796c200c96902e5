//! Checks sizes, the values of settings and config.toml: each is either usable or refused with a
//! short message.

use std::path::Path;
use std::time::Duration;

use super::input::Input;
use super::replies::{assert_bounded, exercise};
use crate::config::{Config, Flags, Via, file};
use crate::options::values::{self, Timeout};
use crate::options::{SETTINGS, Tool};
use crate::output::Limits;
use crate::term::{Key, Size};
use crate::text::size;

/// Takes one byte that chooses a setting, then text to read as its value and as a file.
pub fn check(input: &[u8]) {
    let mut input = Input(input);
    let setting = &SETTINGS[usize::from(input.byte()) % SETTINGS.len()];
    let text = String::from_utf8_lossy(input.0);
    check_values(&text);
    check_flags(vec![(setting, (*text).into())]);
    check_file(&text);
}

pub(super) fn check_flags(flags: Flags) {
    match Config::load(flags) {
        Ok(config) => exercise(&config.settings(Tool::Bash, Via::Shell).limits),
        Err(failure) => assert_bounded(failure),
    }
}

fn check_values(text: &str) {
    if let Ok(bytes) = size::parse(text) {
        assert_eq!(size::parse(&size::exact(bytes)), Ok(bytes));
        assert_eq!(size::parse(&format!(" {} ", text.to_ascii_lowercase())), Ok(bytes));
        assert!(size::rounded(bytes).len() < 16);
    }
    if let Ok(size) = text.parse::<Size>() {
        assert_eq!(size.to_string().parse(), Ok(size));
    }
    if let Ok(key) = text.parse::<Key>() {
        assert!(!key.bytes(false).is_empty());
    }
    assert_ne!(values::count(text), Ok(0));
    assert!(
        values::output_size(text)
            .ok()
            .is_none_or(|bytes| (1..=Limits::MOST_BYTES).contains(&bytes))
    );
    assert_ne!(values::timeout(text), Ok(Timeout(Some(Duration::ZERO))));
}

fn check_file(text: &str) {
    let mut hosts = Vec::new();
    match Config::of_text(text, Path::new("config.toml")) {
        Ok(_) => {
            file::parse(
                text,
                Path::new("config.toml"),
                &mut hosts,
                &mut Vec::new(),
                &mut Vec::new(),
            );
            for host in hosts.iter().take(2) {
                let reply_caps = host.shell.reply_caps(&host.name).collect();
                exercise(&Limits { reply_caps, ..Limits::default() });
            }
        }
        Err(failure) => assert_bounded(failure),
    }
}
