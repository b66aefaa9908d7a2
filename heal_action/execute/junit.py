"""Reads the JUnit XML of an earlier test run, so that the suite need not be run to find its failures."""

import re
from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from msgspec.structs import replace

from heal_action.core.errors import HealError
from heal_action.core.memo import memoize
from heal_action.core.records import Command, CommandRun, Failure, Outcome
from heal_action.execute import tracebacks
from heal_action.execute.runner import Runner
from heal_action.execute.session import Session
from heal_action.project.project import Project

MAX_BYTES = 200 * 2**20

# pytest-xdist's `--dist loadgroup` adds this to a test's name.
_GROUP = re.compile(r"@[^\[\]]*$")


def first_run(session: Session, runner: Runner, command: Command) -> CommandRun | None:
    """None if the results are another command's. Failed tests are run again, so that the probe sees their values."""
    project, settings = session.project, session.settings
    if command != test_command(runner.commands):
        return None
    given = read(project.root / settings.junit, project, command)
    outcomes = {test: outcome for test, outcome in given.outcomes.items() if not settings.is_known_failing(test)}
    failures = {test: failure for test, failure in given.failures.items() if test in outcomes}
    if failures:
        again = runner.run(command, failures if "pytest" in " ".join(command.argv) else None)
        if not again.partial:  # It is not pytest, so all of it has run.
            return again
        failures = {test: again.failures.get(test, failure) for test, failure in failures.items()}
    return replace(given, ok=not failures, outcomes=outcomes, failures=failures)


def test_command(commands: Sequence[Command]) -> Command:
    """The command whose results a JUnit file holds."""
    runners = (command for command in commands if {"pytest", "unittest"} & {Path(word).stem for word in command.argv})
    return next(runners, commands[-1])


def read(path: Path, project: Project, command: Command) -> CommandRun:
    """As if `command` had just been run. Tests that are not this project's are left out."""
    root, files = _parsed(path), _Files(project)
    named = [(test, case) for case in root.iter("testcase") if (test := files.test_id(case))]
    if not named:
        raise HealError(f"{path} holds no test of {project.root}. Give --junit the file of `pytest --junitxml FILE`.")
    outcomes: dict[str, Outcome] = {}
    failures: dict[str, Failure] = {}
    seconds = 0.0
    for test, case in named:
        if test in failures:
            continue
        problem = next((child for child in case if child.tag in ("failure", "error")), None)
        outcomes[test] = "failed" if problem is not None else "passed" if case.find("skipped") is None else "skipped"
        seconds += _seconds(case)
        if problem is not None:
            failure = tracebacks.parse(problem.text or "") or Failure("Failed", problem.get("message", "")[:2000])
            failures[test] = tracebacks.with_project_paths(failure, files.project_path)
    return CommandRun(command, int(bool(failures)), not failures, seconds=seconds, outcomes=outcomes, failures=failures)


def _parsed(path: Path) -> Element:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise HealError(f"{path} is over {MAX_BYTES // 2**20} MB. Leave out --junit, and heal runs the tests.")
        return ElementTree.parse(path).getroot()
    except OSError as error:
        raise HealError(f"{path} could not be read: {error.strerror}. Make it with `pytest --junitxml FILE`.") from None
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise HealError(f"{path} is not JUnit XML: {error}. Was the test run cut short?") from None


def _seconds(case: Element) -> float:
    text = case.get("time", "")
    return float(text) if text.replace(".", "", 1).isdecimal() else 0.0


class _Files:
    """Finds the project's files by the names that another job, in another folder, gave them."""

    def __init__(self, project: Project) -> None:
        self._paths = set(project.files)
        self._prefix = project.prefix.replace("/", ".")
        self._by_dotted: dict[str, list[str]] = {}
        for path in project.files:
            parts = path.removesuffix(".py").split("/")
            for start in range(len(parts) if path.endswith(".py") else 1):
                self._by_dotted.setdefault(".".join(parts[start:]), []).append(path)

    def test_id(self, case: Element) -> str | None:
        classname, name = case.get("classname", ""), _GROUP.sub("", case.get("name", ""))
        if not classname:  # A file that could not be collected.
            return self._parent_id(name)
        found = self._parent_id(classname)
        return found and f"{found}::{name}"

    @memoize
    def _parent_id(self, dotted: str) -> str | None:
        """`tests.test_a.TestB` is `tests/test_a.py::TestB`. pytest's root may lie above or below the project's."""
        for parts in (dotted.split("."), dotted.removeprefix(self._prefix).split(".")):
            for end in range(len(parts), 0, -1):
                module = ".".join(parts[:end])
                paths = self._by_dotted.get(module, [])
                exact = [path for path in paths if path.removesuffix(".py").replace("/", ".") == module]
                if len(exact or paths) == 1:
                    return "::".join([(exact or paths)[0], *parts[end:]])
        return None

    def project_path(self, path: str) -> str | None:
        if re.search(r"[/\\](?:site-packages|dist-packages|lib[/\\]python3[.\d]*|Lib)[/\\]", path):
            return None
        parts = path.replace("\\", "/").split("/")
        endings = ("/".join(parts[start:]) for start in range(len(parts)))
        return next((ending for ending in endings if ending in self._paths), None)
