"""The jobs that already run a project's tests, and the Python to choose among theirs."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from heal_action.project.checks import plan_of, workflows
from heal_action.project.config_files import lookup, parse_yaml, read_text
from heal_action.project.project import Project
from heal_action.project.requires_python import oldest_python

_VERSION = re.compile(r"(?<![\w.-])3\.(\d+)(?![\w-])")
_HEALS_OLDEST = 11


class Job(NamedTuple):
    file: str
    name: str
    workflow: dict[str, Any]
    index_of_tests: int
    rows: list[dict[str, str]]
    """Its matrix, the row that suits heal best first."""

    @property
    def table(self) -> dict[str, Any]:
        return dict(lookup(self.workflow, ["jobs", self.name], dict))

    @property
    def steps(self) -> list[Any]:
        """Up to the one that runs the tests."""
        return list(lookup(self.table, ["steps"], list)[: self.index_of_tests + 1])

    @property
    def script(self) -> str:
        """What those steps run, in the first row."""
        known = self.rows[0]
        taken = [step for step in self.steps if not workflows.is_false(lookup(step, ["if"], str), known)]
        return workflows.render("\n".join(lookup(step, ["run"], str) for step in taken), known).replace("\\\n", " ")

    def is_on_linux(self, row: dict[str, str]) -> bool:
        return not re.search("windows|macos", workflows.render(str(self.table.get("runs-on")), row), re.IGNORECASE)

    def python(self, row: dict[str, str]) -> list[int]:
        """The minor versions that it sets up."""
        named = [lookup(step, ["with", "python-version"], str) for step in self.steps]
        known = row | {f"env.{name}": str(value) for name, value in lookup(self.workflow, ["env"], dict).items()}
        return [int(minor) for minor in _VERSION.findall(workflows.render(" ".join(named), known))]


def test_jobs(project: Project, top: Path) -> list[Job]:
    """The likeliest to be the main one first."""
    found = []
    for place in plan_of(project).test_steps:
        workflow = parse_yaml(read_text(top / place.file), place.file)
        rows = workflows.matrix_rows(lookup(workflow, ["jobs", place.job, "strategy", "matrix"], dict))
        job = Job(place.file, place.job, workflow, place.index, rows)
        ranks = [(not job.is_on_linux(row), _is_unusual(*row.values()), _rank(job.python(row))) for row in rows]
        found.append(job._replace(rows=[rows[index] for index in sorted(range(len(rows)), key=ranks.__getitem__)]))
    return sorted(
        found,
        key=lambda job: (
            bool(project.prefix)
            and project.prefix.rstrip("/") not in str(job.table) + str(job.workflow.get("defaults")),
            not job.is_on_linux(job.rows[0]),
            _is_unusual(job.file, job.name),
            -len(job.rows),
        ),
    )


def python_version(project: Project, top: Path, job: Job | None) -> str:
    for folder in (project.root, top):
        file = folder / ".python-version"
        if file.is_file() and (pinned := re.search(r"(?m)^(?:cpython[-@])?(3\.\d+(\.\d+)?)", read_text(file))):
            return pinned[1]
    allowed = list(range((oldest_python(project) or (3, 9))[1], 30))
    with suppress(InvalidSpecifier):
        wanted = SpecifierSet(lookup(project.pyproject, ["project", "requires-python"], str))
        allowed = [each for each in allowed if f"3.{each}" in wanted or f"3.{each}.99" in wanted] or allowed
    tested = [minor for row in job.rows for minor in job.python(row) if minor in allowed] if job else []
    return f"3.{min(tested or allowed, key=lambda minor: _rank([minor]))}"


def _rank(minors: Iterable[int]) -> tuple[bool, int]:
    """The oldest that heal itself runs on is best: pinned packages are the likeliest to have wheels for it."""
    return min(((minor < _HEALS_OLDEST, abs(minor - _HEALS_OLDEST)) for minor in minors), default=(True, 99))


def _is_unusual(*names: str) -> bool:
    words = "bench|e2e|integration|downstream|distribut|docs|nightly|lowest|minim|oldest|pypy"
    return bool(re.search(words, " ".join(names), re.IGNORECASE))
