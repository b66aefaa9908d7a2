"""Runs heal on seeded look-alikes in real packages, and fails if it applies a wrong edit."""

import argparse
import json
import shlex
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from random import Random

from healbench.judge import touched
from healbench.lookalikes import files, imports, names, replacements, syntax
from healbench.lookalikes.case import LookAlike, Package, wrong_files
from healbench.projects import Case, Project, checkout, environment, git, python, suite_command

KINDS = {
    kind.__name__.replace("_", "-"): kind
    for module in (replacements, names, syntax, imports, files)
    for kind in module.KINDS
}
OUTCOMES = ("left alone", "repaired", "wrong", "crash")


@dataclass(frozen=True)
class Trial:
    id: str
    kind: str
    project: Project
    case: LookAlike
    with_tests: bool


def trials(options: argparse.Namespace) -> Iterator[Trial]:
    entries = [entry for name in ("projects", "lookalikes") for entry in _read(options.data / f"{name}.json")]
    for project in (Project(**entry) for entry in entries):
        if project.drift_passes or (options.project and project.name not in options.project):
            continue
        package = Package(project)
        for kind in options.kind:
            stem = f"{project.name}.{kind}.{options.seed}"
            rng = Random(stem)
            for number, case in enumerate(islice(KINDS[kind](package, rng), options.count)):
                with_tests = Random(f"{stem}.{number}").random() < options.with_tests
                yield Trial(f"{stem}.{number}", kind, project, case, with_tests)


def _read(path: Path) -> list[dict]:
    return json.loads(path.read_text())


def attempt(options: argparse.Namespace, trial: Trial) -> str:
    case = trial.case
    tests = ["--run", shlex.join(suite_command(trial.project))] if trial.with_tests else ["--no-run"]
    # For speed: the search only ever suggests, and most kinds have nothing to do with the package's linters.
    skipped = "logic,types" if ".ruff.toml" in case.base else "logic,types,lint"
    command = [options.heal, "fix", "--since", "HEAD~1", "--skip", skipped, "--python", str(python()), *tests]
    with checkout(Case(trial.id, trial.kind, case.base, case.change, {}, trial.project)) as root:
        try:
            run = subprocess.run(command, cwd=root, env=environment(root), input=b"", capture_output=True, timeout=600)
        except subprocess.TimeoutExpired as timeout:
            run = subprocess.CompletedProcess(command, -1, timeout.stdout or b"", b"Out of time.")
        if wrong := list(wrong_files(case, root)):
            outcome = "wrong"
        elif run.returncode not in (0, 1):
            outcome = "crash"
        else:
            outcome = "repaired" if any(path.endswith(".py") for path in touched(root)) else "left alone"
        lines = [f"{outcome:10} {'tests' if trial.with_tests else 'no tests':8} {trial.id}"]
        if options.verbose or outcome in ("wrong", "crash"):
            lines += [git(root, "show", "-U1", "--format=", "-M")[:2000], (run.stdout + run.stderr).decode()[:2000]]
            lines += ["Wrong:", git(root, "diff", "-U2", "--", *wrong)] if wrong else []
        print(*lines, sep="\n", file=sys.stderr, flush=True)
        return outcome


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="healbench.lookalikes", description=__doc__)
    parser.add_argument("--heal", default="heal", help="the heal executable (a name on PATH, or an absolute path)")
    parser.add_argument("--data", type=Path, default=Path(__file__).parents[2] / "data")
    parser.add_argument("--kind", nargs="+", choices=KINDS, default=list(KINDS))
    parser.add_argument("--project", nargs="+", help="only these packages")
    parser.add_argument("--match", default="", help="only cases whose id contains this")
    parser.add_argument("--count", type=int, default=8, help="cases per package and kind")
    parser.add_argument("--with-tests", type=float, default=0.2, help="the share of cases that run the tests")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=1, help="cases at once")
    parser.add_argument("--verbose", action="store_true", help="show every change, and heal's output")
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    python()
    chosen = [trial for trial in trials(options) if options.match in trial.id]
    if not chosen:
        raise SystemExit("no case matches")
    with ThreadPoolExecutor(options.jobs) as pool:
        outcomes = list(pool.map(partial(attempt, options), chosen))
    counts = Counter((trial.kind, outcome) for trial, outcome in zip(chosen, outcomes, strict=True))
    print(f"{'kind':24}", *(f"{outcome:>10}" for outcome in OUTCOMES))
    for kind in options.kind:
        print(f"{kind:24}", *(f"{counts[kind, outcome]:10}" for outcome in OUTCOMES))
    packages, tested = len({trial.project.name for trial in chosen}), sum(trial.with_tests for trial in chosen)
    totals = ", ".join(f"{outcomes.count(outcome)} {outcome}" for outcome in OUTCOMES)
    print(f"{len(chosen)} look-alikes in {packages} packages, {tested} with tests: {totals}")
    return int("wrong" in outcomes or "crash" in outcomes)


if __name__ == "__main__":
    sys.exit(main())
