//! A very large reply takes at most three times its size in memory.

use serde_json::json;

use super::with_memory;
use crate::mcp_client::Client;
use crate::support::World;

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "limits on memory are not enforced")]
fn a_large_reply_of_short_lines_fits_three_times_its_size() {
    /// What any call may reserve, most of it for stacks.
    const BASE: u32 = 20;
    let world = World::new();
    world.write("f", "a line of twenty-six bytes\n".repeat(400_000) + "last\n");
    for call in [
        "grep line f --limit 9999999",
        "grep line f -C 9 --limit 9999999",
        "read f",
        "grep line f --limit 9999999 --json",
    ] {
        let ran = with_memory(
            &world,
            BASE + 3 * 8,
            &format!("{call} --max-bytes 8MB --max-lines 9999999"),
        );
        assert!(ran.status == 0 && ran.text.len() > 8_000_000, "{call}: {}", ran.errors);
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "it measures in /proc")]
fn the_mcp_server_needs_less_than_three_times_a_large_reply() {
    let world = World::new();
    world.write("f", format!("{}\n", "long line ".repeat(40)).repeat(50_000));
    let mut client = Client::start(&world, "any", &["--max-bytes=16MB", "--max-lines=9999999"]);
    let peak = |client: &Client| {
        let status =
            std::fs::read_to_string(format!("/proc/{}/status", client.server.id())).unwrap();
        let (_, peak) = status.split_once("VmHWM:").unwrap();
        peak.split_whitespace().next().unwrap().parse::<usize>().unwrap() << 10
    };
    client.call("find", json!({ "pattern": "f" }), false);
    let before = peak(&client);
    let reply = client.call("grep", json!({ "pattern": "line", "limit": 9_999_999 }), false);
    let growth = peak(&client) - before;
    assert!(
        reply.len() > 16_000_000 && growth < reply.len() * 11 / 4,
        "{growth} for {}",
        reply.len()
    );
}
