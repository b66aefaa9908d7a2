"""Puts each checker's sample fault in a scratch project, and diagnoses it with the real project's tools."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from heal_action import __version__
from heal_action.core.errors import HealError, ToolError
from heal_action.core.settings import Engine, Scope, Settings
from heal_action.diagnose import engines, failures, test_plan
from heal_action.diagnose.checkers import SampleFault, discover
from heal_action.diagnose.diagnoser import Diagnoser
from heal_action.execute.runner import Runner
from heal_action.execute.session import Session
from heal_action.project.files import digest, write_atomically
from heal_action.project.project import Project
from heal_action.setup.check import inventory
from heal_action.setup.check.inventory import Result
from heal_action.state.folder import State

SECONDS = 300
CACHE = "canaries-1"
"""action.yml caches this path. Another name would be another cache, without the stored history."""
_SILENT = "It reported nothing."
_FAILING_TEST = """\
import unittest


class Sample(unittest.TestCase):
    def test_sum(self):
        self.assertEqual(1 + 1, 3)
"""
_SYNTAX = SampleFault("a syntax error", "syntax", "SyntaxError", "def broken(:\n    pass\n")
_TEST = SampleFault("a failing test", "logic", "AssertionError", _FAILING_TEST)


class Sample(NamedTuple):
    source: str
    """Of the finding that must appear."""
    fault: SampleFault
    program: str | None
    runs_code: bool = False


def require(root: Path, settings: Settings) -> None:
    """Raises `HealError` if a checker that this project relies on misses its sample fault."""
    with inventory.session_for(root, settings) as session:
        samples = select(session, everything=False)
        programs = dict.fromkeys([session.interpreter.executable, *(sample.program for sample in samples)])
        tools = inventory.fingerprints(session, programs)
        key = digest(repr((__version__, samples, tools)).encode(errors="replace")).encode()
        store = session.state.cache / CACHE
        with suppress(OSError):
            if store.read_bytes() == key:
                return
        if missed := [result for result in run(session, samples) if not result.ok]:
            faults = " ".join(f"{result.subject}: {result.detail}" for result in missed)
            raise HealError(f"heal's self-test failed, so a clean result would mean nothing. {faults}")
        with suppress(OSError):
            store.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(store, key, durable=False)


def select(session: Session, *, everything: bool) -> list[Sample]:
    """For the checkers that a run here relies on. With `everything`, also for the others that come with heal."""
    settings, python = session.settings, session.interpreter
    samples = [Sample("compiler", _SYNTAX, python.executable)]
    for check in discover():
        if not (tool := check.tool) or not (fault := tool.sample) or not settings.uses(check.name):
            continue
        is_used, program = inventory.is_used(session, check), tool.locate(session)
        if tool.has_defaults and not is_used:
            samples.append(Sample(check.name, replace(fault, configuration={}), program, tool.imports_project))
        elif (is_used and program) or (tool.bundled and (is_used or everything)):
            samples.append(Sample(check.name, fault, program, tool.imports_project))
    samples = [sample for sample in samples if settings.wants(sample.fault.family)]
    samples.append(Sample(failures.SOURCE, _TEST, python.executable, runs_code=True))
    return [sample for sample in samples if not sample.runs_code or (python.found and not settings.no_run)]


def run(session: Session, samples: Sequence[Sample]) -> Iterator[Result]:
    """Each gets a project of its own, so that no checker can stand in for another."""
    return (_result(session, sample) for sample in samples)


def _result(session: Session, sample: Sample) -> Result:
    name = {"compiler": "the compiler", failures.SOURCE: "the test run"}.get(sample.source, sample.source)
    try:
        missed = _why_missed(session, sample)
        if missed and sample.fault is _TEST and missed != _SILENT:
            # Plugins and options that are meant for the real project may keep pytest from starting in another.
            missed = _why_missed(session, sample, plain_pytest=True)
    except ToolError as error:
        missed = str(error)
    if not missed:
        return Result(name, True, f"saw {sample.fault.description}")
    cure = "Check that environment, and PYTEST_ADDOPTS" if sample.fault is _TEST else "Reinstall it"
    used = f" heal used {sample.program}. {cure}, then run `heal check`." if sample.program else ""
    return Result(name, False, f"missed {sample.fault.description} in a sample file. {missed}{used}")


def _why_missed(real: Session, sample: Sample, *, plain_pytest: bool = False) -> str:
    """Empty if the fault was seen."""
    with tempfile.TemporaryDirectory(dir=real.folder, ignore_cleanup_errors=True) as folder:
        session = _scratch(real, sample, Path(folder))
        if plain_pytest:
            session.interpreter.environment.update(
                PYTEST_ADDOPTS="", PYTEST_PLUGINS="", PYTEST_DISABLE_PLUGIN_AUTOLOAD="1"
            )
        runner = Runner(session, test_plan.plan(session, session.project.touched))
        diagnosis = Diagnoser(session, runner).first()
    if any((finding.source, finding.code) == (sample.source, sample.fault.code) for finding in diagnosis.findings):
        return ""
    instead = [f"It reported {failure.code}: {failure.message[:200]}." for failure in diagnosis.failures]
    instead += [check.explanation for check in session.checks.values() if not check.ran and sample.fault is _TEST]
    return " ".join(instead or ([] if sample.fault is _TEST else session.log.notes)) or _SILENT


def _scratch(real: Session, sample: Sample, folder: Path) -> Session:
    root, fault = folder / "project", sample.fault
    root.mkdir()
    files = {"test_sample.py" if fault is _TEST else "sample.py": fault.text, "pytest.ini": "", **fault.configuration}
    for name, text in files.items():
        (root / name).write_text(text, encoding="utf-8")
    project = Project(root, Scope(everything=True))
    # Even if the temporary folder lies in a repository, this project has no history, and leaves no state.
    project.git = project.git_changes = None
    settings = Settings(
        python=real.interpreter.executable if real.interpreter.found else "",
        no_run=not sample.runs_code,
        pass_env=real.settings.pass_env,
        engines={name: Engine(name == sample.source, SECONDS) for name in engines.names()},
        max_time=SECONDS + 60,
        timeout=SECONDS,
    )
    return Session(project, settings, State(folder / "state"), folder)
