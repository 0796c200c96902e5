//! The parts of the manual that are generated from the declarations of the options.
//!
//! Each part stands between a line with `generated: NAME` and a line with `end generated`, both
//! comments. The test fails when a part is out of date. `TAILCAP_UPDATE_DOCS=1 cargo test --lib
//! reference` rewrites them.

mod descriptions;
mod markdown;
mod roff;

use std::fs;
use std::path::Path;

use clap::Command;

/// For each generated part: its file, its name, and its text.
fn parts() -> Vec<(&'static str, &'static str, String)> {
    let mut root = super::cmd::command();
    root.build();
    let command = |name| root.find_subcommand(name).unwrap();
    let has_own_page =
        |command: &Command| command.has_subcommands() || command.get_name() == "daemon";
    vec![
        ("docs/options.md", "settings", markdown::settings(&root)),
        ("docs/options.md", "commands", markdown::commands(&root)),
        ("docs/options.md", "mcp", markdown::mcp_tools()),
        ("docs/protocol.md", "requests", markdown::requests()),
        ("docs/protocol.md", "settings", markdown::request_settings()),
        (
            "man/tailcap.1",
            "subcommands",
            roff::subcommands(&root, |command| !has_own_page(command)),
        ),
        ("man/tailcap.1", "settings", roff::settings(&root)),
        ("man/tailcap.5", "keys", roff::keys()),
        ("man/tailcap-session.1", "actions", roff::subcommands(command("session"), |_| true)),
        ("man/tailcap-sandbox.7", "actions", roff::subcommands(command("sandbox"), |_| true)),
        ("man/tailcap-daemon.8", "options", roff::arguments(command("daemon"))),
    ]
}

/// `page` with `text` in place of the part called `name`. `None` if it has no such part.
fn with_part(page: &str, name: &str, text: &str) -> Option<String> {
    let marker = page.find(&format!("generated: {name}"))?;
    let start = marker + page[marker..].find('\n')? + 1;
    let end = page[..start + page[start..].find("end generated")?].rfind('\n')? + 1;
    Some(format!("{}{text}{}", &page[..start], &page[end..]))
}

#[test]
fn the_generated_parts_of_the_manual_are_up_to_date() {
    let mut stale = Vec::new();
    for (file, name, text) in parts() {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(file);
        let page = fs::read_to_string(&path).unwrap();
        let fresh =
            with_part(&page, name, &text).unwrap_or_else(|| panic!("{file} has no part `{name}`"));
        if std::env::var_os("TAILCAP_UPDATE_DOCS").is_some() {
            fs::write(&path, fresh).unwrap();
        } else if fresh != page {
            stale.push(format!("`{name}` in {file}"));
        }
    }
    assert!(
        stale.is_empty(),
        "{stale:?} are stale; run `TAILCAP_UPDATE_DOCS=1 cargo test --lib reference`"
    );
}
