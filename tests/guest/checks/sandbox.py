"""A running sandbox of either form, as its user drives it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from harness import ALICE, Ran

SECRET = "/home/alice/secret.txt"
# Where the guest's own test server listens, outside every sandbox.
SERVER_PORT = 8123
CONNECT = f"exec 3<>/dev/tcp/127.0.0.1/{SERVER_PORT}"


@dataclass(frozen=True)
class Sandbox:
    name: str
    workspace: str
    socket: str
    stop: Callable[[], object]

    def tailcap(self, *words: str, cwd: str | None = None, env: Mapping[str, str] | None = None) -> Ran:
        route = ("--sandbox", self.name)
        return ALICE.run("tailcap", *route, *words, cwd=cwd or self.workspace, env=env)

    def c(self, script: str, *arguments: str) -> Ran:
        return self.tailcap("-c", script, "bash", *arguments)

    def stops(self, script: str, reason: str, *arguments: str) -> None:
        """The script fails inside for this reason, though the same user can run it outside."""
        self.c(script, *arguments).fails(reason)
        ALICE.bash(script, *arguments, cwd=self.workspace).ok()
