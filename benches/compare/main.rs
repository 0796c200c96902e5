//! `cargo bench`: tailcap beside a minimal copier and its peers, as ratios of alternating runs.

mod digests;
mod files;
#[path = "../../tests/it/labelled.rs"]
mod labelled;
mod loads;
mod masking;
mod measure;
mod pi;
mod sandbox;
mod sessions;
#[path = "../../tests/it/sessions/sshd.rs"]
mod sshd;
mod table;
mod upstream;

use std::io::{self, Write};
use std::path::PathBuf;

use clap::{Parser, ValueEnum};
use serde_json::json;

use self::measure::{Bench, PEAK_MODE, TAILCAP};
use self::table::{megabytes, ratio, time};

/// For what takes about a millisecond.
const QUICK_ROUNDS: usize = 1001;

/// For the slow peers. They race apart from the floor, since what they leave behind slows the next
/// run.
const SLOW_ROUNDS: usize = 3;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Section {
    Start,
    Pty,
    Pipe,
    Filter,
    Preset,
    Upstream,
    Recall,
    Mask,
    Alarms,
    Files,
    Sessions,
    Sandbox,
    Scale,
}

#[derive(Parser)]
struct Arguments {
    /// The sections to run [default: all]
    sections: Vec<Section>,
    /// The size of each load; `scale` also takes ten times that
    #[arg(long, default_value_t = 100)]
    megabytes: u64,
    /// Runs of each contender, of which the median counts
    #[arg(long, default_value_t = 15)]
    rounds: usize,
    /// A file of labelled outputs for `recall` to score [default: those in tests/outputs]
    #[arg(long)]
    set: Vec<PathBuf>,
    /// A folder of text files for `alarms` to mask
    #[arg(long)]
    folder: Vec<PathBuf>,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> io::Result<()> {
    let argv: Vec<_> = std::env::args().collect();
    if let [_, mode, measured @ ..] = &argv[..]
        && mode == PEAK_MODE
    {
        return writeln!(io::stdout(), "{}", measure::peak_of(measured)?);
    }
    let arguments = Arguments::parse();
    let bench = Bench::new(arguments.megabytes, arguments.rounds)?;
    let sections =
        if arguments.sections.is_empty() { Section::value_variants() } else { &arguments.sections };
    sections.iter().try_for_each(|section| match section {
        Section::Start => start(&bench),
        Section::Pty => pty(&bench),
        Section::Pipe => pipe(&bench),
        Section::Filter => filter(&bench),
        Section::Preset => digests::speed(&bench),
        Section::Upstream => upstream::speed(&bench),
        Section::Recall => digests::recall(&bench, &arguments.set),
        Section::Mask => masking::speed(&bench),
        Section::Alarms => masking::alarms(&bench, &arguments.folder),
        Section::Files => files::measure(&bench),
        Section::Sessions => sessions::measure(&bench),
        Section::Sandbox => sandbox::measure(&bench),
        Section::Scale => scale(&bench),
    })
}

const CAT: &str = "cat load";
const ON_PTY: [&str; 2] = ["-c", CAT];
const ON_PIPE: [&str; 3] = ["--pipe", "-c", CAT];

fn start(bench: &Bench) -> io::Result<()> {
    table::begin("Running `true`", &["Wrapper", "Time", "Of bash's"])?;
    let contenders = [
        bench.peer("bash", &["-c", "true"]),
        bench.floor("pty", "true"),
        bench.tailcap(&["-c", "true"]),
        bench.tailcap(&["--pipe", "-c", "true"]),
    ];
    let times = bench.race(QUICK_ROUNDS, contenders)?;
    let names = ["none", "floor, PTY", "`tailcap -c`", "`tailcap --pipe -c`"];
    names
        .iter()
        .zip(times)
        .try_for_each(|(name, taken)| table::row(name, &[time(taken), ratio(taken, times[0])]))
}

fn pty(bench: &Bench) -> io::Result<()> {
    let title = format!("{} MB on a PTY", bench.megabytes);
    table::begin(&title, &["Load", "tailcap", "Of the floor's", "`script`, of ours"])?;
    for load in &loads::ALL {
        load.write(&bench.path("load"), bench.megabytes)?;
        let script = bench.peer("script", &["-qec", CAT, "out/typescript"]);
        let [ours, floor] =
            bench.race(bench.rounds, [bench.tailcap(&ON_PTY), bench.floor("pty", CAT)])?;
        let [again, script] = bench.race(SLOW_ROUNDS, [bench.tailcap(&ON_PTY), script])?;
        table::row(load.name, &[time(ours), ratio(ours, floor), ratio(script, again)])?;
    }
    Ok(())
}

fn pipe(bench: &Bench) -> io::Result<()> {
    let title = format!("{} MB on a pipe", bench.megabytes);
    table::begin(
        &title,
        &["Load", "tailcap", "Of the floor's", "`tee` and `tail`, of ours", "Pi, of ours"],
    )?;
    for load in &loads::ALL {
        load.write(&bench.path("load"), bench.megabytes)?;
        let tee = bench.peer("bash", &["-c", "cat load | tee out/copy | tail -n 2000"]);
        let pi = pi::tool(bench, "createBashTool", &json!({ "command": CAT }));
        let [ours, floor] =
            bench.race(3 * bench.rounds, [bench.tailcap(&ON_PIPE), bench.floor("pipe", CAT)])?;
        let [again, tee, pi] = bench.race(SLOW_ROUNDS, [bench.tailcap(&ON_PIPE), tee, pi])?;
        table::row(
            load.name,
            &[time(ours), ratio(ours, floor), ratio(tee, again), ratio(pi, again)],
        )?;
    }
    Ok(())
}

fn filter(bench: &Bench) -> io::Result<()> {
    table::begin(
        &format!("{} MB through `filter`", bench.megabytes),
        &["Load", "tailcap", "Of the floor's PTY"],
    )?;
    for load in [loads::COLOUR, loads::REDRAWS] {
        load.write(&bench.path("load"), bench.megabytes)?;
        let filter = bench.peer("bash", &["-c", "cat load | \"$0\" filter", TAILCAP]);
        let [ours, floor] = bench.race(bench.rounds, [filter, bench.floor("pty", CAT)])?;
        table::row(load.name, &[time(ours), ratio(ours, floor)])?;
    }
    Ok(())
}

fn scale(bench: &Bench) -> io::Result<()> {
    let title = format!("Ten times the input: {} MB", 10 * bench.megabytes);
    let heads = [
        "Load",
        "Channel",
        "Of a tenth's time",
        "The floor, of a tenth's",
        "Of the floor's",
        "Peak memory",
        "With a tenth",
    ];
    table::begin(&title, &heads)?;
    for load in &loads::ALL {
        load.write(&bench.path("load"), bench.megabytes)?;
        load.write(&bench.path("tenfold"), 10 * bench.megabytes)?;
        for (channel, flag) in [("pty", "--pipe=false"), ("pipe", "--pipe")] {
            let (small, large) = ([flag, "-c", CAT], [flag, "-c", "cat tenfold"]);
            let (small_floor, large_floor) =
                (bench.floor(channel, CAT), bench.floor(channel, "cat tenfold"));
            let contenders =
                [bench.tailcap(&small), small_floor, bench.tailcap(&large), large_floor];
            let [ours, floor, ours_large, floor_large] = bench.race(SLOW_ROUNDS, contenders)?;
            let ratios = [
                ratio(ours_large, ours),
                ratio(floor_large, floor),
                ratio(ours_large, floor_large),
            ];
            let peaks = [megabytes(bench.peak(&large)?), megabytes(bench.peak(&small)?)];
            table::row(load.name, &[&[channel.to_owned()], &ratios[..], &peaks[..]].concat())?;
        }
    }
    Ok(())
}
