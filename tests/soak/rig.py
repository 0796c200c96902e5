"""A private home for one scenario, and the clients and daemons that run in it."""

import os
import random
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import processes
from tally import Tally

# A call that takes this many seconds has hung, however busy the machine is.
PATIENCE = 90

Child = subprocess.Popen[bytes]


@dataclass(frozen=True)
class Options:
    binary: Path
    quick: bool
    seed: int


@dataclass(frozen=True)
class Result:
    status: int
    stdout: bytes
    stderr: bytes

    def __str__(self) -> str:
        return f"status {self.status}, {self.stdout[-400:]!r}, {self.stderr[-300:]!r}"


class Rig:
    """Leaving it checks that no process is left, and removes all that it made."""

    def __init__(self, options: Options, tally: Tally) -> None:
        self.options, self.tally = options, tally
        # Not under TMPDIR, which may be too long for a socket's path.
        self.home = Path(tempfile.mkdtemp(prefix="tailcap-soak-", dir="/tmp"))
        self.spill = self.directory("spill")
        self.socket = self.directory("run") / "soak.sock"
        self.via_daemon = ["--socket", str(self.socket)]
        self.environment = {
            "PATH": "/usr/bin:/bin",
            "HOME": str(self.home),
            "TMPDIR": str(self.spill),
            "XDG_RUNTIME_DIR": str(self.socket.parent),
        }

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.check_nothing_runs()
        processes.end_all()
        shutil.rmtree(self.home)

    def directory(self, name: str) -> Path:
        path = self.home / name
        path.mkdir(mode=0o700)
        return path

    def size(self, *, full: int, quick: int) -> int:
        return quick if self.options.quick else full

    def random(self, name: str) -> random.Random:
        return random.Random(f"{self.options.seed} {name}")

    def start(self, *arguments: str, under: Sequence[str] = ()) -> Child:
        return self._spawn([*under, str(self.options.binary), *arguments])

    def finish(self, client: Child) -> Result:
        """A hang ends the scenario, which would otherwise meet it again and again."""
        try:
            stdout, stderr = client.communicate(timeout=PATIENCE)
        except subprocess.TimeoutExpired:
            client.kill()
            self.tally.check("nothing hangs", False, client.args)
            raise
        self.tally.check("nothing hangs", True)
        return Result(client.returncode, stdout or b"", stderr or b"")

    def call(self, *arguments: str, under: Sequence[str] = ()) -> Result:
        return self.finish(self.start(*arguments, under=under))

    def session(self, *arguments: str) -> Result:
        return self.call("session", *arguments, *self.via_daemon)

    def must(self, result: Result) -> None:
        if result.status != 0:
            raise RuntimeError(f"a step that must succeed gave {result}")

    def start_daemon(self, under: Sequence[str] = ()) -> Child:
        command = [*under, str(self.options.binary), "daemon", *self.via_daemon]
        with (self.home / "daemon.log").open("ab") as log:
            daemon = self._spawn(command, log.fileno())
        processes.eventually(lambda: daemon.poll() is not None or self.session("list").status == 0)
        if daemon.poll() is not None:
            raise RuntimeError((self.home / "daemon.log").read_text())
        return daemon

    def stop_daemon(self, daemon: Child) -> None:
        daemon.terminate()
        result = self.finish(daemon)
        self.tally.check("the daemon lasts, and stops on TERM", not result.status, result)

    def check_nothing_runs(self) -> None:
        is_clear = processes.eventually(lambda: not processes.left_behind())
        self.tally.check("no process is left", is_clear, processes.left_behind())

    def check_at_rest(self, daemon: Child, descriptors: int) -> None:
        """With no session and no client, a daemon holds what it held at its start."""
        pid = daemon.pid
        holds = processes.eventually(lambda: not processes.descendants(pid))
        self.tally.check("no process is left", holds, processes.descendants(pid))
        processes.eventually(lambda: processes.open_descriptors(pid) <= descriptors)
        now = processes.open_descriptors(pid)
        detail = f"{descriptors} became {now}"
        self.tally.check("no descriptor leaks", now <= descriptors, detail)

    def descriptors_at_rest(self, daemon: Child) -> int:
        """The count once the daemon has closed the connection of the last call."""
        counts: list[int] = []

        def is_steady() -> bool:
            counts.append(processes.open_descriptors(daemon.pid))
            return counts[-10:] == counts[-1:] * 10

        processes.eventually(is_steady)
        return counts[-1]

    def _spawn(self, command: list[str], output: int = subprocess.PIPE) -> Child:
        return subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            env=self.environment,
            cwd=self.home,
            start_new_session=True,
        )


def after_mounting(mount: str) -> list[str]:
    """A prefix that runs a command in a mount namespace of its own."""
    as_root = [] if os.geteuid() == 0 else ["--user", "--map-root-user"]
    script = f'mount {mount} && exec "$@"'
    return ["unshare", *as_root, "--mount", "sh", "-c", script, "sh"]
