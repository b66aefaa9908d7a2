"""The speed table. Every figure is a ratio of two timings taken in turn in one run."""

import argparse
import json
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from random import Random

from healbench import __main__ as repairs
from healbench.projects import Case, Project, checkout, environment, git, lay, pristine, python, tree
from healbench.slips import Module, name

DATA = Path(__file__).parents[1] / "data"
DJANGO = Project("django", "5.2.7", "e0f6f12e2551b1716a95a63a1366ca91bbcd7be059862c1b18f989b1da356cdd", "django")
CHECKERS = {"ruff.toml": "lint.select = ['E4', 'E7', 'E9', 'F']\n", "mypy.ini": "[mypy]\n"}
OWN_CHECKS = dict.fromkeys([".github/workflows/python-app.yml", ".flake8", "Makefile", "pyproject.toml"])
"""Deleted from the package, so that heal runs the checkers that it is compared with."""
APP = {
    "pytest.ini": "[pytest]\ntestpaths = tests\n",
    "shop/__init__.py": "",
    "shop/prices.py": "def total(prices):\n    return sum(prices)\n",
    "tests/test_prices.py": "from shop.prices import total\n\n\ndef test_total():\n    assert total([1, 2]) == 3\n",
}


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float = 0


@dataclass(frozen=True)
class Row:
    work: str
    against: str
    limit: float
    ratio: float
    detail: str = ""


def cost(root: Path, *commands: list[str]) -> Cost:
    """Wall time of the commands in a row, and the largest resident size of any one process among them."""
    variables = {**environment(root), "HEAL_MODEL": ""}
    started, peak = time.perf_counter(), 0
    for command in commands:
        child = subprocess.Popen(command, cwd=root, env=variables, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode not in (0, 1):
            raise SystemExit(f"{shlex.join(command)} exited with {child.returncode}")
        peak = max(peak, usage.ru_maxrss)
    return Cost(time.perf_counter() - started, peak / (2**20 if sys.platform == "darwin" else 2**10))


def compare(work: Callable[[], Cost], against: Callable[[], Cost], times: int) -> tuple[float, str]:
    work(), against()  # Warms the caches.
    pairs = [(work(), against()) for _ in range(times)]
    ours, theirs = (statistics.median(pair[side].seconds for pair in pairs) for side in (0, 1))
    return ours / theirs, f"{ours:.3f} s against {theirs:.3f} s; peak {max(p[0].megabytes for p in pairs):.0f} MB"


def after_an_edit(root: Path, path: str, *commands: list[str]) -> Callable[[], Cost]:
    """Each commit changes the file anew, so no cache holds the answer."""

    def measure() -> Cost:
        with (root / path).open("a") as file:
            file.write(f"LIMIT_{time.time_ns()} = 1\n")
        git(root, "add", path)
        return cost(root, *commands)

    return measure


def hook(heal: str, *flags: str) -> list[str]:
    return [heal, "fix", "--hook", "commit", "--python", str(python()), *flags]


def small_commits(heal: str) -> Iterator[Row]:
    project = next(
        Project(**each) for each in json.loads((DATA / "projects.json").read_text()) if each["name"] == "sqlparse"
    )
    tools, path = Path(heal).resolve().parent, "sqlparse/formatter.py"
    with checkout(Case("speed", "clean", CHECKERS | OWN_CHECKS, {}, {}, project)) as root:
        in_a_row = (
            [str(tools / "ruff"), "check", path],
            [str(tools / "mypy"), "--follow-imports=silent", f"--python-executable={python()}", path],
            [str(python()), "-m", "pytest", "-q"],
        )
        measured = compare(after_an_edit(root, path, hook(heal)), after_an_edit(root, path, *in_a_row), 7)
        yield Row("Healthy one-file commit, warm", "ruff, mypy and the same tests, in a row", 1.1, *measured)
        (root / "mypy.ini").unlink()
        git(root, "commit", "-qam", "No mypy")
        bare = [str(tools / "python"), "-c", "pass"]
        measured = compare(after_an_edit(root, path, hook(heal, "--no-run")), lambda: cost(root, bare), 21)
        yield Row("Healthy one-file commit, `--no-run`, no mypy", "`python -c pass`", 15, *measured)


@contextmanager
def django_tree(size: int) -> Iterator[Path]:
    """A small application beside a sample of Django's files, copied as often as it takes."""
    source = pristine(DJANGO) / "django"
    sample = Random(1).sample(sorted(source.rglob("*.py")), 500)
    with tree(None, APP) as root:
        for number in range(size):
            file = sample[number % len(sample)]
            target = root / f"django{number // len(sample) or ''}" / file.relative_to(source)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, target)
        git(root, "init", "-q")
        (root / ".git" / "info" / "exclude").write_text("__pycache__/\n")
        git(root, "add", "-A")
        git(root, "commit", "-qm", "Base")
        yield root


def slips(root: Path, count: int) -> dict[str, str | None]:
    """One misspelt name in each of so many files."""
    rng, found = Random(1), {}
    for file in sorted((root / "django").rglob("*.py")):
        module = Module(file.relative_to(root).as_posix(), file.read_bytes())
        edits = [edit for function in module.functions for edit in name(module, function, rng)]
        if edits and len(found) < count:
            found[module.path] = module.edited(rng.choice(edits))
    return found


def large_projects(heal: str) -> Iterator[Row]:
    with django_tree(5000) as large, django_tree(500) as small:
        commits = [after_an_edit(root, "shop/prices.py", hook(heal)) for root in (large, small)]
        yield Row("One-file commit in 5,000 files, warm", "the same commit in 500", 1.5, *compare(*commits, 9))
        everything = [heal, "fix", "--all", "--no-run", "--python", str(python())]
        measured = compare(lambda: cost(large, everything), lambda: cost(small, everything), 3)
        yield Row("`--all --no-run` on 5,000 files", "500 files", 11, *measured)
        report = small / ".git" / "report.json"
        repair = [heal, "fix", "--python", str(python()), "--run", "python -m pytest -q", "--report", str(report)]
        repaired = {}

        def mending(count: int) -> Callable[[], Cost]:
            broken = slips(small, count)

            def measure() -> Cost:
                lay(small, broken)
                spent = cost(small, repair)
                repaired[count] = len(json.loads(report.read_text())["fixes_applied"])
                git(small, "reset", "-q", "--hard")
                return spent

            return measure

        git(small, "reset", "-q", "--hard")
        ratio, detail = compare(mending(100), mending(1), 3)
        yield Row("100 independent slips in one commit", "one slip", 5, ratio, f"{detail}; {repaired[100]} repaired")


def repair_times(heal: str) -> Iterator[Row]:
    sure = ("syntax", "name", "attribute", "call", "import", "several", "rename", "move")
    for work, kinds, limit in (("Sure repairs", sure, 3), ("Search", ("logic", "regression"), 6)):
        options = repairs.parse_options(["--heal", heal, "--kind", *kinds])
        ratios = [repairs.attempt(options, case).suite_runs for case in repairs.load(options)]
        yield Row(
            f"{work}, median", "one green run of the suite", limit, statistics.median(ratios), f"{len(ratios)} cases"
        )


PARTS = {"commits": small_commits, "repairs": repair_times, "large": large_projects}


def main() -> int:
    parser = argparse.ArgumentParser(prog="healbench.speed", description=__doc__)
    parser.add_argument("--heal", default="heal")
    parser.add_argument("--part", nargs="+", choices=PARTS, default=list(PARTS))
    options = parser.parse_args()
    heal = shutil.which(options.heal) or parser.error(f"{options.heal} was not found")
    print("| Work | Against | Ratio | Limit | Detail |\n|---|---|--:|--:|---|")
    holds = True
    for part in options.part:
        for row in PARTS[part](os.path.abspath(heal)):
            print(f"| {row.work} | {row.against} | {row.ratio:.2f} | {row.limit:g} | {row.detail} |", flush=True)
            holds &= row.ratio <= row.limit
    return 0 if holds else 1


if __name__ == "__main__":
    sys.exit(main())
