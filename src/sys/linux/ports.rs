//! A process's listening sockets, from `/proc`.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};

use nix::unistd::Pid;

const LISTEN: &str = "0A";

pub fn is_listening(pid: Pid, port: u16) -> bool {
    let descriptors = fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten();
    let targets = descriptors.filter_map(|entry| fs::read_link(entry.path()).ok());
    let sockets: Vec<_> = targets
        .filter_map(|target| {
            Some(target.to_str()?.strip_prefix("socket:[")?.strip_suffix(']')?.to_owned())
        })
        .collect();
    let address_end = format!(":{port:04X}");
    let is_wanted = |row: String| match row.split_whitespace().collect::<Vec<_>>()[..] {
        [_, address, _, LISTEN, _, _, _, _, _, inode, ..] => {
            address.ends_with(&address_end) && sockets.iter().any(|socket| socket == inode)
        }
        _ => false,
    };
    // The process's own tables, since it may have a network namespace of its own.
    let tables = ["tcp", "tcp6"]
        .into_iter()
        .filter_map(|table| File::open(format!("/proc/{pid}/net/{table}")).ok());
    !sockets.is_empty()
        && tables
            .flat_map(|table| BufReader::new(table).lines().map_while(Result::ok))
            .any(is_wanted)
}
