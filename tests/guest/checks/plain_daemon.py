"""The user's own daemon under tailcap.socket and tailcap.service."""

from harness import ALICE, BOB, Checks, Ran, processes, wait_until

checks = Checks()


def shown(name: str) -> str:
    words = ("systemctl", "--user", "show", "--value", "-p", name, "tailcap.service")
    return ALICE.run(*words).ok().strip()


def session(*words: str) -> Ran:
    return ALICE.run("tailcap", "session", *words)


@checks
def the_first_call_activates_the_service_which_reports_that_it_is_ready() -> None:
    assert shown("ActiveState") == "inactive"
    session("start", "first").ok()
    session("exec", "first", "cat /proc/self/cgroup").says("/tailcap.service")
    assert (shown("Type"), shown("ActiveState")) == ("notify", "active")
    session("exec", "first", "env | grep -c -e ^LISTEN_ -e ^NOTIFY_").fails("0\n")


@checks
def another_user_cannot_connect() -> None:
    route = ("--socket", f"{ALICE.runtime}/tailcap/daemon.sock")
    ALICE.run("tailcap", *route, "-c", "echo ran").prints("ran\n")
    BOB.run("tailcap", *route, "-c", "echo ran").fails("Permission denied", 125)


@checks
def a_killed_daemon_is_restarted_and_its_sessions_are_reported_gone() -> None:
    session("start", "lost", "--", "sleep", "7001").ok()
    first = shown("MainPID")
    ALICE.run("kill", "-KILL", first).ok()
    wait_until(
        "a restart",
        lambda: shown("NRestarts") == "1" and shown("ActiveState") == "active",
    )
    assert not processes("^sleep 7001")
    session("wait", "lost").fails("gone", 125)
    session("start", "afresh").ok()


@checks
def a_stop_is_clean_and_leaves_no_process() -> None:
    session("start", "last").ok()
    session("exec", "last", "setsid nohup sleep 7002 >/dev/null 2>&1 &").ok()
    wait_until("the sleeper", lambda: bool(processes("^sleep 7002")))
    ALICE.run("systemctl", "--user", "stop", "tailcap.service").ok()
    assert (shown("ActiveState"), shown("Result")) == ("inactive", "success")
    assert not processes("^sleep 7002") + processes("^tailcap --internal-helper keeper")
