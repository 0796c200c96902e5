"""The system template, and each example drop-in."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import user_form
from harness import ALICE, BOB, ROOT, Checks, processes, seq
from sandbox import CONNECT, SECRET, Sandbox

checks = Checks()

UNIT = "tailcap-sandbox@alice"
DROP_INS = Path(f"/etc/systemd/system/{UNIT}.service.d")
EXAMPLES = Path("/usr/share/doc/tailcap/examples")
LIMITS = "[Service]\nMemoryMax=400M\nTasksMax=64\n"


def stop() -> None:
    ROOT.run("systemctl", "stop", f"{UNIT}.socket", f"{UNIT}.service").ok()


def start(drop_in: str = LIMITS, workspace: str = "/home/alice/workspace") -> Sandbox:
    DROP_INS.mkdir(exist_ok=True)
    (DROP_INS / "test.conf").write_text(drop_in)
    ROOT.bash(f"systemctl daemon-reload && systemctl start {UNIT}.socket {UNIT}.service").ok()
    return Sandbox("alice", workspace, "/run/tailcap/alice.sock", stop)


@contextmanager
def running(drop_in: str = "", workspace: str = "/home/alice/workspace") -> Iterator[Sandbox]:
    try:
        yield start(drop_in, workspace)
    finally:
        stop()


def example(name: str) -> str:
    """Does what the drop-in's opening comment says to do first, and gives its text."""
    text = (EXAMPLES / name).read_text()
    for line in text.splitlines():
        if line.startswith("#   "):
            ROOT.bash(line[1:].replace("USER", "alice")).ok()
    return text


@checks
def it_is_limited_and_listed_and_only_its_user_can_connect() -> None:
    with running() as box:
        limits = "cd /sys/fs/cgroup$(cut -d: -f3 /proc/self/cgroup); cat memory.max pids.max"
        box.c(limits).prints(f"{4 << 30}\n1024\n")
        ALICE.run("tailcap", "sandbox", "list").says("alice\tsystem\t")
        BOB.run("tailcap", "sandbox", "list").prints("No sandboxes are running.\n")
        BOB.run("tailcap", "--sandbox=alice", "-c", "true").fails("Permission denied", 125)


@checks
def it_hides_devices_and_processes_and_gives_way_to_a_user_sandbox_of_its_name() -> None:
    with running() as box:
        box.stops("ls /dev/kmsg", "No such file")
        box.stops("ls /proc/1/status", "No such file")
        with user_form.running(box.name, box.workspace):
            box.c("cat /proc/self/cgroup").says("/tailcap-sandbox-alice.service")
        box.c("cat /proc/self/cgroup").says(f"/{UNIT}.service")


@checks
def the_hint_for_stopping_it_works() -> None:
    with running() as box:
        box.tailcap("session", "start", "server", "--", "sleep", "7005").ok()
        refused = ALICE.run("tailcap", "sandbox", "stop", "alice")
        ROOT.bash(refused.errors.split("as root: ")[1]).ok()
        assert not processes("^sleep 7005")
        box.c("true").fails("no sandbox named `alice`", 125)


@checks
def a_killed_daemon_is_started_again_by_the_next_call() -> None:
    with running() as box:
        box.c("true").ok()
        ROOT.run("systemctl", "kill", "--signal=KILL", f"{UNIT}.service").ok()
        ROOT.bash(f"until systemctl -q is-failed {UNIT}.service; do sleep 0.2; done").ok()
        box.stops(f"cat {SECRET}", "No such file")


@checks
def a_workspace_that_is_a_link_is_refused() -> None:
    BOB.bash("ln -s /home/alice ~/workspace").ok()
    ROOT.run("systemctl", "start", "tailcap-sandbox@bob.service").fails("Assertion failed")
    BOB.run("tailcap", "--sandbox=bob", "-c", "echo ran").fails("tailcap: ", 125)
    ROOT.run("systemctl", "stop", "tailcap-sandbox@bob.socket").ok()


@checks
def the_network_drop_in_opens_the_network() -> None:
    ROOT.run("ip", "address", "replace", "192.0.2.1/32", "dev", "lo").ok()
    with running(example("network.conf")) as box:
        box.c(CONNECT).ok()
        # The guest's own second address, which the template's address filter would drop.
        box.c("timeout 60 bash -c 'exec 3<>/dev/tcp/192.0.2.1/1'").fails("Connection refused")
        box.stops(f"cat {SECRET}", "No such file")


@checks
def the_debuggers_drop_in_lets_gdb_run() -> None:
    debug = "gdb -nx -batch -ex run /usr/bin/true"
    with running() as box:
        box.c(debug).fails("ptrace: Operation not permitted")
    with running(example("debuggers.conf")) as box:
        box.c(debug).says("exited normally")


@checks
def the_workspace_drop_in_moves_the_workspace() -> None:
    with running(example("another-workspace.conf"), "/srv/tailcap/alice") as box:
        box.c("touch made").ok()
        box.stops("ls /home/alice/workspace", "No such file")


@checks
def the_dedicated_account_drop_in_protects_the_users_processes() -> None:
    pid = ALICE.bash("sleep 7006 & echo $!").ok().strip()
    ALICE.bash("git init -q -b main ~/workspace/shared").ok()
    with running(example("dedicated-account.conf")) as box:
        box.c("id -un; cd shared; echo made >made; git status -s").prints("tailcap-alice\n?? made\n")
        ALICE.bash("echo more >>shared/made", cwd=box.workspace).ok()
        box.stops(f"kill {pid}", "Operation not permitted")
        log = box.c("seq 5000").log()
        ALICE.run("cat", log).prints(seq(5000))
        box.c('wc -l <"$1"', log).prints("5000\n")
        BOB.run("cat", log).fails("Permission denied")
        BOB.run("tailcap", "--sandbox=alice", "-c", "true").fails("Permission denied", 125)
        box.tailcap("session", "start", "work").ok()
        ALICE.run("cat", box.tailcap("session", "exec", "work", "seq 5000").log()).says(seq(5000))
    shutil.rmtree(DROP_INS)
