//! Runs every file in `fuzz/seeds` through its target, including the inputs that once found a bug.

use std::fs;
use std::path::Path;

fn replay(target: &str, check: fn(&[u8])) {
    // A published crate has no `fuzz` folder.
    let fuzz = Path::new(env!("CARGO_MANIFEST_DIR")).join("fuzz");
    if !fuzz.exists() {
        return;
    }
    for entry in fs::read_dir(fuzz.join("seeds").join(target)).unwrap() {
        let path = entry.unwrap().path();
        let input = fs::read(&path).unwrap();
        assert!(
            std::panic::catch_unwind(|| check(&input)).is_ok(),
            "{} breaks a rule",
            path.display()
        );
    }
}

#[test]
fn terminal_seeds_keep_the_rules() {
    replay("terminal", super::terminal::check);
}

#[test]
fn recovery_seeds_keep_the_rules() {
    replay("recovery", super::recovery::check);
}

#[test]
fn masking_seeds_keep_the_rules() {
    replay("masking", super::masking::check);
}

#[test]
fn digest_seeds_keep_the_rules() {
    replay("digest", super::digest::check);
}

#[test]
fn argument_seeds_keep_the_rules() {
    replay("arguments", super::arguments::check);
}

#[test]
fn frame_seeds_keep_the_rules() {
    replay("frames", super::frames::check);
}

#[test]
fn config_seeds_keep_the_rules() {
    replay("config", super::config::check);
}

#[test]
fn command_line_seeds_keep_the_rules() {
    replay("command_lines", super::command_lines::check);
}

#[test]
fn proxy_seeds_keep_the_rules() {
    replay("proxy", super::proxy::check);
}
