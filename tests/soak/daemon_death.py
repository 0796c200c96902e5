"""The daemon killed, or told to stop, in the middle of a flood."""

import signal
import time

import processes
from commands import Command, numbered
from replies import Reply, check_limits, check_lossless, check_refusal
from rig import Rig
from routes import Route

# Beside the flood, a process that has left the group and the session.
FLOOD = Command("(setsid sleep 600 &); yes 'a line of the flood'")


def strike(rig: Rig, route: Route, blow: signal.Signals, delay: float) -> None:
    daemon = rig.start_daemon()
    rig.must(rig.session("start", "s"))
    client = rig.start(*route.arguments(rig, FLOOD, "--spill-max=64MB"))
    is_flooding = processes.eventually(lambda: any(file.stat().st_size for file in rig.spill.iterdir()))
    time.sleep(delay)
    rig.tally.check("the fault was injected", is_flooding and client.poll() is None)
    daemon.send_signal(blow)
    rig.tally.count(f"daemons sent {blow.name} during a {route.value} flood")
    result = rig.finish(client)
    if blow == signal.SIGKILL:
        check_refusal(rig.tally, result)
    else:
        check_limits(rig.tally, result, FLOOD.limits)
        says_so = any("daemon stopped" in note for note in Reply.parse(result.stdout).notes)
        holds = says_so and result.status > 128
        rig.tally.check("a command that the daemon ended says so", holds, result)
    rig.finish(daemon)
    rig.check_nothing_runs()
    for file in rig.spill.iterdir():
        file.unlink()


def check_recovery(rig: Rig) -> None:
    daemon, command = rig.start_daemon(), numbered("again", 3000)
    result = Route.SESSION.run(rig, command)
    check_refusal(rig.tally, result)
    holds = b"its sessions are gone" in result.stderr
    rig.tally.check("the next daemon tells of the lost session", holds, result)
    rig.must(rig.session("start", "s"))
    check_lossless(rig.tally, Route.SESSION.run(rig, command), command)
    rig.stop_daemon(daemon)


def run(rig: Rig) -> None:
    chance = rig.random("delays")
    for _ in range(rig.size(full=5, quick=1)):
        for route in (Route.SESSION, Route.WORKER):
            for blow in (signal.SIGTERM, signal.SIGKILL):
                strike(rig, route, blow, chance.uniform(0, 0.3))
            check_recovery(rig)
