"""Healthy commits to a small library."""

import json
from collections.abc import Iterator
from pathlib import Path

from healbench.projects import DATA, Case, Project, checkout, git, python
from healbench.speed.timing import PYTEST, Cost, Row, after_an_edit, compare, cost, hook, plain

CHECKERS = {"ruff.toml": "lint.select = ['E4', 'E7', 'E9', 'F']\n", "mypy.ini": "[mypy]\n"}
OWN_CHECKS = dict.fromkeys([".github/workflows/python-app.yml", ".flake8", "Makefile", "pyproject.toml"])
"""Deleted from the package, so that heal runs the checkers that it is compared with."""
PATH = "sqlparse/formatter.py"


def rows(heal: str) -> Iterator[Row]:
    listed = json.loads((DATA / "projects.json").read_text())
    project = next(Project(**each) for each in listed if each["name"] == "sqlparse")
    tools = Path(heal).resolve().parent
    with checkout(Case("speed", "clean", CHECKERS | OWN_CHECKS, {}, {}, project)) as root:
        by_hand = after_an_edit(
            root,
            PATH,
            [str(tools / "ruff"), "check", PATH],
            [str(tools / "mypy"), "--follow-imports=silent", f"--python-executable={python()}", PATH],
            [str(python()), "-m", "pytest", "-q"],
        )
        ways = {
            "plain `heal` with `--run`": plain(heal, "--run", PYTEST),
            "the hook with `--run`": hook(heal, "--run", PYTEST),
            "plain `heal`, which finds the tests": plain(heal),
            "the hook, which finds the tests": hook(heal),
        }
        for way, command in ways.items():
            measured = compare(after_an_edit(root, PATH, command), by_hand, 15)
            yield measured.row(f"Healthy one-file commit, {way}", "ruff, mypy and the same tests in a row", 0.95)

        def bare() -> Cost:
            return cost(root, [str(tools / "python"), "-c", "pass"])

        after_an_edit(root, PATH, plain(heal))()
        again = compare(lambda: cost(root, hook(heal)), bare, 41)
        yield again.row("The same tree again, tests and all: the hook after `heal`", "`python -c pass`", 12)
        (root / "mypy.ini").unlink()
        git(root, "commit", "-qam", "No mypy")
        static = compare(after_an_edit(root, PATH, hook(heal, "--no-run")), bare, 41)
        yield static.row("Healthy one-file commit, `--no-run`, no mypy", "`python -c pass`", 12)
