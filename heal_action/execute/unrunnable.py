"""Tells tests that could not run, for want of an environment, from tests that failed."""

import re

from msgspec.structs import replace

from heal_action.core.lazy_regex import lazy_regex
from heal_action.core.memo import memoize
from heal_action.core.records import Command, CommandRun, Failure
from heal_action.execute.session import Session
from heal_action.project.checks import plan_of
from heal_action.project.dependencies import Declarations, install_advice, normalised
from heal_action.project.project import is_test

NO_TESTS_COLLECTED = 5
USAGE_ERROR = 4
_MISSING_PLUGIN = lazy_regex(r"unrecognized arguments: .*|Missing required plugins: .*|Unknown config option: .*")
_NO_CONNECTION = lazy_regex(
    r"connection refused|could not connect|can't connect|could not translate host|name or service not known"
    r"|name resolution|nodename nor servname|connect call failed|is the server running",
    re.IGNORECASE,
)
_PYTEST_SETTINGS = ("pyproject.toml", "pytest.ini", "pytest.toml", "setup.cfg", "tox.ini", "conftest.py")

Reasons = dict[str, str]
"""Each cause, with its cure."""


def excused(session: Session, run: CommandRun) -> tuple[CommandRun, Reasons]:
    """The run without what its environment kept from running, and why."""
    if run.killed:
        return run, {}
    if run.ok:
        is_empty = (
            not (run.outcomes or run.partial or run.unaffected or run.cut)
            and _has_tests(session)
            and _collected_nothing(run)
        )
        return run, {"no tests were collected": "Name the command that runs them in `checks`."} if is_empty else {}
    if not run.failures:
        # Beside a change to pytest's settings, an unknown option may be a slip.
        missing = _MISSING_PLUGIN.search(run.output) if run.status == USAGE_ERROR else None
        if missing and not _is_in_the_change(session, missing[0].partition(": ")[2].split()):
            return replace(run, ok=True), {f"pytest lacks a plugin ({missing[0].strip()[:200]})": _cure(session)}
        return run, {}
    found = {
        test: why for test, failure in run.failures.items() if (why := reason(session, run.command, test, failure))
    }
    failures = {test: failure for test, failure in run.failures.items() if test not in found}
    outcomes = {test: outcome for test, outcome in run.outcomes.items() if test not in found}
    return replace(run, ok=not failures, failures=failures, outcomes=outcomes), dict(found.values())


def _cure(session: Session) -> str:
    return install_advice(session.project, "the project and its test dependencies")


def _collected_nothing(run: CommandRun) -> bool:
    return run.status == NO_TESTS_COLLECTED or bool(re.search(r"^Ran 0 tests", run.output, re.MULTILINE))


def _has_tests(session: Session) -> bool:
    project = session.project
    files = filter(is_test, project.python_files)
    return bool(plan_of(project).of("tests")) or any("def test" in project.text(path) for path in files)


def _is_in_the_change(session: Session, words: list[str]) -> bool:
    project = session.project
    changed = [change.new for change in project.changes if change.new and change.new.endswith(_PYTEST_SETTINGS)]
    for path in changed:
        before = base.text if (base := project.base_source(path)) else ""
        if any((word in project.text(path)) != (word in before) for word in words):
            return True
    return False


def reason(session: Session, command: Command, test: str, failure: Failure) -> tuple[str, str] | None:
    """The cause and the cure, if this failure is for want of an environment."""
    services = command.services
    if services and _cannot_connect(failure):
        return f"they need {' and '.join(services)}, which CI starts for them", "Start that, and run heal again."
    is_collection = "::" not in test and (not test or test.endswith(".py") or "_FailedTest" in test)
    # Where heal may install, a missing package is a fault that it repairs.
    is_missing = is_collection and failure.exception == "ModuleNotFoundError" and not session.policy.may_install
    if is_missing and failure.name.isidentifier() and _is_not_installed(session, failure.name):
        return f"{failure.name} is not installed for {session.interpreter.executable}", _cure(session)
    return None


def _cannot_connect(failure: Failure | None) -> bool:
    return failure is not None and bool(_NO_CONNECTION.search(failure.message) or _cannot_connect(failure.cause))


@memoize
def _is_not_installed(session: Session, module: str) -> bool:
    """Whether it is a package that the project declares, or the project itself, and the environment lacks it."""
    project, installed, name = session.project, session.interpreter.packages(), normalised(module)
    declared = Declarations(project)
    absent = {each.name for each in declared.all} - installed.keys()
    if any(name in (each, each.removeprefix("py"), each.removeprefix("python-")) for each in absent):
        return True
    own = normalised(str(declared.pyproject.get("project", {}).get("name", "")))
    is_new = any(change.new == f"src/{module}/__init__.py" and change.old != change.new for change in project.changes)
    return bool(own) and own not in installed and (project.root / "src" / module).is_dir() and not is_new
