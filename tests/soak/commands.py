"""Commands whose output and status are known, and the limits to run them under."""

import random
from collections.abc import Callable
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Limits:
    lines: int = 2000
    size: int = 51_200
    whole_reply: int | None = None

    def flags(self) -> list[str]:
        cap = [f"--reply-max-bytes={self.whole_reply}"] if self.whole_reply else []
        return [f"--max-lines={self.lines}", f"--max-bytes={self.size}", *cap]


@dataclass(frozen=True)
class Command:
    script: str
    # After terminal clean-up, as the spill file holds it.
    printed: bytes = b""
    status: int = 0
    limits: Limits = Limits()

    def then(self, other: "Command") -> "Command":
        script, printed = f"{self.script}; {other.script}", self.printed + other.printed
        return Command(script, printed, other.status, self.limits)


def numbered(tag: str, lines: int) -> Command:
    """The tag tells this command's lines from those of any other."""
    printed = "".join(f"{tag} {number}\n" for number in range(1, lines + 1))
    return Command(f"seq -f '{tag} %.0f' {lines}", printed.encode())


def exiting(status: int) -> Command:
    return Command(f"(exit {status})", status=status)


def any_command(chance: random.Random, tag: str) -> Command:
    echo = Command(f"echo {tag} é", f"{tag} é\n".encode())
    progress = rf"printf '\e[32m%s%%\e[m\r' 10 50; printf '\e[K{tag} done\n'"
    kinds: list[Callable[[], Command]] = [
        lambda: echo,
        lambda: Command("true"),
        lambda: Command(f"echo {tag} >&2", f"{tag}\n".encode()),
        lambda: Command(progress, f"{tag} done\n".encode()),
        lambda: echo.then(Command("sleep 0.05")).then(echo),
        lambda: numbered(tag, chance.randint(1, 100)),
        lambda: numbered(tag, chance.randint(1900, 6000)),
        lambda: Command(r"printf '%070000d\n' 0", b"0" * 70_000 + b"\n").then(echo),
    ]
    command = chance.choice(kinds)()
    limits = chance.choice([Limits(), Limits(), Limits(10), Limits(size=700), Limits(whole_reply=1500)])
    status = chance.choice([0, 0, 0, 1, 2, 42, 255])
    return replace(command.then(exiting(status)), limits=limits)
