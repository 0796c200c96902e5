"""Descriptors and PTYs running out, for a one-shot call and for the daemon."""

import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from commands import Command, exiting, numbered
from replies import check_lossless, check_refusal, check_reply
from rig import Result, Rig, after_mounting
from routes import Route

COMMAND = numbered("line", 3000).then(exiting(7))


def is_served(rig: Rig, result: Result) -> bool:
    """Either the reply is right, or tailcap says that it could not run the command."""
    if result.stdout:
        check_reply(rig.tally, result, COMMAND)
    else:
        check_refusal(rig.tally, result)
        rig.tally.count("calls refused")
    return bool(result.stdout)


def starve_one_shot(rig: Rig) -> None:
    # The command takes its own limit back, so that only tailcap goes short. With fewer
    # than four descriptors a dynamic loader fails.
    script = f"ulimit -Sn 256; {COMMAND.script}"
    for flags in ([], ["--pipe"]):
        served = [
            is_served(rig, rig.call(*flags, "-c", script, under=["prlimit", f"-n{limit}:"]))
            for limit in range(4, 25)
        ]
        rig.tally.check("the fault was injected", not served[0])
        rig.tally.check("service returns with the descriptors", served[-1])


def start_sessions_until_refused(rig: Rig, limit: int) -> list[str]:
    names: list[str] = []
    while (result := rig.session("start", f"s{len(names)}")).status == 0:
        names.append(f"s{len(names)}")
        if len(names) > limit:
            raise RuntimeError("there are more sessions than descriptors")
    check_refusal(rig.tally, result)
    rig.tally.count("sessions refused")
    return names


def starve_daemon(rig: Rig, limit: int) -> None:
    daemon = rig.start_daemon(under=["prlimit", f"-n{limit}:{limit}"])
    at_rest = rig.descriptors_at_rest(daemon)
    names = start_sessions_until_refused(rig, limit)
    with ThreadPoolExecutor(2 * len(names)) as pool:
        calls = [
            pool.submit(route.run, rig, COMMAND, session=name)
            for name in names
            for route in (Route.SESSION, Route.WORKER)
        ]
    for call in calls:
        is_served(rig, call.result())
    with ExitStack() as idlers:
        for _ in range(limit):
            idler = idlers.enter_context(socket.socket(socket.AF_UNIX))
            idler.connect(str(rig.socket))
        result = Route.WORKER.run(rig, COMMAND)
    holds = is_served(rig, result) or b"cannot take a connection" in result.stderr
    rig.tally.check("a client that cannot be served is told why", holds, result)
    rig.descriptors_at_rest(daemon)
    for name in names[1:]:
        rig.must(rig.session("stop", name))
    for route in (Route.SESSION, Route.WORKER):
        check_lossless(rig.tally, route.run(rig, COMMAND, session=names[0]), COMMAND)
    rig.must(rig.session("stop", names[0]))
    rig.check_at_rest(daemon, at_rest)
    rig.stop_daemon(daemon)


def deny_ptys(rig: Rig) -> None:
    without_ptys = after_mounting("--bind /dev/null /dev/ptmx")
    command = Command("[ -p /dev/stdout ] && echo pipe", b"pipe\n").then(COMMAND)
    check_lossless(rig.tally, rig.call("-c", command.script, under=without_ptys), command)
    daemon = rig.start_daemon(under=without_ptys)
    at_rest = rig.descriptors_at_rest(daemon)
    check_lossless(rig.tally, Route.WORKER.run(rig, command), command)
    check_refusal(rig.tally, rig.session("start", "s"))
    rig.tally.count("calls with no PTY to be had", 3)
    rig.check_at_rest(daemon, at_rest)
    rig.stop_daemon(daemon)


def run(rig: Rig) -> None:
    starve_one_shot(rig)
    # Neighbouring limits run out at different steps of starting a session.
    for limit in range(40, 40 + rig.size(full=8, quick=2)):
        starve_daemon(rig, limit)
    deny_ptys(rig)
