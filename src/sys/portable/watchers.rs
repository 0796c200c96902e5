//! Finding who waits for a terminal, where the kernel does not say what a process waits for.
//!
//! A change to a terminal's read timer wakes every thread that waits for its input. The thread
//! finds none and sleeps again without leaving the kernel, so its program notices nothing, but the
//! kernel counts the switch.

use std::os::fd::AsFd;
use std::time::{Duration, Instant};

use nix::sys::termios::{self, SpecialCharacterIndices};
use nix::unistd::Pid;

use super::processes::switches_if_asleep;
use crate::sys::process_info::{Process, ProcessState};
use crate::sys::terminal::set_modes;

/// A timer may wake a process at the same moment once, but hardly this many times in a row.
const ROUNDS: usize = 3;

/// How long a woken process gets to fall asleep again on a busy machine.
const SETTLE_LIMIT: Duration = Duration::from_millis(50);

/// Those of `processes` that wait for input from the slave `terminal`, perhaps among other things.
/// None is found while one of them runs, because it might set the terminal's modes just as we do.
pub fn watchers(terminal: impl AsFd, processes: &[Process]) -> Vec<Pid> {
    if processes.iter().any(|process| process.state == ProcessState::Running) {
        return Vec::new();
    }
    let mut suspects: Vec<_> = processes.iter().map(|process| process.pid).collect();
    for round in 0..ROUNDS {
        let asleep = once_asleep(&suspects, if round == 0 { Duration::ZERO } else { SETTLE_LIMIT });
        let has_stirred =
            |(pid, switches): &(Pid, u64)| switches_if_asleep(*pid) != Some(*switches);
        // One that stirs without our doing proves nothing by stirring again.
        let still: Vec<_> = asleep.into_iter().filter(|process| !has_stirred(process)).collect();
        if still.is_empty() || wake_readers(&terminal).is_err() {
            return Vec::new();
        }
        suspects = still.into_iter().filter(has_stirred).map(|(pid, _)| pid).collect();
    }
    suspects
}

/// Each process that is asleep within `limit`, with its count of switches.
fn once_asleep(pids: &[Pid], limit: Duration) -> Vec<(Pid, u64)> {
    let started = Instant::now();
    loop {
        let asleep: Vec<_> =
            pids.iter().filter_map(|pid| Some((*pid, switches_if_asleep(*pid)?))).collect();
        if asleep.len() == pids.len() || started.elapsed() >= limit {
            return asleep;
        }
        std::thread::sleep(Duration::from_micros(500));
    }
}

fn wake_readers(terminal: impl AsFd) -> std::io::Result<()> {
    let modes = termios::tcgetattr(&terminal)?;
    let mut changed = modes.clone();
    // The longest timer, so that a read cannot end early while it is set.
    let timer = &mut changed.control_chars[SpecialCharacterIndices::VTIME as usize];
    *timer = if *timer == u8::MAX { u8::MAX - 1 } else { u8::MAX };
    set_modes(&terminal, &changed)?;
    set_modes(&terminal, &modes)
}

#[cfg(test)]
mod tests {
    use std::io::Write;
    use std::process::{Command, Stdio};

    use super::super::processes::read_if_alive;
    use super::*;
    use crate::sys::pty::Pty;
    use crate::sys::spawn::pid_of;
    use crate::term::Size;

    #[test]
    fn a_reader_is_told_from_a_sleeper_and_loses_nothing() {
        let Pty { mut master, slave, .. } = Pty::open(Size::default()).unwrap();
        let modes = termios::tcgetattr(&slave).unwrap();
        let start = |program: &str, argument: &str| {
            let input = slave.try_clone().unwrap();
            Command::new(program).arg(argument).stdin(input).stdout(Stdio::piped()).spawn().unwrap()
        };
        let reader = start("head", "-n1");
        let mut sleeper = start("sleep", "100");
        master.write_all(b"half ").unwrap();
        let pids = [pid_of(&reader), pid_of(&sleeper)];
        let started = Instant::now();
        while watchers(&slave, &pids.map(|pid| read_if_alive(pid).unwrap())) != pids[..1] {
            assert!(started.elapsed() < Duration::from_secs(60));
            std::thread::sleep(Duration::from_millis(10));
        }
        assert_eq!(termios::tcgetattr(&slave).unwrap().control_chars, modes.control_chars);
        master.write_all(b"and half\n").unwrap();
        assert_eq!(reader.wait_with_output().unwrap().stdout, b"half and half\n");
        sleeper.kill().and_then(|()| sleeper.wait()).unwrap();
    }
}
