//! Pi's own tools as contenders. They are called inside Node and timed there, as Pi would call
//! them.

use std::path::PathBuf;

use serde_json::Value;

use crate::measure::{Bench, Contender, find};

const CALL: &str = "
    const [entry, maker, input] = process.argv.slice(1);
    const tool = (await import(entry))[maker](process.cwd());
    const started = performance.now();
    await tool.execute('call', JSON.parse(input));
    console.log(performance.now() - started);
";

/// `PI_PREFIX` names a directory into which npm installed Pi. `PI_NODE` names a Node of 22.19 or
/// later.
pub fn tool(bench: &Bench, maker: &str, input: &Value) -> Contender {
    let entry = std::env::var("PI_PREFIX").ok().and_then(|prefix| std::path::absolute(prefix).ok());
    let entry = entry
        .map(|prefix| prefix.join("node_modules/@earendil-works/pi-coding-agent/dist/index.js"));
    let node = std::env::var_os("PI_NODE").map(PathBuf::from).or_else(|| find("node"));
    let Some((entry, node)) = entry.filter(|entry| entry.exists()).zip(node) else {
        return Contender::Missing;
    };
    // A real agent's code gets no network. The namespace costs nothing inside the timed part.
    let mut command = bench.command("unshare", &["--map-root-user", "--net"]);
    command
        .arg(node)
        .args(["--input-type=module", "-e", CALL])
        .arg(entry)
        .arg(maker)
        .arg(input.to_string());
    Contender::SelfTimed(command)
}
