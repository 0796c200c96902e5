//! Telling a path from a key that has slashes in it.

use super::scan::{is_among, run_len};
use super::words::{self, SHORTEST_ALONE};

pub fn is_base64_key(text: &[u8]) -> bool {
    let is_letter = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/=".contains(byte);
    text.len() >= 16 && text.iter().all(is_letter) && words::is_random(text)
}

pub fn is_file_name(name: &[u8]) -> bool {
    if name.len() < SHORTEST_ALONE {
        name.len() < 3 || words::is_made_of_words(name)
    } else {
        !words::is_random(name)
    }
}

/// A key in base64 may start with a slash too, but not with a directory's name.
pub fn is_path(value: &[u8]) -> bool {
    let extension = value.rsplit(|byte| *byte == b'.').next().filter(|end| end.len() < value.len());
    let is_in_directory = value.strip_prefix(b"/").is_some_and(|rest| {
        let (directory, below) = rest.split_at(run_len(rest, |byte| byte != b'/'));
        let is_usual = USUAL_DIRECTORIES.split(' ').any(|usual| usual.as_bytes() == directory);
        let is_word = directory.len() > 3 && directory.iter().all(u8::is_ascii_lowercase);
        let is_named = is_word && words::is_made_of_words(directory) && !is_base64_key(below);
        is_usual || is_named || rest.split(|byte| *byte == b'/').all(is_file_name)
    });
    is_in_directory
        || [&b"./"[..], b"../", b"~/"].iter().any(|start| value.starts_with(start))
        || extension.is_some_and(|it| {
            is_among(it, "pem key crt json yaml yml txt gpg p12 pfx jks env sock")
        })
}

pub const USUAL_DIRECTORIES: &str =
    "home root tmp var etc usr opt run mnt srv nix dev proc app data private Users Volumes";
