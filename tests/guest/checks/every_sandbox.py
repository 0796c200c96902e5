"""What a sandbox of either form stops. Each refusal is shown beside the same act succeeding outside."""

import json
from pathlib import Path

from harness import ALICE, BOB, Checks, processes, seq, wait_until
from sandbox import CONNECT, SECRET, Sandbox

checks = Checks()

ABSENT = "No such file or directory"
READ_ONLY = "Read-only file system"


@checks
def the_rest_of_the_home_is_hidden(box: Sandbox) -> None:
    box.stops(f"cat {SECRET}", ABSENT)
    box.stops("ls /home/bob", ABSENT)
    box.stops("touch /home/alice/planted", READ_ONLY)


@checks
def the_home_does_not_show_through_another_process(box: Sandbox) -> None:
    pid = ALICE.bash("sleep 7003 & echo $!").ok().strip()
    box.stops(f"cat /proc/{pid}/root{SECRET}", f"/proc/{pid}/root")
    box.stops(f"cat /proc/{pid}/environ", f"/proc/{pid}/environ")
    ALICE.run("kill", pid).ok()


@checks
def the_system_is_read_only(box: Sandbox) -> None:
    box.stops("touch /opt/alices/planted", READ_ONLY)


@checks
def temporary_files_are_private(box: Sandbox) -> None:
    for directory in ("/tmp", "/var/tmp", "/dev/shm"):
        ALICE.run("touch", f"{directory}/outer").ok()
        box.stops(f"touch {directory}/$1 && ls {directory}/outer", ABSENT, box.name)


@checks
def hooks_and_settings_are_protected_and_git_works(box: Sandbox) -> None:
    box.c("touch repo/.git/hooks/pre-commit").fails("/repo/.git/hooks: it is protected")
    box.c("echo >>.envrc").fails(READ_ONLY)
    for path in ("repo", "repo/.git", ".envrc"):
        box.c('mv "$1" moved', path).fails("Device or resource busy")
    ALICE.bash("cd repo; git config user.name a; git config user.email a@b", cwd=box.workspace).ok()
    box.c("echo >>repo/.git/config").fails(READ_ONLY)
    box.c("touch new; mv new repo; cd repo; git add new; git commit -qm new; git switch -qc b").prints("")
    box.c("touch repo/.mcp.json").says("[New or changed: repo/.mcp.json.")


@checks
def there_is_no_network_but_its_own_loopback(box: Sandbox) -> None:
    box.stops(CONNECT, "Connection refused")
    box.c("ip -brief link | cut -d' ' -f1").prints("lo\n")


@checks
def no_manager_or_bus_can_be_reached(box: Sandbox) -> None:
    box.stops("systemctl show -p Version", "Failed to connect")
    box.stops(
        f"XDG_RUNTIME_DIR={ALICE.runtime} systemctl --user show -p Version",
        "Failed to connect",
    )


@checks
def neither_the_plain_daemon_nor_another_sandbox_can_be_reached(box: Sandbox) -> None:
    for name in ("daemon.sock", "sandboxes/neighbour.sock"):
        socket = f"{ALICE.runtime}/tailcap/{name}"
        box.stops('cd /; tailcap --socket "$1" -c true || exit 1', ABSENT, socket)


@checks
def its_own_socket_cannot_be_replaced(box: Sandbox) -> None:
    box.stops('test -S "$1" || ls "$1"', ABSENT, box.socket)
    box.c('mkdir -p "${1%/*}" && touch "$1"', box.socket).fails(READ_ONLY)


@checks
def commands_cannot_gain_rights_or_lift_the_limits(box: Sandbox) -> None:
    box.stops("unshare --user true", "Operation not permitted")
    box.stops("grep 'NoNewPrivs:.0' /proc/self/status", "")
    box.c("echo max >/sys/fs/cgroup$(cut -d: -f3 /proc/self/cgroup)/pids.max").fails(READ_ONLY)


@checks
def the_footers_path_opens_outside_and_inside_and_for_no_other_user(
    box: Sandbox,
) -> None:
    log = box.c("seq 5000").log()
    ALICE.run("cat", log).prints(seq(5000))
    box.c('sed -n 17p "$1"', log).prints("17\n")
    box.tailcap("read", log, "--offset=5000").says("5000")
    BOB.run("cat", log).fails("Permission denied")


@checks
def the_log_directory_is_no_way_out(box: Sandbox) -> None:
    log = box.c("seq 5000").log()
    box.c('mv "${1%/*}" "${1%/*}.old"', log).fails(READ_ONLY)
    box.c(f'ln -s {SECRET} link && rm "$1" && mv link "$1"', log).fails("Permission denied")
    box.stops(f'ln -sf {SECRET} "$1"', "Permission denied", log)
    Path(log).unlink()


@checks
def standard_input_is_no_way_out(box: Sandbox) -> None:
    script = "echo old >~/input; \"$@\" -c 'echo new >/proc/self/fd/0; echo ran' <~/input; cat ~/input"
    ALICE.bash(script, "tailcap", "--sandbox", box.name, cwd=box.workspace).says("ran\nold\n")
    ALICE.bash(script, "bash").prints("ran\nnew\n")


@checks
def read_grep_and_find_see_only_what_it_sees(box: Sandbox) -> None:
    ALICE.bash("echo hunter1 >seen.txt", cwd=box.workspace).ok()
    box.tailcap("read", "seen.txt").says("hunter1")
    box.tailcap("read", SECRET).fails(SECRET, 2)
    for words in (
        ("grep", "^hunter[12]$", "/home/alice"),
        ("find", "se*.txt", "/home/alice"),
    ):
        inside = box.tailcap(*words).ok()
        assert "seen.txt" in inside and "secret.txt" not in inside, inside
        ALICE.run("tailcap", *words).says("secret.txt")


@checks
def a_variable_goes_in_only_when_asked_for_by_name(box: Sandbox) -> None:
    keys = {"API_KEY": "hunter2", "WANTED": "yes"}
    everything = "env; cat /proc/[0-9]*/environ 2>/dev/null | tr '\\0' '\\n'"
    inside = box.tailcap("--env=WANTED", "-c", everything, env=keys).ok()
    assert "WANTED=yes" in inside and "hunter2" not in inside, inside
    box.tailcap("session", "start", "keys", env=keys).ok()
    box.tailcap("session", "exec", "keys", "env | grep -c hunter2", env=keys).fails("0\n")
    box.tailcap("session", "stop", "keys").ok()


@checks
def a_working_directory_that_it_cannot_see_is_a_clear_error(box: Sandbox) -> None:
    ALICE.run("mkdir", "-p", "/home/alice/elsewhere").ok()
    for words in (("-c", "echo ran"), ("session", "start", "nowhere")):
        ran = box.tailcap(*words, cwd="/home/alice/elsewhere")
        ran.fails("/home/alice/elsewhere", 125)
        assert not ran.text, ran


def beside_a_session(box: Sandbox, script: str, note: str) -> None:
    box.tailcap("session", "start", "bystander").ok()
    try:
        box.tailcap("session", "exec", "bystander", "kept=yes").ok()
        ran = box.tailcap("--json", "-c", script)
        assert note in " ".join(json.loads(ran.text)["notes"]), ran
        box.tailcap("session", "exec", "bystander", "echo $kept").prints("yes\n")
        box.c("echo next").prints("next\n")
    finally:
        box.tailcap("session", "stop", "bystander")


@checks
def running_out_of_memory_is_reported_and_other_sessions_go_on(box: Sandbox) -> None:
    note = "Out of memory: a process was killed at the memory limit of 400MB"
    beside_a_session(box, "dd if=/dev/zero of=/dev/null bs=600M count=1", note)


@checks
def running_out_of_tasks_is_reported_and_other_sessions_go_on(box: Sandbox) -> None:
    hoard = "for (1..100) { $pid = fork // last; $pid or sleep 170, exit; push @all, $pid }"
    script = f"perl -e '{hoard} kill KILL, @all; 1 until wait < 0'"
    beside_a_session(box, script, "refused at the task limit of 64")


@checks
def stopping_it_leaves_no_process(box: Sandbox) -> None:
    log = box.c("seq 5000").log()
    box.tailcap("session", "start", "server", "--", "sleep", "7004").ok()
    box.c("(trap '' TERM HUP; exec setsid sleep 7004) >/dev/null 2>&1 &").ok()
    wait_until("both sleepers", lambda: len(processes("^sleep 7004")) == 2)
    group = Path("/sys/fs/cgroup" + box.c("cut -d: -f3 /proc/self/cgroup").ok().strip())
    assert group.exists()
    box.stop()
    assert not processes("^sleep 7004") and not group.exists()
    box.c("touch ran-outside").fails(f"no sandbox named `{box.name}`", 125)
    assert not Path(box.workspace, "ran-outside").exists()
    ALICE.run("cat", log).prints(seq(5000))
