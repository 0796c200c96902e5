//! `read`, `grep` and `find`.

mod encodings;
mod find;
mod grep;
mod ignore_files;
mod images;
mod memory;
mod next_try;
mod read;
mod rejoin;
mod ripgrep;

use crate::support::{Ran, World};

/// Runs a call, then every hint in turn, and gives all the replies as JSON.
fn follow(world: &World, call: &str, settings: &str) -> Vec<serde_json::Value> {
    let (mut replies, mut next) = (Vec::new(), call.to_owned());
    loop {
        let ran = world.bash(&format!("{next} {settings} --json"));
        let reply = ran.json();
        let footer =
            reply["notes"].as_array().unwrap().last().map_or("", |note| note.as_str().unwrap());
        let hinted = hinted_call(call, footer);
        assert!(ran.status == 0 || hinted.is_some(), "a dead end: {ran:?}");
        replies.push(reply);
        let Some(hinted) = hinted else { return replies };
        assert!(hinted != next && replies.len() < 1000, "no progress: {ran:?}");
        next = hinted;
    }
}

fn hinted_call(call: &str, footer: &str) -> Option<String> {
    let footer = footer.strip_suffix(']')?;
    if let Some((_, command)) =
        footer.split_once("Continue: ").or(footer.split_once("Page through it: "))
    {
        return Some(command.to_owned());
    }
    let words = footer.split_once(". Use ")?.1.split(' ');
    Some(
        words
            .take_while(|word| word.starts_with("--"))
            .fold(call.to_owned(), |call, flag| call + " " + flag),
    )
}

fn joined(replies: &[serde_json::Value]) -> String {
    replies.iter().map(|reply| reply["output"].as_str().unwrap()).collect()
}

/// Runs tailcap so that file permissions apply to it, as they otherwise would not for root.
fn with_permissions(world: &World, arguments: &str) -> Ran {
    let is_root = nix::unistd::geteuid().is_root();
    let without_rights = "setpriv --inh-caps=-all --bounding-set=-dac_override,-dac_read_search";
    world.bash(&format!("{} tailcap {arguments}", if is_root { without_rights } else { "" }))
}

/// Runs tailcap with little memory for data. macOS refuses such a limit, and there the call runs
/// without.
fn with_memory(world: &World, megabytes: u32, arguments: &str) -> Ran {
    world.bash(&format!("ulimit -d {} 2>/dev/null; tailcap {arguments}", megabytes * 1024))
}
