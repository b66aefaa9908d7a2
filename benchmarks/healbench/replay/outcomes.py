"""Running heal on what is staged, and naming what it did."""

import json
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from healbench.replay.clone import Clone


class Outcome(StrEnum):
    HEALTHY = "healthy"
    NOT_CHECKED = "not checked"
    BLOCKED = "blocked"
    EDITED = "edited"
    CRASHED = "crashed"
    REPAIRED = "repaired"
    """Of a fault: heal edited, and the check passes again."""
    NO_FAULT = "no fault"
    """No edit was found that fails the check, so heal did not run."""


@dataclass(frozen=True)
class Result:
    project: str
    commit: str
    check: str
    """The check that was made to fail; empty for a commit replayed as it was."""
    outcome: Outcome
    seconds: float = 0
    last_lines: tuple[str, ...] = ()

    @property
    def bad(self) -> bool:
        wrong = (Outcome.HEALTHY,) if self.check else (Outcome.EDITED, Outcome.BLOCKED)
        return self.outcome in (*wrong, Outcome.CRASHED)


@dataclass(frozen=True)
class HealRun:
    verdict: Outcome
    """What heal said of the tree that it left."""
    edited: bool
    seconds: float
    last_lines: tuple[str, ...]


@dataclass(frozen=True)
class Heal:
    executable: str
    hook: bool
    flags: list[str]
    logs: Path

    def run(self, clone: Clone, label: str) -> HealRun:
        path = self.logs / f"{label}.json"
        path.unlink(missing_ok=True)
        command = [self.executable, "fix", "--report", str(path), *self.flags]
        if self.hook:
            run = clone.run([*command, "--hook", "commit", *clone.staged_files()], PRE_COMMIT="1")
        else:
            run = clone.run(command)
        (self.logs / f"{label}.txt").write_text(run.output)
        report = json.loads(path.read_text()) if path.exists() else {}
        edited = bool(report.get("fixes_applied") or clone.unstaged_files())
        return HealRun(verdict(run.status, report, edited), edited, run.seconds, tuple(run.last_lines))


def verdict(status: int | None, report: dict, edited: bool) -> Outcome:
    if status not in (0, 1) or not report:
        return Outcome.CRASHED
    # A hook also exits 1 after a complete repair.
    if status == 1 and not edited:
        return Outcome.BLOCKED
    # The first release's report has no verdict.
    said = report.get("verdict") or ("healthy" if report["final_status"] == "success" else "broken")
    return {"healthy": Outcome.HEALTHY, "not checked": Outcome.NOT_CHECKED, "broken": Outcome.BLOCKED}[said]
