//! The manual and the architecture page, held against the program.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

use crate::support::World;

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn text(path: &str) -> String {
    fs::read_to_string(root().join(path)).unwrap()
}

fn man_page(name: &str) -> String {
    Regex::new(r"\\f[BIR]|\\&|.*systemctl.*")
        .unwrap()
        .replace_all(&text(&format!("man/{name}")), "")
        .replace(r"\-", "-")
}

fn captured(pattern: &str, text: &str) -> BTreeSet<String> {
    Regex::new(pattern).unwrap().captures_iter(text).map(|found| found[1].to_owned()).collect()
}

/// The subcommands and the flags that one help text defines.
fn help(world: &World, path: &[&str]) -> (BTreeSet<String>, BTreeSet<String>) {
    let help = world.tailcap(&[path, &["-h"]].concat()).text;
    let mut subcommands = captured(r"(?m)^  ([a-z]+)  ", &help);
    subcommands.remove("help");
    (subcommands, captured(r"(?m)^  (?:-\w, |    )(--[a-z-]+)", &help))
}

#[test]
fn the_man_pages_have_every_subcommand_and_flag_and_no_others() {
    let world = World::new();
    let (subcommands, common) = help(&world, &[]);
    let main_page = man_page("tailcap.1");
    assert_eq!(captured(r"(?m)^\.TP\n([a-z]+)\b", &main_page), subcommands);
    let own_pages =
        [("session", "tailcap-session.1"), ("daemon", "tailcap-daemon.8"), ("sandbox", "tailcap-sandbox.7")];
    let flags_in = |page: &str| captured(r"(--[a-z][a-z-]*)", page);
    let mut on_main_page = common.clone();
    for subcommand in &subcommands {
        let (actions, mut flags) = help(&world, &[subcommand]);
        flags.extend(actions.iter().flat_map(|action| help(&world, &[subcommand, action]).1));
        let Some((_, name)) = own_pages.iter().find(|(own, _)| own == subcommand) else {
            on_main_page.extend(flags);
            continue;
        };
        let page = man_page(name);
        assert_eq!(&flags_in(&page) | &common, &flags | &common, "{name}");
        assert!(actions.iter().all(|action| page.contains(action)), "{name}");
    }
    assert_eq!(flags_in(&main_page), on_main_page);
}

#[test]
fn every_setting_is_in_the_pages_on_configuration() {
    let (man, doc) = (man_page("tailcap.5"), text("docs/configuration.md"));
    let (_, flags) = help(&World::new(), &[]);
    assert!(flags.len() > 20);
    for flag in flags.iter().filter(|flag| !["--help", "--version"].contains(&flag.as_str())) {
        assert!(man.contains(&format!(" {}", flag[2..].replace('-', "_"))), "{flag}");
        assert!(doc.contains(&format!("`{flag}")), "{flag}");
    }
}

fn sources(directory: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { sources(&path) } else { vec![path] }).collect()
}

#[test]
fn imports_run_one_way_as_the_architecture_page_says() {
    let page = text("docs/architecture.md");
    let row = Regex::new(r"(?m)^\| `src/(\w+)` \|(.*)").unwrap();
    let layers: Vec<_> =
        row.captures_iter(&page).map(|row| (row[1].to_owned(), row[2].contains("No I/O"))).collect();
    assert_eq!(layers.len(), 7);
    for (depth, (layer, is_pure)) in layers.iter().enumerate() {
        for path in sources(&root().join("src").join(layer)) {
            let source = fs::read_to_string(&path).unwrap();
            for imported in captured(r"crate::(\w+|\{)", &source) {
                assert!(
                    layers[..=depth].iter().any(|(name, _)| *name == imported),
                    "{path:?} imports {imported}"
                );
            }
            let is_test = path.to_string_lossy().contains("test");
            let io = captured(r"\b(std::(?:fs|net|process|env)|nix::|tokio::)", &source);
            assert!(!is_pure || is_test || io.is_empty(), "{path:?} uses {io:?}");
        }
    }
}
