"""Which commits pass the project's own checks. Each check runs once for each commit, and its result is kept on disk."""

import json
import sys
from dataclasses import asdict, dataclass
from pathlib import Path

from healbench.replay.clone import Clone, SetupError

VERSION = 1


@dataclass(frozen=True)
class CheckResult:
    passed: bool
    seconds: float
    last_lines: list[str]


class GroundTruth:
    def __init__(self, clone: Clone, checks: dict[str, str], path: Path) -> None:
        self.clone, self.checks, self.path = clone, checks, path
        stored = json.loads(path.read_text()) if path.exists() else {}
        self.commits: dict[str, dict[str, dict]] = stored["commits"] if stored.get("version") == VERSION else {}

    def green(self, candidates: list[str], wanted: int, cached_only: bool) -> list[str]:
        """The first `wanted` candidates that pass every check."""
        found: list[str] = []
        for commit in candidates:
            if len(found) == wanted:
                break
            try:
                if self._passes(commit, cached_only):
                    found.append(commit)
            except SetupError as error:
                print(error, file=sys.stderr, flush=True)
        return found

    def _passes(self, commit: str, cached_only: bool) -> bool:
        known = self.commits.setdefault(commit, {})
        if any(command in known and not known[command]["passed"] for command in self.checks.values()):
            return False
        missing = {name: command for name, command in self.checks.items() if command not in known}
        if not missing or cached_only:
            return not missing
        self.clone.stage(commit)
        for name, command in missing.items():
            run = self.clone.shell(command)
            if run.status is None:  # Not stored: the machine may only have been busy.
                print(f"{commit[:10]} ran out of time in {name}", file=sys.stderr, flush=True)
                return False
            known[command] = asdict(CheckResult(run.status == 0, round(run.seconds, 2), run.last_lines))
            self._save()
            if run.status != 0:
                print(f"{commit[:10]} fails {name}: {' | '.join(run.last_lines[-2:])}", file=sys.stderr, flush=True)
                return False
        print(f"{commit[:10]} passes its own checks", file=sys.stderr, flush=True)
        return True

    def _save(self) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        draft = self.path.with_suffix(".part")
        draft.write_text(json.dumps({"version": VERSION, "commits": self.commits}, indent=1))
        draft.replace(self.path)
