"""Running commands as the guest's users, and counting the checks that hold."""

import os
import pwd
import signal
import subprocess
import tempfile
import time
import traceback
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

# For any one command or wait. An emulated machine on a busy host is very slow.
PATIENCE_SECONDS = 180


@dataclass(frozen=True)
class Ran:
    """A finished command."""

    words: tuple[str, ...]
    status: int
    text: str
    errors: str

    def __str__(self) -> str:
        return f"{self.words} gave {self.status}:\n{self.text[-1500:]}\n{self.errors[-1500:]}"

    def ok(self) -> str:
        assert self.status == 0, self
        return self.text

    def prints(self, text: str) -> None:
        assert self.ok() == text, f"wanted {text!r}: {self}"

    def says(self, part: str) -> None:
        assert part in self.ok(), f"wanted {part!r}: {self}"

    def fails(self, part: str, status: int | None = None) -> None:
        """Without `status`, the command itself must have failed, and not tailcap."""
        is_right = self.status not in (0, 125) if status is None else self.status == status
        assert is_right and part in self.text + self.errors, f"wanted {part!r}: {self}"

    def log(self) -> str:
        """The path in the footer."""
        assert "Full output: " in self.text, self
        return self.text.rsplit("Full output: ", 1)[1].removesuffix("]\n")


class User:
    """An account, with the environment that a login would give it."""

    def __init__(self, name: str) -> None:
        self.name = name

    @property
    def account(self) -> pwd.struct_passwd:
        return pwd.getpwnam(self.name)

    @property
    def runtime(self) -> str:
        return f"/run/user/{self.account.pw_uid}"

    def run(self, *words: str, cwd: str = "/", env: Mapping[str, str] | None = None) -> Ran:
        account = self.account
        login = {
            "HOME": account.pw_dir,
            "LANG": "C.UTF-8",
            "PATH": "/usr/bin:/usr/sbin",
            "XDG_RUNTIME_DIR": self.runtime,
        }
        # Files, since a process left in the background would hold a pipe open.
        with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as errors:
            child = subprocess.Popen(
                words,
                cwd=cwd,
                env={**login, **(env or {})},
                user=account.pw_uid,
                group=account.pw_gid,
                extra_groups=[],
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=errors,
                start_new_session=True,
            )
            try:
                child.wait(PATIENCE_SECONDS)
            except subprocess.TimeoutExpired:
                os.killpg(child.pid, signal.SIGKILL)
                raise
            out.seek(0)
            errors.seek(0)
            text, complaints = (f.read().decode(errors="replace") for f in (out, errors))
        return Ran(words, child.returncode, text, complaints)

    def bash(self, script: str, *arguments: str, cwd: str = "/") -> Ran:
        return self.run("bash", "-c", script, "bash", *arguments, cwd=cwd)


ROOT, ALICE, BOB = User("root"), User("alice"), User("bob")


def wait_until(what: str, condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.2)


def processes(pattern: str) -> list[str]:
    """The ids of the processes whose command line matches."""
    return ROOT.run("pgrep", "-f", pattern).text.split()


def seq(last: int) -> str:
    return "".join(f"{number}\n" for number in range(1, last + 1))


class Tally:
    """Runs checks. A check is a function whose name is a sentence, and that raises when it is false."""

    def __init__(self) -> None:
        self.words = Path("/payload/words").read_text().strip().splitlines()
        self.passed = 0
        self.failed = 0

    def run(self, group: str, checks: Iterable[Callable[..., None]], *arguments: object) -> None:
        for check in checks:
            title = f"{group}: {check.__name__.replace('_', ' ')}"
            if self.words and not any(word in title for word in self.words):
                continue
            started = time.monotonic()
            try:
                check(*arguments)
            except Exception:  # noqa: BLE001 (any fault is one failed check)
                self.fail(title)
            else:
                self.passed += 1
                print(f"ok {title} ({time.monotonic() - started:.1f} s)")

    def fail(self, title: str) -> None:
        """Reports the exception that is being handled."""
        self.failed += 1
        print(f"FAILED {title}\n{traceback.format_exc()}")
        print(ROOT.run("journalctl", "--lines=8", "--output=cat").text)


class Checks(list[Callable[..., None]]):
    """A module's checks in order. As a decorator, it adds one."""

    def __call__(self, check: Callable[..., None]) -> Callable[..., None]:
        self.append(check)
        return check
