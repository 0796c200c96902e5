"""Takes apart what reached the model, and holds it against what the command really printed."""

import re
from dataclasses import dataclass

RANGE = re.compile(r"\[Showing lines (\d+)-(\d+) of (\d+) \(.*\)\. (.*)\]")

# Each note that tailcap has reason to add in the proof. A host's own notes are in brackets too.
OUR_NOTES = re.compile(
    r"\[(Exit status \d+\.|Error at line \d+: .*|See the first error in context: .*|Still running .*)\]"
)


class Mismatch(Exception):
    """What reached the model is not what tailcap promises."""


def expect(condition: object, problem: str) -> None:
    if not condition:
        raise Mismatch(problem)


def capture(pattern: str, text: str) -> str:
    found = re.search(pattern, text, re.MULTILINE)
    if not found:
        raise Mismatch(f"nothing matches {pattern!r} in ...{text[-400:]!r}")
    return found[1]


@dataclass(frozen=True)
class Reply:
    """A result without the host's framing. The proof's commands print no blank or bracketed line."""

    lines: list[str]
    notes: list[str]
    last_line: str

    @staticmethod
    def of(text: str, framing: list[str]) -> "Reply":
        kept = [line for line in text.split("\n") if line]
        kept = [line for line in kept if not any(re.fullmatch(frame, line) for frame in framing)]
        notes = [line for line in kept if line.startswith("[")]
        return Reply([line for line in kept if not line.startswith("[")], notes, "".join(kept[-1:]))

    def footer(self) -> re.Match[str]:
        footers = [note for note in self.notes if not OUR_NOTES.fullmatch(note)]
        expect(len(footers) == 1, f"wanted one footer, got {footers}")
        found = RANGE.fullmatch(self.last_line)
        if not found:
            raise Mismatch(f"the last line is not our footer: {self.last_line[:300]!r}")
        return found

    def expect_lines(self, wanted: list[str]) -> None:
        if self.lines != wanted:
            known = set(wanted)
            foreign = [line[:200] for line in self.lines if line not in known]
            raise Mismatch(f"{len(self.lines)} lines arrived, not {len(wanted)}; unexpected: {foreign[:3]}")

    def expect_range(self, printed: list[str]) -> tuple[int, int]:
        """The footer's range, once it is known to be exactly the lines that arrived."""
        first, last, total = map(int, self.footer().group(1, 2, 3))
        expect(total == len(printed), f"the footer counts {total} lines, not {len(printed)}")
        self.expect_lines(printed[first - 1 : last])
        return first, last
