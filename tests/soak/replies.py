"""Holds a reply against what its command printed, from the text that an agent sees."""

import re
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from commands import Command, Limits
from rig import Result
from tally import Tally

OWN_FAILURE = 125
NOTES_MAX_BYTES = 2048

SHOWING = re.compile(r"\[Showing lines (\d+)-(\d+) of (\d+) \((.*?)\)\. (.*)\]")
WHOLE = re.compile(r"Full output: (.*)")
START = re.compile(r"Only the first (\d+)([KM]?)B was saved \(.+?\): (.*)")
CLIP = re.compile(rb"\[\.\.\. (\d+) of \d+ bytes clipped \.\.\.\]")


class Saved(Enum):
    NOT_NEEDED = "replies with all of the output"
    WHOLE = "replies with a full spill file"
    START = "replies with a partial spill file"
    NOTHING = "replies with no spill file"


@dataclass(frozen=True)
class Reply:
    """For output that ends in a newline, and has no line in square brackets."""

    output: bytes
    notes: list[str]

    @staticmethod
    def parse(text: bytes) -> "Reply":
        lines, notes = text.splitlines(keepends=True), list[str]()
        while lines and lines[-1].startswith(b"[") and lines[-1].endswith(b"]\n"):
            notes.insert(0, lines.pop().decode(errors="replace").rstrip())
        has_gap = notes and lines[-1:] == [b"\n"]
        return Reply(b"".join(lines[:-1] if has_gap else lines), notes)

    @property
    def footer(self) -> re.Match[str] | None:
        return SHOWING.fullmatch(self.notes[-1]) if self.notes else None

    def shows(self, printed: bytes) -> bool:
        """Whether it is all of `printed`, or the end that the footer names."""
        if not self.footer:
            return self.output == printed
        first, last, total = map(int, self.footer.groups()[:3])
        lines = printed.splitlines(keepends=True)
        named = b"".join(lines[first - 1 : last])
        if clip := CLIP.search(self.output):
            named = named[: clip.start()] + clip[0] + named[clip.start() + int(clip[1]) :]
        return last == total == len(lines) and self.output == named


def check_limits(tally: Tally, result: Result, limits: Limits) -> None:
    output, whole = Reply.parse(result.stdout).output, len(result.stdout)
    fits = (
        len(output) <= limits.size
        and output.count(b"\n") <= limits.lines
        and whole <= (limits.whole_reply or whole)
        and whole - len(output) + len(result.stderr) < NOTES_MAX_BYTES
    )
    tally.check("no reply is over its limits", fits, f"{limits}: {result}")


def check_refusal(tally: Tally, result: Result) -> None:
    """tailcap could not do its work. It must say so, and not blame the command."""
    check_limits(tally, result, Limits())
    explains = result.stderr.startswith(b"tailcap: ") and not result.stdout
    holds = result.status == OWN_FAILURE and explains
    tally.check("tailcap's own failure is status 125 and a message", holds, result)


def check_reply(tally: Tally, result: Result, command: Command, links: Path | None = None) -> Saved:
    """`links` holds links to spill files that may be cleaned up by now."""
    reply, detail = Reply.parse(result.stdout), f"{command.script}: {result}"
    check_limits(tally, result, command.limits)
    tally.check("the status is the command's", result.status == command.status, detail)
    tally.check("the output is the command's", reply.shows(command.printed), detail)
    way_back = reply.footer[5] if reply.footer else None
    if way_back is None:
        saved = Saved.NOT_NEEDED
    elif whole := WHOLE.fullmatch(way_back):
        saved, held = Saved.WHOLE, take_file(Path(whole[1]), links)
        tally.check("`Full output:` is all of it", held == command.printed, detail)
    elif start := START.fullmatch(way_back):
        saved, held = Saved.START, take_file(Path(start[3]), links)
        length = int(start[1]) << {"": 0, "K": 10, "M": 20}[start[2]]
        holds = held == command.printed[:length] and length < len(command.printed)
        tally.check("a partial file is what its footer says", holds, detail)
    else:
        saved, holds = Saved.NOTHING, way_back.startswith("The rest was not saved: ")
        tally.check("a footer with no file says why", holds, detail)
    tally.count(saved.value)
    return saved


def check_lossless(tally: Tally, result: Result, command: Command, links: Path | None = None) -> None:
    """As `check_reply`, where nothing excuses a missing or partial file."""
    holds = check_reply(tally, result, command, links) in (
        Saved.NOT_NEEDED,
        Saved.WHOLE,
    )
    tally.check("all output is shown or saved", holds, result)


def take_file(path: Path, links: Path | None) -> bytes | None:
    """Reads a spill file and removes it, so that the soak needs little disk."""
    path = links / path.name if links else path
    try:
        return path.read_bytes()
    except OSError:
        return None
    finally:
        path.unlink(missing_ok=True)
