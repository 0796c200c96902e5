"""One agent on one route, in one scenario.

prove.py starts this inside new namespaces, with an empty environment. It prints a line for each check.
"""

import fcntl
import os
import shlex
import socket
import struct
import subprocess
import sys
import threading
from pathlib import Path

import preset_checks
from agents import AGENTS, write
from checks import BASHRC, BULKY_ENVIRONMENT, Conversation
from model import AgentGone, Model
from replies import Mismatch
from scenarios import SCENARIOS, World

SIOCSIFFLAGS = 0x8914
IFF_UP = 1


def bring_up_loopback() -> None:
    if os.getpid() != 1:
        sys.exit("an agent runs only in the namespaces that prove.py makes")
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))


def converse(talk: Conversation, name: str, scenario: str) -> None:
    gone = None
    for title, check in SCENARIOS[scenario].checks_for(name, talk.route).items():
        try:
            if gone:
                raise gone
            check(talk)
            print(f"ok   {name} {talk.route} {scenario}: {title}", flush=True)
        except (Mismatch, AgentGone, subprocess.CalledProcessError) as problem:
            gone = problem if isinstance(problem, AgentGone) else None
            print(f"FAIL {name} {talk.route} {scenario}: {title}: {problem}", flush=True)


def main(name: str, route: str, scenario: str, cache: Path, directory: Path) -> None:
    bring_up_loopback()
    agent, home = AGENTS[name], Path.home()
    model = Model(directory / "results")
    launch = agent.prepare(home, model.url)
    (home / ".bashrc").write_text(BASHRC)
    if name == "codex":
        # Its login shell sets PATH anew.
        write(home / ".profile", f"PATH={shlex.quote(os.environ['PATH'])}\n")
    write(agent.instruction_file(), preset_checks.USERS_INSTRUCTIONS)
    world = World(name, home, cache)
    os.environ.update(SCENARIOS[scenario].prepare(world))
    rules = SCENARIOS[scenario].rules
    flags = rules(world) if rules else [*launch.approvals, *(agent.mcp_approvals if route == "mcp" else [])]
    with (directory / "agent.log").open("w") as log:
        setup = ["tailcap", "setup", name, "--via", route, *SCENARIOS[scenario].setup_flags, "--write"]
        subprocess.run(setup, stdout=log, check=True)
        environment = os.environ | launch.environment | (BULKY_ENVIRONMENT if route == "shell" else {})
        process = subprocess.Popen(
            [agent.package.executable(cache), *launch.arguments, *flags],
            env=environment,
            stdout=log,
            stderr=log,
        )

    def report_end() -> None:
        process.wait()
        model.agent_ended()

    watcher = threading.Thread(target=report_end, daemon=True)
    watcher.start()
    converse(Conversation(model, agent, route, SCENARIOS[scenario].uses_scripts), name, scenario)
    model.finish()
    # Whatever is left then ends with the namespace.
    watcher.join(timeout=5)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], sys.argv[3], Path(sys.argv[4]), Path(sys.argv[5]))
