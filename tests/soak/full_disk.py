"""A small file system of the soak's own that fills while a spill file is written."""

import subprocess
from pathlib import Path

import processes
from commands import Command, exiting, numbered
from replies import Saved, check_reply
from rig import Rig, after_mounting
from routes import Route


def cases(disk: Path) -> list[tuple[Command, Saved]]:
    """In order: each starts with the disk as the one before it left it."""
    fill = Command(f"cat /dev/zero > {disk}/filler 2> /dev/null")
    free = Command(f"rm {disk}/filler")
    # More than a pipe and every buffer hold, so part is on the disk when it ends.
    part = numbered("x" * 90, 20_000)
    return [
        (numbered("x" * 90, 100_000), Saved.START),
        (part.then(fill).then(part).then(exiting(3)), Saved.START),
        (fill.then(part), Saved.NOTHING),
        (numbered("short", 3).then(free), Saved.NOT_NEEDED),
        # Space that comes back must not lead to a file with a hole in it.
        (part.then(fill).then(part).then(free).then(part), Saved.START),
        (part, Saved.WHOLE),
    ]


def run_cases(rig: Rig, disk: Path) -> None:
    daemon = rig.start_daemon()
    at_rest = rig.descriptors_at_rest(daemon)
    rig.must(rig.session("start", "s"))
    for route in [*Route] * rig.size(full=3, quick=1):
        for command, expected in cases(disk):
            result = route.run(rig, command, f"--spill-dir={disk}")
            holds = check_reply(rig.tally, result, command) == expected
            rig.tally.check("as much is saved as fits", holds, f"{route}: {result}")
        left = list(disk.iterdir())
        rig.tally.check("every file is named in a reply", not left, left)
    rig.must(rig.session("stop", "s"))
    rig.check_at_rest(daemon, at_rest)
    rig.stop_daemon(daemon)


def run(rig: Rig) -> None:
    mount_point = rig.directory("disk")
    mounting = after_mounting(f"-t tmpfs -o size=8m,mode=700 soak {mount_point}")
    # The mount lasts until `cat` has no more input. Its root is our way in.
    with subprocess.Popen([*mounting, "cat"], stdin=subprocess.PIPE) as holder:
        disk = Path(f"/proc/{holder.pid}/root{mount_point}")

        def is_mounted() -> bool:
            try:
                return disk.stat().st_dev != mount_point.stat().st_dev
            except OSError:
                return False

        if not processes.eventually(is_mounted):
            raise RuntimeError("cannot mount a tmpfs: it takes root or user namespaces")
        run_cases(rig, disk)
