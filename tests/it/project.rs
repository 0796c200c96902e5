//! The rules that `docs/architecture.md` gives for the source, held against the source.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

use crate::imports::Imports;

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn captured(pattern: &Regex, text: &str) -> BTreeSet<String> {
    pattern.captures_iter(text).map(|found| found[1].to_owned()).collect()
}

fn files_under(path: PathBuf) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(&path) else { return vec![path] };
    entries.flat_map(|entry| files_under(entry.unwrap().path())).collect()
}

struct Source {
    /// Relative to `src`.
    path: String,
    /// The module directly under `src` that it belongs to.
    layer: String,
    /// Without its unit tests.
    code: String,
}

/// Every source file that is part of the program.
fn sources() -> Vec<Source> {
    let source = |file: PathBuf| {
        let path = file.strip_prefix(root().join("src")).unwrap().to_str().unwrap().to_owned();
        let layer = path.split(['/', '.']).next().unwrap().to_owned();
        let code = fs::read_to_string(&file)
            .unwrap()
            .split("#[cfg(test)]\nmod tests {")
            .next()
            .unwrap()
            .to_owned();
        Source { path, layer, code }
    };
    let is_program = |source: &Source| {
        !["lib", "main", "fuzzing"].contains(&source.layer.as_str())
            && !source.path.split(['/', '.']).any(|part| part == "tests")
    };
    let sources: Vec<_> =
        files_under(root().join("src")).into_iter().map(source).filter(is_program).collect();
    assert!(sources.len() > 100);
    sources
}

/// The layers in the order of the architecture page, each with whether it is said to do no I/O.
fn layers() -> Vec<(String, bool)> {
    let page = fs::read_to_string(root().join("docs/architecture.md")).unwrap();
    let row = Regex::new(r"(?m)^\| `src/(\w+)(?:\.rs)?` \|(.*)").unwrap();
    row.captures_iter(&page).map(|row| (row[1].to_owned(), row[2].contains("No I/O"))).collect()
}

#[test]
fn each_layer_imports_only_from_those_above_it() {
    let layers = layers();
    let depth = |name: &str| layers.iter().position(|(layer, _)| layer == name);
    // An import is `crate::name`, or a group such as `crate::{client, sys}`.
    let import = Regex::new(r"crate::([a-z_]+|\{[^}]*)").unwrap();
    for Source { path, layer, code } in sources() {
        assert!(depth(&layer).is_some(), "the architecture page does not list {layer}");
        let imports = captured(&import, &code);
        for imported in imports.iter().flat_map(|group| group.trim_start_matches('{').split(", ")) {
            assert!(
                depth(imported).is_some() && depth(imported) <= depth(&layer),
                "{path} imports {imported}"
            );
        }
    }
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let sources = sources();
    let imports =
        Imports::of(sources.iter().map(|source| (source.path.as_str(), source.code.as_str())));
    assert_eq!(imports.in_circles(), [""; 0]);
}

#[test]
fn no_folder_holds_more_than_about_a_seventh_of_the_source() {
    let sources = sources();
    let total: usize = sources.iter().map(|source| source.code.lines().count()).sum();
    for (layer, _) in layers() {
        let own = sources.iter().filter(|source| source.layer == layer);
        let lines: usize = own.map(|source| source.code.lines().count()).sum();
        assert!(lines > 0 && lines * 100 <= total * 15, "{layer} has {lines} of {total} lines");
    }
}

#[test]
fn the_layers_without_io_do_none() {
    let pure: Vec<_> =
        layers().into_iter().filter(|(_, is_pure)| *is_pure).map(|(name, _)| name).collect();
    assert_eq!(pure, ["text", "command", "mask", "output", "digest", "term", "session"]);
    let io = Regex::new(r"(std::(?:fs|net|process|env)|[^u]nix::|tokio::)").unwrap();
    for Source { path, code, .. } in sources().iter().filter(|source| pure.contains(&source.layer))
    {
        let io = captured(&io, code);
        assert!(io.is_empty(), "{path} uses {io:?}");
    }
}

#[test]
fn only_the_linux_folder_and_the_sandbox_know_linux() {
    let linux = &Regex::new(r#"(?m)^[^/\n]*?("(?:[^"\n]* )?/(?:proc|sys|run|dev/pts)[/" ]|landlock::|sd_notify|prctl|memfd|epoll|PeerCredentials|SOCK_CLOEXEC|SETPIPE_SZ|SI_KERNEL|SYS_[a-z]+|makedev|target_(?:os|env))"#).unwrap();
    let (knowing, others): (Vec<_>, Vec<_>) = sources()
        .into_iter()
        .partition(|it| it.path.starts_with("sys/linux/") || it.layer == "sandbox");
    assert!(knowing.iter().filter(|source| !captured(linux, &source.code).is_empty()).count() > 5);
    // That one file chooses the system.
    for Source { path, code, .. } in others.iter().filter(|source| source.path != "sys/mod.rs") {
        let found = captured(linux, code);
        assert!(found.is_empty(), "{path} has {found:?}");
    }
}
