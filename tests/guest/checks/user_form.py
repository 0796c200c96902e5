"""`tailcap sandbox start`, `list` and `stop`."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness import ALICE, BOB, ROOT, Checks, Ran, User, processes, wait_until
from sandbox import CONNECT, SECRET, Sandbox

checks = Checks()

PROJECT = "/home/alice/project"


def sandbox(*words: str) -> Ran:
    return ALICE.run("tailcap", "sandbox", *words)


def start(name: str, workspace: str, *options: str) -> Sandbox:
    ALICE.run("mkdir", "-p", workspace).ok()
    started = sandbox("start", name, "--workspace", workspace, *options)
    started.says(f"Started the sandbox `{name}`")
    assert not started.errors, started
    socket = f"{ALICE.runtime}/tailcap/sandboxes/{name}.sock"
    return Sandbox(name, workspace, socket, lambda: sandbox("stop", name))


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
    assert not list(Path(ALICE.runtime, "tailcap/sandboxes").glob(f"{name}.*"))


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
def a_protection_that_the_manager_drops_is_found_and_the_start_refused() -> None:
    drop_in = "~/.config/systemd/user/tailcap-sandbox-weak.service.d"
    faults = {
        "PrivateNetwork=no\nMemoryMax=infinity\nTasksMax=infinity\nProtectSystem=no\n"
        "BindReadOnlyPaths=/home/alice\nProtectControlGroups=no\nPrivateTmp=no": [
            "the network is not private",
            "memory is not limited to 4GB",
            "tasks are not limited to 1024",
            "- / is not read-only",
            "/sys/fs/cgroup is not read-only",
            "/home/alice is not hidden",
            "/tmp is not hidden",
        ],
        "PrivateUsers=no": ["was not started"],
    }
    for settings, breaches in faults.items():
        write = (
            f'mkdir -p {PROJECT} {drop_in}; echo "$1" >{drop_in}/weak.conf; systemctl --user daemon-reload'
        )
        ALICE.bash(write, f"[Service]\n{settings}").ok()
        refused = sandbox("start", "weak", "--workspace", PROJECT)
        for breach in breaches:
            refused.fails(breach, 125)
        assert_nothing_is_left_of("weak")


@checks
def without_user_namespaces_it_says_so_and_starts_nothing() -> None:
    ROOT.run("sysctl", "kernel.unprivileged_userns_clone=0").ok()
    try:
        sandbox("start", "bare", "--workspace=/opt/alices").fails("user namespaces", 125)
        assert_nothing_is_left_of("bare")
    finally:
        ROOT.run("sysctl", "kernel.unprivileged_userns_clone=1").ok()


@checks
def without_a_user_manager_it_says_so() -> None:
    refused = BOB.run("tailcap", "sandbox", "start", "none", "--workspace=/opt/alices")
    refused.fails("needs a systemd user manager", 125)


@checks
def one_whose_daemon_died_is_gone_until_it_is_started_again() -> None:
    with running("mortal", PROJECT) as box:
        box.tailcap("session", "start", "server", "--", "sleep", "7007").ok()
        kill = ("systemctl", "--user", "kill", "--kill-whom=main", "--signal=KILL")
        ALICE.run(*kill, "tailcap-sandbox-mortal.service").ok()
        wait_until("its socket to go", lambda: not Path(box.socket).exists())
        assert not processes("^sleep 7007")
        box.c("true").fails("no sandbox named `mortal`", 125)
        start("mortal", PROJECT).c("echo ran").prints("ran\n")
