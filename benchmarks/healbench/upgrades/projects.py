"""Real projects, each at the commit before its own upgrade. Their tests decide."""

import shlex
import subprocess
import tempfile
import tomllib
from dataclasses import dataclass, replace
from pathlib import Path

from healbench.projects import git
from healbench.replay.clone import Clone
from healbench.upgrades import trial
from healbench.upgrades.trial import Result

SECONDS = 900


@dataclass(frozen=True)
class Project:
    name: str
    repository: str
    """A local one."""
    commit: str
    """The project's own upgrade. The case is its parent."""
    old: str
    new: str
    tests: str
    install: str = "pytest"
    """The other packages, which are taken as they were on the day of the commit."""
    python: str = "3.11"

    def attempt(self, heal: str) -> Result:
        library = self.new.partition("==")[0]
        with tempfile.TemporaryDirectory(prefix="upgrade-") as folder:
            git(Path(folder), "clone", "--quiet", "--shared", "--no-checkout", self.repository, ".")
            git(Path(folder), "checkout", "--quiet", f"{self.commit}^")
            day = git(Path(folder), "log", "-1", "--format=%cI", self.commit).strip()
            others = [*shlex.split(self.install), *self.old.split(), "--exclude-newer", day]
            try:
                old, new = (trial.environment(self.python, others, pins.split()) for pins in (self.old, self.new))
            except subprocess.CalledProcessError as error:
                return Result(library, "invalid", output=str(error))
            clone = Clone(Path(folder), new, "", SECONDS)
            before, after = replace(clone, python=old).shell(self.tests), clone.shell(self.tests)
            if before.status != 0 or after.status == 0:
                return Result(library, "invalid", output="\n".join((before if before.status else after).last_lines))
            trial.raise_pins(clone, self.old, self.new)
            run, report = trial.repair(clone, heal, "--run", self.tests)
            outcome = self._judged(clone, "applied")
            if outcome != "applied" and report["suggestions"]:
                clone.run([heal, "apply"])
                outcome = self._judged(clone, "suggested")
            # Passing tests do not show that an edit is right, so the diff is there to be read.
            output = run.output + clone.git("diff", "-U0")
            return Result(library, outcome, trial.is_named(run.output, self.old, self.new), output)

    def _judged(self, clone: Clone, success: str) -> str:
        if not clone.unstaged_files():
            return "explained"
        return success if clone.shell(self.tests).status == 0 else "in part"


def load(path: Path) -> list[Project]:
    """A table for each case, with the fields of `Project`."""
    return [Project(name, **table) for name, table in tomllib.loads(path.read_text(encoding="utf-8-sig")).items()]
