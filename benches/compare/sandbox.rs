//! A sandbox's figures: a call, a start, and a download through its proxy.

use std::fs;
use std::io::{self, BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener};
use std::process::{Command, Stdio};
use std::time::Instant;

use crate::QUICK_ROUNDS;
use crate::measure::{Bench, Contender, TAILCAP, find, run};
use crate::table::{self, ratio, time};

/// The directories of a large workspace. No more than this many are searched.
const DIRECTORIES: usize = 2000;

pub fn measure(bench: &Bench) -> io::Result<()> {
    fs::create_dir_all(bench.path("work/.git/hooks"))?;
    fs::write(bench.path("work/.git/config"), "")?;
    table::begin("A sandbox", &["Measure", "tailcap", "Beside", "Ratio"])?;
    let server = serve(10 * bench.megabytes)?;
    run(&mut in_work(
        bench,
        TAILCAP,
        &["sandbox", "start", "box", "--workspace=.", "--allow-host", &server.to_string()],
    ))?;
    let measured = calls(bench).and_then(|()| downloads(bench, server));
    run(&mut in_work(bench, TAILCAP, &["sandbox", "stop", "box"]))?;
    measured?;
    starts(bench, "A start")?;
    for number in 0..DIRECTORIES {
        let directory = bench.path(&format!("work/{}/{number}", number % 40));
        fs::create_dir_all(&directory)?;
        (0..10).try_for_each(|file| fs::write(directory.join(file.to_string()), ""))?;
    }
    starts(bench, &format!("A start, with {DIRECTORIES} directories"))
}

/// With the real `PATH`, which leads to the peers.
fn in_work(bench: &Bench, program: impl AsRef<std::ffi::OsStr>, arguments: &[&str]) -> Command {
    let mut command = bench.command(program, arguments);
    command
        .current_dir(bench.path("work"))
        .envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
    command.env("XDG_RUNTIME_DIR", bench.path("run")).stderr(Stdio::null());
    command
}

fn calls(bench: &Bench) -> io::Result<()> {
    let call = |name| Contender::Timed(in_work(bench, TAILCAP, &["--sandbox", name, "-c", "true"]));
    let [named, auto, bash] = bench
        .race(QUICK_ROUNDS, [call("box"), call("auto"), bench.peer("bash", &["-c", "true"])])?;
    run(&mut in_work(bench, TAILCAP, &["sandbox", "stop", "auto"]))?;
    for (name, ours) in [("`-c true`", named), ("The same with `auto`", auto)] {
        table::row(
            name,
            &[time(ours), format!("`bash -c true` {}", time(bash)), ratio(ours, bash)],
        )?;
    }
    let srt = find("srt")
        .map_or(Contender::Missing, |srt| Contender::Timed(in_work(bench, srt, &["true"])));
    let [ours, srt] = bench.race(bench.rounds, [call("box"), srt])?;
    table::row(
        "`-c true`",
        &[time(ours), format!("`srt true` {}", time(srt)), ratio(srt, ours) + " sooner"],
    )
}

fn downloads(bench: &Bench, server: SocketAddr) -> io::Result<()> {
    let url = format!("http://{server}/");
    for (name, way) in [("HTTP", "--basic"), ("CONNECT", "--proxytunnel")] {
        let curl = ["curl", "-fso", "/dev/null", way, &url];
        let inside = Contender::Timed(in_work(
            bench,
            TAILCAP,
            &[&["run", "--sandbox=box", "--"], &curl[..]].concat(),
        ));
        let [ours, direct] =
            bench.race(bench.rounds, [inside, bench.peer("curl", &["-fso", "/dev/null", &url])])?;
        let name = format!("A download of {} MB by {name}", 10 * bench.megabytes);
        table::row(
            &name,
            &[time(ours), format!("direct {}", time(direct)), ratio(direct, ours) + " its speed"],
        )?;
    }
    Ok(())
}

fn starts(bench: &Bench, name: &str) -> io::Result<()> {
    let mut times = Vec::new();
    for _ in 0..bench.rounds {
        let began = Instant::now();
        run(&mut in_work(bench, TAILCAP, &["sandbox", "start", "box", "--workspace=."]))?;
        times.push(began.elapsed().as_secs_f64());
        run(&mut in_work(bench, TAILCAP, &["sandbox", "stop", "box"]))?;
    }
    times.sort_by(f64::total_cmp);
    table::row(
        name,
        &[
            time(times.get(times.len() / 2).copied()),
            format!("at most {}", time(times.last().copied())),
            String::new(),
        ],
    )
}

/// Answers every request with this many megabytes, at an address that programs ask a proxy for.
fn serve(megabytes: u64) -> io::Result<SocketAddr> {
    let listener = TcpListener::bind("127.0.0.2:0")?;
    let address = listener.local_addr()?;
    std::thread::spawn(move || {
        let megabyte = vec![b'x'; 1 << 20];
        for mut client in listener.incoming().flatten() {
            BufReader::new(&client).lines().map_while(Result::ok).find(String::is_empty);
            let _ =
                write!(client, "HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n", megabytes << 20);
            let _ = (0..megabytes).try_for_each(|_| client.write_all(&megabyte));
        }
    });
    Ok(address)
}
