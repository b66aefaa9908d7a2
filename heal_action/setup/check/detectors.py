"""Plants a fault for each detector in a scratch project, and diagnoses it with the real project's tools."""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from heal_action.core.errors import ToolError
from heal_action.core.settings import ENGINES, Engine, Scope, Settings
from heal_action.diagnose import test_plan
from heal_action.diagnose.diagnoser import Diagnoser
from heal_action.execute.runner import Runner
from heal_action.execute.session import Session
from heal_action.project.project import Project
from heal_action.setup.check import inventory
from heal_action.setup.check.inventory import Result
from heal_action.state.folder import State

SECONDS = 300
_SILENT = "It reported nothing."


class Canary(NamedTuple):
    fault: str
    detector: str
    """The `source` of the finding that must appear."""
    code: str
    text: str
    set_up: tuple[str, str] | None = None
    """The name and text of a file that turns the detector on."""


_FAILING_TEST = """\
import unittest


class Canary(unittest.TestCase):
    def test_sum(self):
        self.assertEqual(1 + 1, 3)
"""
_IS_LITERAL = 'print(input() is "yes")\n'
SYNTAX = Canary("a syntax error", "compiler", "SyntaxError", "def broken(:\n    pass\n")
LINT = Canary("a lint error", "ruff", "F632", _IS_LITERAL, ("ruff.toml", 'lint.select = ["F"]\n'))
TYPES = Canary("a type error", "mypy", "assignment", 'size: int = "large"\n', ("mypy.ini", "[mypy]\n"))
TEST = Canary("a failing test", "run", "AssertionError", _FAILING_TEST)
FLAKE8 = Canary("a lint error", "flake8", "F632", _IS_LITERAL, (".flake8", "[flake8]\n"))
PYLINT = Canary("a lint error", "pylint", "R0123", _IS_LITERAL, (".pylintrc", "[MAIN]\n"))


def chosen(session: Session, *, everything: bool) -> list[Canary]:
    """For the detectors that a run here relies on. With `everything`, also mypy where the project does not use it."""
    settings = session.settings

    def is_used(name: str) -> bool:
        return inventory.is_set_up(session, name) and bool(inventory.checker(session, name))

    lints, may_run = settings.wants("lint"), not settings.no_run and session.interpreter.found
    wanted = {
        SYNTAX: settings.wants("syntax"),
        LINT if inventory.is_set_up(session, "ruff") else LINT._replace(set_up=None): lints and settings.uses("ruff"),
        FLAKE8: lints and is_used("flake8"),
        PYLINT: lints and may_run and is_used("pylint"),
        TYPES: settings.wants("types")
        and (inventory.is_set_up(session, "mypy") or (everything and settings.uses("mypy"))),
        TEST: may_run,
    }
    return [canary for canary, is_wanted in wanted.items() if is_wanted]


def release(session: Session, canaries: Sequence[Canary]) -> Iterator[Result]:
    """Each gets a project of its own, so that no detector can stand in for another."""
    return (_result(session, canary) for canary in canaries)


def _result(session: Session, canary: Canary) -> Result:
    name = {"compiler": "the compiler", "run": "the test run"}.get(canary.detector, canary.detector)
    try:
        missed = _why_missed(session, canary)
        if missed and canary is TEST and missed != _SILENT:
            # Plugins and options that are meant for the real project may keep pytest from starting in another.
            missed = _why_missed(session, canary, plain_pytest=True)
    except ToolError as error:
        missed = str(error)
    if not missed:
        return Result(name, True, f"saw {canary.fault}")
    is_python = canary.detector in ("compiler", "run")
    program = session.interpreter.executable if is_python else inventory.checker(session, canary.detector)
    cure = "Check that environment, and PYTEST_ADDOPTS" if canary is TEST else "Reinstall it"
    used = f" heal used {program}. {cure}, then run `heal check`." if program else ""
    return Result(name, False, f"missed {canary.fault} that heal planted. {missed}{used}")


def _why_missed(real: Session, canary: Canary, *, plain_pytest: bool = False) -> str:
    """Empty if the fault was seen."""
    with tempfile.TemporaryDirectory(dir=real.folder, ignore_cleanup_errors=True) as folder:
        session = _scratch(real, canary, Path(folder))
        if plain_pytest:
            session.interpreter.environment.update(
                PYTEST_ADDOPTS="", PYTEST_PLUGINS="", PYTEST_DISABLE_PLUGIN_AUTOLOAD="1"
            )
        runner = Runner(session, test_plan.plan(session, session.project.touched))
        diagnosis = Diagnoser(session, runner).first()
    if any((each.source, each.code) == (canary.detector, canary.code) for each in diagnosis.findings):
        return ""
    instead = [f"It reported {each.code}: {each.message[:200]}." for each in diagnosis.failures]
    return " ".join(instead or ([] if canary is TEST else session.log.notes)) or _SILENT


def _scratch(real: Session, canary: Canary, folder: Path) -> Session:
    root = folder / "project"
    root.mkdir()
    planted = ("test_canary.py" if canary is TEST else "canary.py", canary.text)
    for name, text in filter(None, [planted, ("pytest.ini", ""), canary.set_up]):
        (root / name).write_text(text, encoding="utf-8")
    project = Project(root, Scope(everything=True))
    # Even if the temporary folder lies in a repository, this project has no history, and leaves no state.
    project.git = project.git_changes = None
    settings = Settings(
        python=real.interpreter.executable if real.interpreter.found else "",
        no_run=canary not in (TEST, PYLINT),
        pass_env=real.settings.pass_env,
        engines={name: Engine(name == canary.detector, SECONDS) for name in ENGINES},
        max_time=SECONDS + 60,
        timeout=SECONDS,
    )
    return Session(project, settings, State(folder / "state"), folder)
