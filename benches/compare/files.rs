//! `read`, `grep` and `find` beside `wc`, ripgrep and fd.

use std::io;

use serde_json::json;

use crate::measure::{self, Bench, Contender};
use crate::table::{self, megabytes, ratio, time};
use crate::{loads, pi};

pub fn measure(bench: &Bench) -> io::Result<()> {
    let size = 2 * bench.megabytes;
    table::begin(
        &format!("A log of {size} MB"),
        &["Measure", "tailcap", "Of its peer's", "Pi, of ours", "Peak memory"],
    )?;
    loads::LOG.write(&bench.path("load"), size)?;
    let offset = memchr::memchr_iter(b'\n', &std::fs::read(bench.path("load"))?)
        .count()
        .saturating_sub(1000);

    let read = ["read", "load", "--offset", &offset.to_string()];
    let pi = pi::tool(bench, "createReadTool", &json!({ "path": "load", "offset": offset }));
    let [ours, wc, pi] =
        bench.race(bench.rounds, [bench.tailcap(&read), bench.peer("wc", &["-l", "load"]), pi])?;
    let cells = [time(ours), ratio(ours, wc), ratio(pi, ours), megabytes(bench.peak(&read)?)];
    table::row("`read` near the end, beside `wc -l`", &cells)?;

    // This has one match in each 10MB, so that both go through the whole file.
    grep(bench, "`grep`, beside ripgrep", &[r"12:00:59\.999Z INFO \w+", "load"])?;
    trees(bench)
}

fn trees(bench: &Bench) -> io::Result<()> {
    // The sources of the crates that Cargo has fetched make a large tree.
    let home = std::env::home_dir().unwrap_or_default();
    let cargo_home = std::env::var_os("CARGO_HOME").map_or(home.join(".cargo"), Into::into);
    let tree = &*cargo_home.join("registry/src").to_string_lossy().into_owned();
    table::begin("Cargo's sources", &["Measure", "tailcap", "Of its peer's", "", "Peak memory"])?;
    grep(bench, "`grep`, beside ripgrep", &[r"fn memrchr3_raw\(", tree])?;
    grep(bench, "`grep -i`, beside ripgrep", &["-i", r"memrchr3_\w+\(", tree])?;
    grep(bench, "`grep -l`, beside ripgrep", &["-l", "memrchr", tree])?;
    grep(bench, "`grep -U`, beside ripgrep", &["-U", r"inline\]\n.*fn memrchr", tree])?;
    grep(bench, "`grep` cut at 100 matches, with its totals, beside ripgrep", &["unsafe", tree])?;
    let fd = if measure::find("fd").is_some() { "fd" } else { "fdfind" };
    for (name, glob) in
        [("`find`, beside fd", "memchr.rs"), ("`find` cut, with its totals, beside fd", "*.rs")]
    {
        race(
            bench,
            name,
            &["find", glob, tree],
            bench.peer(fd, &["--hidden", "--glob", glob, tree]),
        )?;
    }
    Ok(())
}

fn grep(bench: &Bench, name: &str, arguments: &[&str]) -> io::Result<()> {
    let ripgrep = bench.peer("rg", &[&["--line-number", "--hidden"], arguments].concat());
    race(bench, name, &[&["grep"], arguments].concat(), ripgrep)
}

fn race(bench: &Bench, name: &str, call: &[&str], mut peer: Contender) -> io::Result<()> {
    // Given /dev/null to write to, ripgrep would stop at the first match.
    if let Contender::Timed(command) = &mut peer {
        command.stdout(std::fs::File::create(bench.path("matches"))?);
    }
    let [ours, peer] = bench.race(bench.rounds, [bench.tailcap(call), peer])?;
    table::row(name, &[time(ours), ratio(ours, peer), String::new(), megabytes(bench.peak(call)?)])
}
