//! `session attach`, from a real terminal.

use std::io::{Read, Write};
use std::sync::{Arc, Mutex};

use nix::sys::signal::{Signal, kill};
use nix::sys::termios::LocalFlags;
use nix::unistd::Pid;
use portable_pty::{Child, CommandBuilder, MasterPty, PtySize};

use crate::support::{BINARY, World, wait_until};

struct Person {
    terminal: Box<dyn MasterPty + Send>,
    keyboard: Box<dyn Write + Send>,
    child: Box<dyn Child + Send + Sync>,
    /// While this is locked, nothing is read from the terminal.
    seen: Arc<Mutex<String>>,
}

fn size(cols: u16, rows: u16) -> PtySize {
    PtySize { cols, rows, ..PtySize::default() }
}

impl Person {
    fn attach(world: &World, flags: &[&str]) -> Self {
        let pair = portable_pty::native_pty_system().openpty(size(80, 24)).unwrap();
        let mut command = CommandBuilder::new(BINARY);
        command.args(["session", "attach", "s"].iter().chain(flags));
        command.env_clear();
        world.program("").get_envs().for_each(|(name, value)| command.env(name, value.unwrap()));
        let child = pair.slave.spawn_command(command).unwrap();
        let (mut reader, seen) = (pair.master.try_clone_reader().unwrap(), Arc::<Mutex<String>>::default());
        let shared = Arc::clone(&seen);
        std::thread::spawn(move || {
            let mut bytes = [0; 4096];
            while let Ok(read @ 1..) = reader.read(&mut bytes) {
                shared.lock().unwrap().push_str(&String::from_utf8_lossy(&bytes[..read]));
            }
        });
        let person =
            Self { keyboard: pair.master.take_writer().unwrap(), terminal: pair.master, child, seen };
        person.sees("s$");
        person
    }

    fn sees(&self, text: &str) {
        wait_until(text, || self.seen.lock().unwrap().contains(text));
    }

    fn types(&mut self, keys: &str) {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
    }

    fn is_raw(&self) -> bool {
        self.terminal.get_termios().unwrap().local_flags.bits() & LocalFlags::ICANON.bits() == 0
    }

    fn leaves_with(&mut self, status: u32, words: &str) {
        assert_eq!(self.child.wait().unwrap().exit_code(), status);
        self.sees(words);
        self.sees("\x1b[?25h");
        assert!(!self.is_raw());
    }
}

#[test]
fn a_person_types_the_password_and_the_agent_gets_the_rest() {
    let world = World::with_session();
    world.exec("read -rsp 'Pass''word: ' p; echo got ${#p}").says(75, "password");
    let mut person = Person::attach(&world, &[]);
    person.sees("Password:");
    assert!(person.is_raw());
    person.types("hunter2\r");
    person.sees("got 7");
    world.session(&["wait", "s"]).is(0, "got 7\n");

    person.terminal.resize(size(100, 30)).unwrap();
    wait_until("the viewer's size", || world.exec("stty size").text == "30 100\n");
    person.types("\x1d");
    person.leaves_with(0, "Detached");
    wait_until("the session's own size", || world.exec("stty size").text == "40 120\n");
}

#[test]
fn a_read_only_viewer_changes_nothing() {
    let world = World::with_session();
    let mut person = Person::attach(&world, &["--read-only", "--detach-key", "C-q"]);
    person.types("touch x\r");
    world.exec("stty size").is(0, "40 120\n");
    person.sees("40 120");
    person.types("\x11");
    person.leaves_with(0, "Detached");
    world.exec("ls").is(0, "");
}

#[test]
fn the_terminal_is_put_right_on_a_signal_and_when_the_session_ends() {
    let world = World::with_session();
    let (mut first, mut second) = (Person::attach(&world, &[]), Person::attach(&world, &[]));
    kill(Pid::from_raw(first.child.process_id().unwrap().cast_signed()), Signal::SIGTERM).unwrap();
    first.leaves_with(143, "Detached by SIGTERM");
    world.session(&["stop", "s"]);
    second.leaves_with(0, "has ended");
    world.session(&["attach", "s"]).fails(125, "tailcap session screen s");
}

#[test]
fn a_stalled_viewer_stalls_nobody_and_catches_up() {
    let world = World::with_session();
    let person = Person::attach(&world, &[]);
    let stalled = person.seen.lock().unwrap();
    world.exec("seq 1000000; echo the $((6*7))nd").says(0, "of 1000001");
    drop(stalled);
    person.sees("the 42nd");
}
