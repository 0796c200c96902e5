"""The checks and counts of one scenario, and their report."""

import threading
from collections import Counter, defaultdict

FAILURES_SHOWN = 3
LONGEST_DETAIL = 1200


class Tally:
    """A check is a rule. It passes if it held every time that it was applied."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._applied: Counter[str] = Counter()
        self._failures: defaultdict[str, list[str]] = defaultdict(list)
        self.counts: Counter[str] = Counter()

    def check(self, rule: str, holds: bool, detail: object = "") -> bool:
        with self._lock:
            self._applied[rule] += 1
            if not holds:
                self._failures[rule].append(str(detail)[-LONGEST_DETAIL:])
        return holds

    def count(self, name: str, amount: int = 1) -> None:
        with self._lock:
            self.counts[name] += amount

    @property
    def failed(self) -> int:
        return len(self._failures)

    @property
    def passed(self) -> int:
        return len(self._applied) - self.failed

    def __str__(self) -> str:
        lines = [f"  {name}: {amount}" for name, amount in self.counts.items()]
        for rule, times in self._applied.items():
            failures = self._failures.get(rule, [])
            verdict = "FAIL" if failures else "ok  "
            lines.append(f"  {verdict} {rule} ({times - len(failures)} of {times})")
            lines.extend(f"       {detail}" for detail in failures[:FAILURES_SHOWN])
        return "\n".join(lines)
