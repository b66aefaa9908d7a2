"""What heal needs for this project, whether it is there, and how to get it. No request leaves the machine."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from heal_action.core.errors import ToolError
from heal_action.core.settings import Scope, Settings
from heal_action.diagnose import test_plan
from heal_action.diagnose.checkers import Check, discover
from heal_action.execute import command_line
from heal_action.execute.session import Session
from heal_action.project.dependencies import locked_install
from heal_action.project.project import Project, is_test
from heal_action.state.folder import State

VERSION_SECONDS = 60


class Result(NamedTuple):
    subject: str
    ok: bool | None
    """None for what is absent and need not be there."""
    detail: str


@contextmanager
def session_for(root: Path, settings: Settings) -> Iterator[Session]:
    """A session that is not recorded as a run."""
    with tempfile.TemporaryDirectory(prefix="heal-check-", ignore_cleanup_errors=True) as folder:
        project = Project(root, Scope(everything=True), settings.exclude, settings.checks)
        yield Session(project, settings, State.of(root, project.git), Path(folder).resolve())


def check_tools(session: Session) -> Iterator[Result]:
    git = shutil.which("git")
    yield _program(session, "git", git, "Install git; without it heal cannot tell what changed.")
    yield from _python(session)
    listed = set()
    for check in discover():
        if (tool := check.tool) and tool.name not in listed and (tool.bundled or is_used(session, check)):
            listed.add(tool.name)
            cure = _how_to_install(session, tool.name)
            result = _program(session, tool.name, tool.locate(session), cure)
            unused = result._replace(ok=result.ok or None, detail=f"{result.detail} (not set up in this project)")
            yield result if tool.has_defaults or is_used(session, check) else unused
    yield _model(session.settings.model)
    yield _github()


def is_used(session: Session, check: Check) -> bool:
    """Whether the project sets its tool up, and has not turned it off."""
    return bool(check.tool and check.tool.is_set_up(session.project)) and session.settings.uses(check.name)


def fingerprints(session: Session, programs: Iterable[str | None]) -> list[object]:
    """Everything that could change whether a sample fault is found."""
    python = session.interpreter
    found: list[object] = [(path, os.path.getsize(path), _version(session, path)) for path in programs if path]
    variables = {name: value for name, value in python.environment.items() if re.match("PYTEST_[AP]|RUFF|MYPY", name)}
    return [*found, python.packages(), variables]


def _how_to_install(session: Session, name: str) -> str:
    if command := locked_install(session.project):
        return f"Declare {name} as a development dependency, and run `{command}`."
    return f"Install it with `{session.interpreter.executable} -m pip install {name}`."


def _version(session: Session, program: str) -> str:
    try:
        done = session.run_tool([program, "--version"], seconds=VERSION_SECONDS)
    except ToolError:
        return ""
    found = re.search(r"\d+\.\d+[\w.]*", done.output)
    return found[0] if found and not done.status else ""


def _program(session: Session, name: str, path: str | None, cure: str) -> Result:
    if not path:
        return Result(name, False, f"Not found. {cure}")
    if not (version := _version(session, path)):
        return Result(name, False, f"{path} does not print its version, so it may be broken. {cure}")
    return Result(name, True, f"{version} at {path}")


def _python(session: Session) -> Iterator[Result]:
    python, cure = session.interpreter, "Pass --python with Python 3.9 or later, or create `.venv`."
    result = _program(session, "Python", python.executable if python.found else None, cure)
    try:
        is_usable = bool(result.ok) and python.version >= (3, 9)
    except ToolError:
        is_usable = False
    if is_usable:
        yield from (result, *_test_runner(session))
    else:
        yield Result("Python", False, f"{result.detail} cannot be used. {cure}") if result.ok else result


def _test_runner(session: Session) -> Iterator[Result]:
    python, settings = session.interpreter, session.settings
    for line in settings.run:
        program = command_line.split(line)[0]
        if program in ("python", "python3") or session.find_tool(program) or (session.project.root / program).is_file():
            yield Result("tests", True, line)
        else:
            yield Result("tests", False, f"`{program}` was not found. Install it, or correct `run`.")
    if settings.run:
        return
    if settings.no_run:
        yield Result("tests", None, "Not run, because `no-run` is set.")
    elif python.has_module("pytest"):
        yield Result("tests", True, f"pytest {python.packages().get('pytest', '')}".rstrip())
    elif test_plan.plan(session, session.project.touched):
        yield Result("tests", True, "unittest")
    else:
        is_needed = any(map(is_test, session.project.python_files))
        cure = _how_to_install(session, "pytest")
        yield Result("tests", False if is_needed else None, f"pytest was not found. {cure}")


def _model(spec: str) -> Result:
    kind = spec.partition(":")[0]
    if not spec:
        return Result("model", None, "None is set, and none is needed. Set HEAL_MODEL to use one.")
    if kind == "claude-code":
        if found := shutil.which("claude"):
            return Result("model", True, f"{spec} at {found}")
        return Result("model", False, "`claude` is not on PATH. Install Claude Code.")
    from heal_action.llm.backends import web

    try:
        url, _ = web.endpoint(import_module(f"{web.__package__}.{kind}").URL, f"{kind.upper()}_API_KEY")
    except ToolError as error:
        return Result("model", False, str(error))
    return Result("model", True, f"{spec} at {url} (not contacted)")


def _github() -> Result:
    variable = next((name for name in ("GITHUB_TOKEN", "GH_TOKEN") if os.environ.get(name)), None)
    if not variable:
        return Result("GitHub", None, "No token is set. For pull requests, set GITHUB_TOKEN or run `gh auth login`.")
    if not find_spec("github"):
        return Result("GitHub", None, "PyGithub is missing. For pull requests, install heal-action[github].")
    return Result("GitHub", True, f"a token in {variable} (not tried)")
