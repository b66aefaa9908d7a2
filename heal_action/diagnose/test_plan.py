"""Decides what must pass: the configured commands, or else the tests that can reach the change."""

import re
from collections.abc import Collection

from heal_action.core.records import Command
from heal_action.execute.command_line import split
from heal_action.execute.session import Session
from heal_action.project.project import is_test

_UNTESTED_FILES = re.compile(
    r"\.(md|rst|png|svg|jpe?g|gif|pyi)$|(^|/)(LICEN[SC]E|AUTHORS|CHANGE|NOTICE|\.git|\.pre-commit|heal\.toml)[^.]*"
)


def plan(session: Session, paths: Collection[str]) -> tuple[Command, ...]:
    """The commands that verify a change to `paths`."""
    settings = session.settings
    if settings.no_run:
        return ()
    scripts = _scripts(session, paths)
    if settings.run:
        return (*(Command(split(line)) for line in settings.run), *scripts)
    if settings.junit:
        from heal_action.execute import junit

        paths = {*paths, *junit.failing_files(session.project.root / settings.junit, session.project)}
    # A repository of scripts is verified by running them.
    has_no_tests = scripts and not any(map(is_test, session.project.python_files))
    return scripts if has_no_tests else (*_tests(session, paths), *scripts)


def _scripts(session: Session, paths: Collection[str]) -> tuple[Command, ...]:
    if not any(script.idempotent for script in session.settings.scripts.values()):
        return ()
    from heal_action.diagnose import affected_scripts

    return tuple(affected_scripts.commands(session, paths))


def _tests(session: Session, paths: Collection[str]) -> tuple[Command, ...]:
    project = session.project
    relevant = [path for path in paths if path.endswith(".py") or not _UNTESTED_FILES.search(path)]
    everything = project.scope.everything or session.policy.tests_everything
    if not relevant and not everything:
        return ()
    from heal_action.analysis.import_graph import import_graph

    # Nothing says which tests read a data or configuration file.
    everything = everything or not all(path.endswith(".py") for path in relevant)
    reaching = project.python_files if everything else import_graph(session).reaching(relevant)
    deleted = {path for path in relevant if not (project.root / path).is_file()} if not everything else set()
    files = sorted(set(reaching) - deleted)
    tests = [path for path in files if is_test(path) and not path.endswith(("conftest.py", "__init__.py"))]
    if not tests:
        session.log.note(
            "execute", f"No tests {'were found' if everything else 'reach these files'}: not verified by tests."
        )
        return ()
    python = session.interpreter
    if not python.found:
        session.log.note("execute", "The project's Python was not found: not verified by tests. Pass --python.")
    elif python.has_module("pytest"):
        argv = (python.executable, "-m", "pytest", "-q", "-o", f"cache_dir={session.state.cache / 'pytest'}")
        return (Command(argv, discovered=True, tests=None if everything else tuple(files)),)
    elif modules := _unittest_modules(session, tests):
        return (Command((python.executable, "-m", "unittest", *modules), discovered=True),)
    else:
        session.log.note(
            "execute",
            f"pytest is not installed for {python.executable}: not verified by tests. Pass --python or --run.",
        )
    return ()


def _unittest_modules(session: Session, tests: list[str]) -> list[str]:
    """Those that unittest can run, unless the suite needs pytest."""
    sources = [source for path in tests if (source := session.project.readable(path))]
    if any(re.search(r"^\s*(import|from) pytest\b", source.text, re.MULTILINE) for source in sources):
        return []
    return [source.path for source in sources if "TestCase" in source.text and "def test" in source.text]
