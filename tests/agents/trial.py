"""One agent on one route. prove.py starts this inside new namespaces, with an empty environment.

Prints a line for each check.
"""

import fcntl
import os
import socket
import struct
import subprocess
import sys
import threading
from pathlib import Path

from agents import AGENTS
from checks import BASHRC, BULKY_ENVIRONMENT, Conversation, checks_for
from model import AgentGone, Model
from replies import Mismatch

SIOCSIFFLAGS = 0x8914
IFF_UP = 1


def bring_up_loopback() -> None:
    if os.getpid() != 1:
        sys.exit("an agent runs only in the namespaces that prove.py makes")
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))


def converse(talk: Conversation, name: str) -> None:
    gone = None
    for title, check in checks_for(name, talk.route).items():
        try:
            if gone:
                raise gone
            check(talk)
            print(f"ok   {name} {talk.route}: {title}", flush=True)
        except (Mismatch, AgentGone, subprocess.CalledProcessError) as problem:
            gone = problem if isinstance(problem, AgentGone) else None
            print(f"FAIL {name} {talk.route}: {title}: {problem}", flush=True)


def main(name: str, route: str, program: str, directory: Path) -> None:
    bring_up_loopback()
    agent, home = AGENTS[name], Path.home()
    model = Model(directory / "results")
    launch = agent.prepare(home, model.url)
    (home / ".bashrc").write_text(BASHRC)
    with (directory / "agent.log").open("w") as log:
        subprocess.run(["tailcap", "setup", name, "--via", route, "--write"], stdout=log, check=True)
        environment = os.environ | launch.environment | (BULKY_ENVIRONMENT if route == "shell" else {})
        process = subprocess.Popen([program, *launch.arguments], env=environment, stdout=log, stderr=log)

    def report_end() -> None:
        process.wait()
        model.agent_ended()

    watcher = threading.Thread(target=report_end, daemon=True)
    watcher.start()
    converse(Conversation(model, agent, route), name)
    model.finish()
    # Whatever is left then ends with the namespace.
    watcher.join(timeout=5)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], sys.argv[3], Path(sys.argv[4]))
