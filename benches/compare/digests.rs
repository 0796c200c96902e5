//! The preset's speed and memory, and how many of the needed lines its digests keep.

use std::io;
use std::path::PathBuf;
use std::process::Stdio;

use crate::labelled::{self, Record};
use crate::measure::{Bench, Contender, PLANNED_FAILURE, TAILCAP, run};
use crate::table::{self, megabytes, ratio, time};
use crate::{QUICK_ROUNDS, loads};

const PRESET: &str = "--preset=agent";

pub fn speed(bench: &Bench) -> io::Result<()> {
    table::begin(
        &format!("The preset, on {} MB", bench.megabytes),
        &["Load", "tailcap", "Of the floor's", "Peak memory"],
    )?;
    // A stand-in for a build, which fails after it has printed the load.
    std::fs::write(bench.path("build.sh"), format!("cat load; exit {PLANNED_FAILURE}\n"))?;
    std::fs::write(bench.path("report"), "cat load\n")?;
    let (data, build) = ("cat load", "bash build.sh");
    for (name, load, script) in [
        ("Data", &loads::LOG, data),
        ("Data that is no file", &loads::LOG, "sh report"),
        ("A failing log", &loads::LOG, build),
        ("Failing tests", &loads::TESTS, build),
        ("Distinct errors only", &loads::ERRORS, build),
        ("A failure in one line", &loads::ONE_LINE, build),
    ] {
        load.write(&bench.path("load"), bench.megabytes)?;
        let arguments = [PRESET, "-c", script];
        let [ours, floor] = bench
            .race(3 * bench.rounds, [bench.tailcap(&arguments), bench.floor("pipe", script)])?;
        table::row(name, &[time(ours), ratio(ours, floor), megabytes(bench.peak(&arguments)?)])?;
    }
    run(&mut bench.command(TAILCAP, &["setup", "pi", "--write"]))?;
    let launcher = bench.path("home/.local/share/tailcap/pi/tailcap-bash");
    let echo = [
        bench.tailcap(&[PRESET, "-c", "echo hi"]),
        Contender::Timed(bench.command(launcher, &[PRESET, "-c", "echo hi"])),
        bench.peer("bash", &["-c", "echo hi"]),
    ];
    let [ours, launched, bash] = bench.race(QUICK_ROUNDS, echo)?;
    table::row("`echo hi`, beside bash", &[time(ours), ratio(ours, bash), String::new()])?;
    table::row(
        "The same through an agent's launcher",
        &[time(launched), ratio(launched, bash), String::new()],
    )
}

/// Scores `sets`, or the project's own sets if none is given.
pub fn recall(bench: &Bench, sets: &[PathBuf]) -> io::Result<()> {
    let own = ["everyday", "logs", "hard", "long"].map(labelled::own_set);
    table::begin(
        "Needed lines in the reply",
        &["Set", "Flags", "Hits", "Recall", "Mean size", "The worst"],
    )?;
    for set in if sets.is_empty() { &own } else { sets } {
        let records = labelled::load(set)?;
        let caps = [None, Some("--reply-max-bytes=9500"), Some("--reply-max-bytes=4000")];
        for (cap, mode) in caps.into_iter().flat_map(|cap| [(cap, "--pipe"), (cap, PRESET)]) {
            let flags: &[_] = &Vec::from_iter([mode].into_iter().chain(cap));
            let name = set.file_name().unwrap_or_default().to_string_lossy();
            table::row(
                &name,
                &[&[format!("`{}`", flags.join(" "))][..], &score(bench, &records, flags)?]
                    .concat(),
            )?;
        }
    }
    Ok(())
}

/// The share of replies with a needed line, the mean share of needed lines, the mean size, and the
/// worst record.
fn score(bench: &Bench, records: &[Record], flags: &[&str]) -> io::Result<[String; 4]> {
    let shell = labelled::replaying_shell(&bench.path(""))?;
    let (mut shares, mut bytes) = (Vec::new(), 0);
    for record in records {
        record.stage(&shell)?;
        let mut command = bench.command(TAILCAP, flags);
        let reply = command
            .arg("--shell")
            .arg(&shell)
            .args(["-c", &record.command])
            .stdout(Stdio::piped())
            .output()?;
        if reply.status.code() != Some(record.status.into()) {
            return Err(io::Error::other(format!("{} ended with {}", record.name, reply.status)));
        }
        let missing = record.missing_from(&String::from_utf8_lossy(&reply.stdout)).len();
        shares.push((1.0 - missing as f64 / record.want.len() as f64, &record.name));
        bytes += reply.stdout.len();
    }
    let percent = |sum: f64| format!("{:.1}%", 100.0 * sum / records.len() as f64);
    let worst = shares
        .iter()
        .filter(|(share, _)| *share < 1.0)
        .min_by(|one, other| one.0.total_cmp(&other.0));
    Ok([
        percent(shares.iter().filter(|(share, _)| *share > 0.0).count() as f64),
        percent(shares.iter().map(|(share, _)| share).sum()),
        format!("{} B", bytes / records.len().max(1)),
        worst.map(|(_, name)| (*name).clone()).unwrap_or_default(),
    ])
}
