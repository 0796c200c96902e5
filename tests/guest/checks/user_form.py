"""`tailcap sandbox start`, `list` and `stop`."""

import json
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness import ALICE, BOB, ROOT, Checks, Ran, User, processes, wait_until
from sandbox import CONNECT, SECRET, SERVER_PORT, Sandbox

checks = Checks()

PROJECT = "/home/alice/project"


def sandbox(*words: str) -> Ran:
    return ALICE.run("tailcap", "sandbox", *words)


def start(name: str, workspace: str, *options: str) -> Sandbox:
    ALICE.run("mkdir", "-p", workspace).ok()
    started = sandbox("start", name, "--workspace", workspace, *options)
    started.says(f"Started the sandbox `{name}`")
    # The guest's kernel has only this gap.
    assert all("Unix socket" in line for line in started.errors.splitlines()), started
    path = f"{ALICE.runtime}/tailcap/sandboxes/{name}.sock"
    return Sandbox(name, workspace, path, lambda: sandbox("stop", name))


def start_limited() -> Sandbox:
    return start("limited", PROJECT, "--memory=400MB", "--tasks=64")


@contextmanager
def running(name: str, workspace: str, *options: str) -> Iterator[Sandbox]:
    box = start(name, workspace, *options)
    try:
        yield box
    finally:
        box.stop()


def assert_nothing_is_left_of(name: str) -> None:
    units = (
        "systemctl",
        "--user",
        "list-units",
        "--all",
        "--no-legend",
        f"tailcap-sandbox-{name}.*",
    )
    ALICE.run(*units).prints("")
    assert not any(path.is_socket() for path in Path(ALICE.runtime, "tailcap/sandboxes").glob(f"{name}.*"))


@checks
def start_list_and_stop_agree_and_their_hints_work() -> None:
    ALICE.bash(f"mkdir -p {PROJECT}; touch {PROJECT}/listed").ok()
    started = sandbox("start", "one", "--workspace", PROJECT, "--memory=1.5G")
    ALICE.bash(started.ok().split("Try: ")[1]).says("listed")
    sandbox("list").says(f"one\tuser\tworkspace {PROJECT}, no network, 1536MB of memory, 1024 tasks\n")
    listed = json.loads(sandbox("list", "--json").ok())["sandboxes"]
    assert [entry["name"] for entry in listed] == ["neighbour", "one"], listed
    ALICE.run("env", "-i", "tailcap", "--sandbox=one", "-c", "echo ran").prints("ran\n")
    again = sandbox("start", "one", "--workspace", PROJECT)
    again.fails("running already", 125)
    ALICE.bash(again.errors.split("To stop it: ")[1]).prints("Stopped the sandbox `one`.\n")
    assert_nothing_is_left_of("one")
    sandbox("stop", "one").fails("no sandbox named `one`", 125)


@checks
def paths_with_spaces_and_signs_stay_text() -> None:
    odd = "a b%h%%$HOME${HOME}$$:\"q'\\n;é"
    workspace, shared, state = (f"/home/alice/{part} {odd}" for part in ("work", "read", "state"))
    ALICE.bash('mkdir "$1" "$2"; echo shown >"$2/file"', workspace, shared).ok()
    words = (
        "tailcap",
        "sandbox",
        "start",
        "odd",
        "--workspace",
        workspace,
        "--read-only",
        shared,
    )
    started = ALICE.run(*words, env={"XDG_STATE_HOME": state})
    ALICE.bash(started.ok().split("Try: ")[1]).ok()
    # A reload reads the transient unit back from its file.
    ALICE.run("systemctl", "--user", "daemon-reload").ok()
    box = Sandbox("odd", workspace, "", lambda: None)
    box.c('touch made; pwd; cat "$1/file"', shared).prints(f"{workspace}\nshown\n")
    assert Path(workspace, "made").exists()
    log = box.c("seq 5000").log()
    assert log.startswith(state) and Path(log).exists(), log
    sandbox("stop", "odd").ok()
    assert_nothing_is_left_of("odd")


@checks
def read_only_paths_can_be_read_and_not_changed() -> None:
    ALICE.bash(f"mkdir -p ~/tools {PROJECT}/.git; echo shown | tee ~/tools/file ~/.toolrc").ok()
    paths = ("/home/alice/tools", "/home/alice/.toolrc", f"{PROJECT}/.git")
    with running("reader", PROJECT, *(f"--read-only={path}" for path in paths)) as box:
        box.c("cat /home/alice/tools/file ~/.toolrc").prints("shown\nshown\n")
        box.stops("touch /home/alice/tools/new", "Read-only file system")
        box.stops("touch .git/new", "Read-only file system")
        box.c("mv .git .old").fails("Device or resource busy")
        box.stops(f"cat {SECRET}", "No such file")


@checks
def the_network_can_be_asked_for_and_a_workspace_can_be_under_tmp() -> None:
    with running("online", "/tmp/alices-work", "--network") as box:
        box.c(f"{CONNECT} && touch made").ok()
        assert Path(box.workspace, "made").exists()
        box.stops(f"cat {SECRET}", "No such file")


@checks
def a_home_in_an_unusual_place_is_hidden_too() -> None:
    carol = User("carol")
    carol.bash("mkdir ~/work; touch ~/secret; tailcap sandbox start c --workspace ~/work").ok()
    carol.run("tailcap", "--sandbox=c", "-c", "ls /var/carol").prints("work\n")
    carol.run("tailcap", "sandbox", "stop", "c").ok()


@checks
def a_binary_in_the_hidden_home_can_start_one() -> None:
    ALICE.bash("mkdir ~/bin; cp /usr/bin/tailcap ~/bin").ok()
    ALICE.bash(f"mkdir -p {PROJECT}; ~/bin/tailcap sandbox start own --workspace {PROJECT}").ok()
    ALICE.run("tailcap", "--sandbox=own", "-c", "type -p tailcap").prints("/run/tailcap/bin/tailcap\n")
    sandbox("stop", "own").ok()


@checks
def a_limit_that_the_manager_drops_is_named_and_is_an_error_if_it_was_asked_for() -> None:
    drop_in = "~/.config/systemd/user/tailcap-sandbox-loose.service.d"
    write = f'mkdir -p {drop_in}; echo "$1" >{drop_in}/loose.conf; systemctl --user daemon-reload'
    ALICE.bash(write, "[Service]\nMemoryMax=infinity").ok()
    refused = sandbox("start", "loose", "--workspace", PROJECT, "--memory=1GB")
    refused.fails("memory is not limited to 1GB", 125)
    assert_nothing_is_left_of("loose")
    sandbox("start", "loose", "--workspace", PROJECT).says("no limit on memory, 1024 tasks")
    sandbox("stop", "loose").ok()


@checks
def without_user_namespaces_it_says_so_and_a_weak_one_keeps_its_limits() -> None:
    ROOT.run("sysctl", "kernel.unprivileged_userns_clone=0").ok()
    try:
        words = ("start", "bare", "--workspace=/opt/alices")
        sandbox(*words).fails("kernel.unprivileged_userns_clone is 0. With --weak", 125)
        assert_nothing_is_left_of("bare")
        started = sandbox(*words, "--weak")
        started.says("4GB of memory, 1024 tasks, weak")
        for gap in ("can empty any of your files", "can signal", "cannot use Unix sockets"):
            assert gap in started.errors, started
        box = Sandbox("bare", "/opt/alices", "", lambda: None)
        box.stops(f"cat {SECRET}", "Permission denied")
        box.stops(CONNECT, "Operation not permitted")
        box.stops(f"XDG_RUNTIME_DIR={ALICE.runtime} systemctl --user show -p Version", "Failed to connect")
        sandbox("stop", "bare").ok()
    finally:
        ROOT.run("sysctl", "kernel.unprivileged_userns_clone=1").ok()


@checks
def without_a_user_manager_it_starts_with_no_limits() -> None:
    start = "mkdir -p ~/work; unset XDG_RUNTIME_DIR; tailcap sandbox start none --workspace ~/work"
    BOB.bash(f"{start} --tasks=64").fails("--tasks cannot be kept", 125)
    BOB.bash(f"{start} && tailcap sandbox stop none").says("no limit on memory, no limit on tasks")


@checks
def terminals_processes_and_sockets_are_out_of_reach() -> None:
    ALICE.run("tailcap", "session", "start", "outer").ok()
    terminal, shell = ALICE.run("tailcap", "session", "exec", "outer", "tty; echo $$").ok().split()
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind("/opt/alices/open.sock")
        listener.listen()
        Path("/opt/alices/open.sock").chmod(0o666)
        with running("apart", PROJECT) as box:
            box.tailcap("--pipe", "-c", f"echo >{terminal}").fails("Permission denied")
            box.stops(f"kill -0 {shell}", "No such process")
            connect = "import socket; socket.socket(socket.AF_UNIX).connect('/opt/alices/open.sock')"
            box.stops('python3 -c "$1"', "Error", connect)
    ALICE.run("tailcap", "session", "stop", "outer").ok()


@checks
def an_automatic_one_has_limits_and_its_proxy_resolves_a_name() -> None:
    ROOT.bash("echo 127.0.0.1 registry.test >>/etc/hosts").ok()
    box = Sandbox("auto", f"{PROJECT}/repo", "", lambda: None)
    tunnel = f"exec 3<>/dev/tcp/127.0.0.1/${{HTTP_PROXY##*:}}; printf 'CONNECT registry.test:{SERVER_PORT}"
    tunnel += " HTTP/1.1\\r\\n\\r\\n' >&3; head -n 1 <&3"
    for reason in ("not on its list", "leads to the local address"):
        refused = box.c(tunnel)
        refused.says(reason)
        ALICE.bash(refused.text.split("`")[1]).says("4GB of memory")
    box.c(tunnel).says("200 Connection established")
    ALICE.run("tailcap", "sandbox", "stop", "auto", cwd=box.workspace).ok()


@checks
def one_whose_warden_died_is_gone_until_it_is_started_again() -> None:
    with running("mortal", PROJECT) as box:
        box.tailcap("session", "start", "server", "--", "sleep", "7007").ok()
        kill = ("systemctl", "--user", "kill", "--kill-whom=main", "--signal=KILL")
        ALICE.run(*kill, "tailcap-sandbox-mortal.service").ok()
        wait_until("its processes to go", lambda: not processes("^sleep 7007"))
        box.c("true").fails("no sandbox named `mortal`", 125)
        start("mortal", PROJECT).c("echo ran").prints("ran\n")
