//! Checks bash-style command lines: our options are removed, and bash gets the rest unchanged.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use super::config::check_flags;
use super::replies::assert_bounded;
use crate::cli::invocation::{Invocation, Kind};
use crate::failure::Failure;

/// Takes a program's name and its arguments, one a line.
pub fn check(input: &[u8]) {
    let words = input.split(|byte| matches!(byte, b'\n' | b'\0'));
    let arguments: Vec<OsString> = words.map(|word| OsStr::from_bytes(word).to_owned()).collect();
    let invocation = match Invocation::parse(arguments.clone()) {
        Ok(invocation) => invocation,
        Err(problem) => return assert_bounded(Failure::from(problem)),
    };
    let is_login = arguments[0].as_bytes().starts_with(b"-");
    let given = &arguments[1..];
    let passed_on = &invocation.rest[usize::from(is_login)..];
    let mut unseen = given.iter();
    assert!(passed_on.iter().all(|word| unseen.any(|given| given == word)), "changed or reordered");
    let taken = given.len() - passed_on.len();
    let flags = invocation.flags.len();
    assert!((flags..=2 * flags).contains(&taken), "{taken} words were taken for {flags} flags");
    assert!(!invocation.as_shell || invocation.kind != Kind::Subcommand);

    if let Kind::Command { script } = invocation.kind {
        assert!(given.ends_with(&invocation.rest[script..]), "the script or its arguments changed");
        if script < invocation.rest.len() {
            assert_later_words_are_the_scripts(&arguments, &invocation);
        }
    }
    if flags > 0 {
        check_flags(invocation.flags);
    }
}

fn assert_later_words_are_the_scripts(arguments: &[OsString], invocation: &Invocation) {
    let more = ["--json", "-i", "--no-such-option"].map(OsString::from);
    let longer =
        Invocation::parse([arguments, &more].concat()).expect("a script takes any arguments");
    assert_eq!((&longer.kind, longer.flags.len()), (&invocation.kind, invocation.flags.len()));
    assert_eq!(longer.rest, [&invocation.rest[..], &more].concat());
}
