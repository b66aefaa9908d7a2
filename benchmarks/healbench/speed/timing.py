"""Times commands, and compares two kinds of work."""

import os
import shlex
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from healbench.projects import environment, git, python

PYTEST = "python -m pytest -q"


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float = 0


@dataclass(frozen=True)
class Row:
    work: str
    against: str
    limit: float
    figure: float
    detail: str = ""
    unit: str = "×"


@dataclass(frozen=True)
class Comparison:
    ours: float
    theirs: float
    megabytes: float

    def row(self, work: str, against: str, limit: float, more: str = "") -> Row:
        return Row(
            work, against, limit, self.ours / self.theirs, f"{self.ours:.3f} s against {self.theirs:.3f} s{more}"
        )


def cost(root: Path, *commands: list[str], status: int = 0) -> Cost:
    """Wall time of the commands in a row, and the largest resident size of any one process among them.

    A command that does not exit with `status` has not done the work, and ends the benchmark.
    """
    variables = {**environment(root), "HEAL_MODEL": ""}
    started, peak = time.perf_counter(), 0
    for command in commands:
        child = subprocess.Popen(command, cwd=root, env=variables, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
        _, ending, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(ending)
        if child.returncode != status:
            raise SystemExit(f"{shlex.join(command)} exited with {child.returncode}, not {status}")
        peak = max(peak, usage.ru_maxrss)
    return Cost(time.perf_counter() - started, peak / (2**20 if sys.platform == "darwin" else 2**10))


def compare(work: Callable[[], Cost], against: Callable[[], Cost], times: int) -> Comparison:
    work(), against()  # Warms the caches.
    pairs = [(work(), against()) for _ in range(times)]
    ours, theirs = (statistics.median(pair[side].seconds for pair in pairs) for side in (0, 1))
    return Comparison(ours, theirs, max(pair[0].megabytes for pair in pairs))


def after_an_edit(root: Path, path: str, *commands: list[str]) -> Callable[[], Cost]:
    """Each commit changes the file anew, so no cache holds the answer."""

    def measure() -> Cost:
        with (root / path).open("a") as file:
            file.write(f"LIMIT_{time.time_ns()} = 1\n")
        git(root, "add", path)
        return cost(root, *commands)

    return measure


def plain(heal: str, *flags: str) -> list[str]:
    return [heal, "fix", "--python", str(python()), *flags]


def hook(heal: str, *flags: str) -> list[str]:
    return plain(heal, "--hook", "commit", *flags)
