//! What it costs to see behind a filter.

use std::io;

use crate::measure::Bench;
use crate::table::{self, megabytes, ratio, time};
use crate::{QUICK_ROUNDS, loads};

const WITH: &str = "--preset=agent";
const WITHOUT: &str = "--upstream=false";

pub fn speed(bench: &Bench) -> io::Result<()> {
    table::begin("Behind a filter", &["Command", "tailcap", "Beside", "Ratio", "Peak memory"])?;
    std::fs::write(bench.path("build.sh"), "exec cat load\n")?;
    std::fs::write(bench.path("check.sh"), "echo hi\n")?;
    for (name, script) in [("No filter", "echo hi"), ("One line into tail", "sh check.sh | tail")] {
        let calls =
            [bench.tailcap(&[WITH, "-c", script]), bench.tailcap(&[WITH, WITHOUT, "-c", script])];
        let [with, without] = bench.race(QUICK_ROUNDS, calls)?;
        let beside = format!("{} without `--upstream`", time(without));
        table::row(name, &[time(with), beside, ratio(with, without), String::new()])?;
    }
    loads::LOG.write(&bench.path("load"), bench.megabytes)?;
    let arguments = [WITH, "-c", "sh build.sh | tail"];
    let tee = bench.peer("bash", &["-c", "sh build.sh | tee \"$TMPDIR/copy\" | tail"]);
    let [ours, tee] = bench.race(3 * bench.rounds, [bench.tailcap(&arguments), tee])?;
    let beside = format!("{} with `tee` in bash", time(tee));
    let name = format!("{} MB into tail", bench.megabytes);
    table::row(&name, &[time(ours), beside, ratio(ours, tee), megabytes(bench.peak(&arguments)?)])
}
