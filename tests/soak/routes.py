"""The ways to run a command: in the caller, in a daemon's worker, or in a session."""

from enum import Enum

from commands import Command
from rig import PATIENCE, Child, Result, Rig

# Longer than the soak's patience, so that a stuck command counts as a hang.
WAIT = f"--wait={2 * PATIENCE}"


class Route(Enum):
    PTY = "pty"
    PIPE = "pipe"
    WORKER = "worker"
    SESSION = "session"

    def start(self, rig: Rig, command: Command, *flags: str, session: str = "s") -> Child:
        options = [*command.limits.flags(), *flags]
        if self is Route.SESSION:
            return rig.start_session_call("exec", session, command.script, WAIT, *options)
        own = {Route.PIPE: ["--pipe"], Route.WORKER: rig.via_daemon}.get(self, [])
        return rig.start(*own, *options, "-c", command.script)

    def run(self, rig: Rig, command: Command, *flags: str, session: str = "s") -> Result:
        return rig.finish(self.start(rig, command, *flags, session=session))
