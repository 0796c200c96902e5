//! Where each of a call's settings came from, for `doctor` and for the log.

use super::file;
use super::hosts::{CapSource, Host, Slot};
use super::origin::Origin;
use crate::output::ReplyCap;
use crate::run::nesting;
use crate::text::quote;

pub fn source_of(origin: Option<&Origin>) -> String {
    origin.map_or("the default".to_owned(), |origin| format!("from {origin}"))
}

/// For a cap that the user did not give by `reply_max_bytes` or `reply_max_lines`.
pub fn source_of_cap(cap: &ReplyCap, in_force: &[&Host], over_mcp: bool) -> String {
    let owner = &cap.owner;
    let Some(host) = in_force.iter().find(|host| host.name == *owner) else {
        return format!("from the tailcap that runs this one ({})", nesting::OUTER);
    };
    match host.cap(Slot { over_mcp, unit: cap.unit, only_on_failure: cap.only_on_failure }).1 {
        CapSource::BuiltIn => format!("from the built-in profile of {owner}"),
        CapSource::ConfigFile => {
            format!("from `hosts.{owner}` in {}", quote(file::path().unwrap_or_default()))
        }
        CapSource::Host(origin) => format!("from {origin}"),
    }
}
