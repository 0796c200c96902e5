//! Everyday commands under `bash -c`, under `classic` and under `agent`: status, text and files
//! left behind.

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

use crate::support::{Run, World, has};

const COMMANDS: &str = include_str!("commands.txt");
const THREADS: usize = 4;

struct Case {
    kind: &'static str,
    needs: Vec<&'static str>,
    script: &'static str,
}

fn cases() -> Vec<Case> {
    let lines = COMMANDS.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    let case = |line: &'static str| {
        let (head, script) = line.split_once(": ").unwrap();
        let mut words = head.split(' ');
        Case { kind: words.next().unwrap(), needs: words.collect(), script }
    };
    lines.map(case).collect()
}

/// Serves a text, a body with a NUL, and 404 for the rest. Returns its URL.
fn start_server() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let request: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let (status, body) = match request.first().and_then(|line| line.split(' ').nth(1)) {
                Some("/text") => ("200 OK", "hello\n"),
                Some("/binary") => ("200 OK", "a\0b\n"),
                _ => ("404 Not Found", ""),
            };
            let _ =
                write!(stream, "HTTP/1.0 {status}\r\nContent-Length: {}\r\n\r\n{body}", body.len());
        }
    });
    url
}

/// Each file's mode and content.
type Files = BTreeMap<PathBuf, (u32, Vec<u8>)>;

fn add_files(directory: &Path, files: &mut Files) {
    for entry in fs::read_dir(directory).unwrap().flatten() {
        let (path, about) = (entry.path(), entry.metadata().unwrap());
        // git's index holds inode numbers, and its objects are named by its refs.
        if path.ends_with(".git/index") || path.ends_with(".git/objects") {
            continue;
        } else if about.is_dir() {
            add_files(&path, files);
        }
        let content = fs::read(&path).unwrap_or_default();
        files.insert(path, (about.permissions().mode(), content));
    }
}

struct Outcome {
    status: i32,
    /// All the output. For a reply that leaves some out, it is the file that the reply names.
    text: Vec<u8>,
    notes: Vec<String>,
    has_file: bool,
    files: Files,
}

/// Runs commands one after another, each in a fresh copy of the fixture at the same path.
struct Bench<'a> {
    world: World,
    server: &'a str,
}

impl<'a> Bench<'a> {
    fn new(server: &'a str) -> Self {
        let bench = Self { world: World::new(), server };
        bench.program("bash").args(["-c", include_str!("fixture.sh")]).ran().is(0, "");
        fs::rename(bench.world.path("work"), bench.world.path("fixture")).unwrap();
        bench
    }

    /// With no controlling terminal, as under an agent.
    fn program(&self, program: &str) -> Command {
        let mut command = self.world.program("setsid");
        command.args(["-w", program]).env("SERVER", self.server).env("TERM", "xterm-256color");
        command.envs(
            ["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"].map(|name| (name, "@1700000000 +0000")),
        );
        command.env("PYTHONDONTWRITEBYTECODE", "1");
        command
    }

    fn run(&self, command: &mut Command) -> Outcome {
        let work = self.world.path("work");
        let _ = fs::remove_dir_all(&work);
        assert!(
            Command::new("cp")
                .arg("-a")
                .arg(self.world.path("fixture"))
                .arg(&work)
                .status()
                .unwrap()
                .success()
        );
        let output = command.output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stderr), "", "{command:?}");
        let mut files = Files::new();
        add_files(&work, &mut files);
        let status = output.status.code().unwrap();
        Outcome { status, text: output.stdout, notes: Vec::new(), has_file: false, files }
    }

    fn bash(&self, script: &str) -> Outcome {
        self.run(self.program("sh").args(["-c", r#"exec bash -c "$0" 2>&1"#, script]))
    }

    fn tailcap(&self, flags: &[&str], script: &str) -> Outcome {
        let ran = self.run(self.program("tailcap").args(flags).args(["--json", "-c", script]));
        let reply: serde_json::Value = serde_json::from_slice(&ran.text).unwrap();
        let file = reply["spill_path"].as_str().map(|path| fs::read(path).unwrap());
        let notes = serde_json::from_value(reply["notes"].clone()).unwrap();
        let has_file = file.is_some();
        let text = file.unwrap_or_else(|| reply["output"].as_str().unwrap().into());
        Outcome { text, notes, has_file, ..ran }
    }

    /// What is wrong with one case, under each preset.
    fn faults(&self, Case { kind, script, .. }: &Case) -> Vec<String> {
        let bash = self.bash(script);
        let on_pipe = if matches!(*kind, "cleaned" | "set") { kind } else { "same" };
        let presets = [("classic", *kind), ("agent", on_pipe)];
        let fault_under = |(preset, kind)| {
            let ours = self.tailcap(&["--preset", preset, "--keep=tail"], script);
            let fault = fault(kind, &bash, &ours)?;
            let shown = |outcome: &Outcome| {
                let text: String =
                    String::from_utf8_lossy(&outcome.text).chars().take(600).collect();
                format!("{} {text:?} {:?}", outcome.status, outcome.notes)
            };
            Some(format!(
                "{script}\n  {preset}: {fault}\n  bash: {}\n  ours: {}",
                shown(&bash),
                shown(&ours)
            ))
        };
        presets.into_iter().filter_map(fault_under).collect()
    }
}

fn fault(kind: &str, bash: &Outcome, ours: &Outcome) -> Option<&'static str> {
    let names_pipe = ours.notes.iter().any(|note| note.contains("--pipe"));
    let has_same_effect = ours.status == bash.status && ours.files == bash.files;
    let is_same = has_same_effect && ours.text == bash.text;
    let checks = match kind {
        "same" => {
            // A build behind a filter gets a note by design.
            let is_quiet =
                ours.notes.first().is_none_or(|it| it.starts_with("[Before the filter: "));
            vec![(is_same, "it differs"), (is_quiet || ours.has_file, "it has a note")]
        }
        "layout" => {
            let text = String::from_utf8_lossy(&ours.text);
            let theirs = String::from_utf8_lossy(&bash.text);
            let has_every_word =
                theirs.split(|c: char| !c.is_alphanumeric()).all(|word| text.contains(word));
            vec![
                (has_same_effect, "its status or files differ"),
                (has_every_word, "a word is missing"),
            ]
        }
        "cleaned" => {
            vec![
                (has_same_effect, "its status or files differ"),
                (!ours.text.is_empty(), "it is empty"),
            ]
        }
        "asks" | "set" | "note" => vec![(!is_same, "it no longer differs")],
        _ => panic!("unknown kind {kind}"),
    };
    let of_note = (names_pipe == (kind == "note"), "a note on --pipe is missing or needless");
    checks.into_iter().chain([of_note]).find(|(holds, _)| !holds).map(|(_, fault)| fault)
}

#[test]
fn everyday_commands_differ_from_bash_only_as_listed() {
    let server = start_server();
    let mut cases = cases();
    cases.retain(|case| case.needs.iter().all(|program| has(program)));
    let (queue, faults) = (Mutex::new(cases), Mutex::new(Vec::new()));
    let next = || queue.lock().unwrap().pop();
    std::thread::scope(|scope| {
        for _ in 0..THREADS {
            scope.spawn(|| {
                let bench = Bench::new(&server);
                while let Some(case) = next() {
                    let found = bench.faults(&case);
                    faults.lock().unwrap().extend(found);
                }
            });
        }
    });
    let faults = faults.into_inner().unwrap();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn the_manual_has_the_counts() {
    let manual = include_str!("../../../docs/bash.md");
    let cases = cases();
    let count = |kinds: &[&str]| cases.iter().filter(|case| kinds.contains(&case.kind)).count();
    let rows = [
        (count(&["same"]), count(&["same", "layout", "asks", "note"])),
        (count(&["cleaned"]), count(&["cleaned"])),
        (count(&["set"]), count(&["set"])),
        (count(&["layout"]), 0),
        (count(&["asks"]), 0),
        (count(&["note"]), 0),
    ];
    let rows = rows.map(|(classic, agent)| format!(" | {classic} | {agent} |\n"));
    for part in rows.into_iter().chain([format!("{} everyday commands", cases.len())]) {
        assert!(manual.contains(&part), "docs/bash.md lacks `{part}`");
    }
    assert!(cases.len() >= 150);
}
