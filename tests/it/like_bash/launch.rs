//! How a command is started: what other processes see of it, closed streams, and very long scripts.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;

use serde_json::{Value, json};

use crate::mcp_client::Client;
use crate::support::{World, has};

/// A word that no other process has in its arguments.
fn unique_word(world: &World) -> String {
    let name = world.path("").file_name().unwrap().to_string_lossy().replace('.', "");
    format!("word{name}")
}

#[test]
fn pgrep_and_pkill_find_no_process_of_tailcaps() {
    if !has("pgrep") {
        return;
    }
    let world = World::with_session();
    let word = unique_word(&world);
    let (_daemon, socket) = world.daemon(&[]);
    for program in ["pgrep", "pkill"] {
        let script = format!("{program} -f {word}");
        world.c(&script).is(1, "");
        world.tailcap(&["run", "--", program, "-f", &word]).is(1, "");
        world.tailcap(&["--socket", &socket, "-c", &script]).is(1, "");
        world.exec(&script).is(1, "");
    }
    let spill = format!("--spill-dir={}", world.path(&word).display());
    std::fs::create_dir(world.path(&word)).unwrap();
    world.tailcap(&[&spill, "-c", "sleep 1000 &"]).says(0, "background");
    crate::support::wait_until("the drainer's title", || {
        world.c(&format!("pgrep -f {word}")).status == 1
    });
    assert_eq!(Client::start(&world, "any", &[]).bash("echo $(ps -o args= -p $PPID)"), "tailcap\n");
}

#[test]
fn a_closed_stream_is_closed_for_the_command() {
    let world = World::new();
    for (script, closing) in [
        ("echo a", ">&-"),
        ("true", ">&-"),
        ("echo a >f; echo b >&2; exit 4", ">&-"),
        ("/bin/echo a", ">&- 2>&-"),
        ("echo a; echo b >&2", "2>&-"),
        ("cat", "<&-"),
        ("echo a", "<&-"),
        ("read -r x", "<&- >&-"),
    ] {
        let bash = world.bash(&format!("bash -c '{script}' 2>&1 {closing}"));
        for call in ["tailcap", "tailcap --pipe", "tailcap run -- bash", "TAILCAP_OUTER=1 tailcap"]
        {
            assert_eq!(
                world.bash(&format!("{call} -c '{script}' 2>&1 {closing}")),
                bash,
                "{call} {script}"
            );
        }
    }
    world.bash("tailcap read f >&-").fails(2, "cannot write to standard output");
    assert!(world.bash("tailcap -c 'seq 100000 >&2' >&-").errors.contains("(2000 line limit)"));
}

#[test]
fn a_script_too_long_for_an_argument_runs_as_a_short_one_does() {
    let world = World::new();
    let (_daemon, socket) = world.daemon(&[]);
    let run = |mut request: Value| {
        request["protocol"] = 1.into();
        let mut stream = UnixStream::connect(&socket).unwrap();
        writeln!(stream, "{request}\n{}", json!({ "input": "typed\n", "input_end": true }))
            .unwrap();
        let lines = BufReader::new(&stream).lines();
        let mut messages = lines.map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
        let answer = messages
            .find(|message| message.get("reply").or(message.get("error")).is_some())
            .unwrap();
        assert!(answer["reply"].is_object(), "{answer}");
        (answer["reply"]["exit_code"].clone(), answer["reply"]["output"].clone())
    };
    let script = |width: usize| {
        let body = format!("{} é $x \\ '\n", "x".repeat(width)).repeat(2000);
        let rest = "echo $? $0 $# \"$1\" $LINENO; read -r line; echo $line; ls /dev/fd/ | cat; \
                    nosuch; exit 7";
        format!("cat >file <<'END'\n{body}END\n{rest}")
    };
    let requests = |script: String| {
        [
            json!({ "command": script }),
            json!({ "shell_args": ["-eo", "pipefail", "-c", script, "name", "one"] }),
        ]
    };
    for (short, long) in requests(script(1)).into_iter().zip(requests(script(100))) {
        let [short, long] = [short, long].map(|mut request| {
            (request["op"], request["stdin"]) = ("run".into(), true.into());
            request["cwd"] = json!(world.path("work"));
            run(request)
        });
        assert!(short.1.as_str().unwrap().contains("line 2003: nosuch"), "{short:?}");
        assert_eq!(long, short);
        assert_eq!(std::fs::metadata(world.path("work/file")).unwrap().len(), 2000 * 111);
    }
    let for_sh = format!(": {}\necho $0 $LINENO done; exit 5", "x".repeat(200_000));
    let (status, output) = run(json!({ "op": "run", "shell": "sh", "command": for_sh }));
    assert!(status == 5 && output.as_str().unwrap().starts_with("sh "), "{status} {output}");
}
