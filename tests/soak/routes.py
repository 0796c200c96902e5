"""The ways to run a command: in the caller, in a daemon's worker, or in a session."""

from enum import Enum

from commands import Command
from rig import PATIENCE, Result, Rig

# Longer than the soak's patience, so that a stuck command counts as a hang.
WAIT = f"--wait={2 * PATIENCE}"


class Route(Enum):
    PTY = "pty"
    PIPE = "pipe"
    WORKER = "worker"
    SESSION = "session"

    def arguments(self, rig: Rig, command: Command, *flags: str, session: str = "s") -> list[str]:
        options = [*command.limits.flags(), *flags]
        if self is Route.SESSION:
            return ["session", "exec", session, command.script, WAIT, *options, *rig.via_daemon]
        own = {Route.PIPE: ["--pipe"], Route.WORKER: rig.via_daemon}.get(self, [])
        return [*own, *options, "-c", command.script]

    def run(self, rig: Rig, command: Command, *flags: str, session: str = "s") -> Result:
        return rig.call(*self.arguments(rig, command, *flags, session=session))
