"""Chooses a runner for a project that declares none. The runner's own rules then find the tests."""

import ast
import re

from heal_action.diagnose.suites.suite import Suite, suite
from heal_action.execute.session import Session
from heal_action.project.project import Project, is_test

_PYTEST_FILES = ("pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml")
_PYTEST_SECTION = re.compile(r"^\W?\[(tool[:.])?pytest[].]", re.MULTILINE)
_PYTEST_DEFAULT = re.compile(r"(^|/)(test_[^/]*|[^/]*_test)\.py$")
_HAS_TESTS = re.compile(r"def test|>>> ")
_IMPORTS_PYTEST = re.compile(r"^\s*(import|from) pytest\b", re.MULTILINE)
_STARTS_DJANGO = {"execute_from_command_line", "call_command"}
_ONLY_PREPARES = {
    *("setdefault", "get", "getenv", "insert", "append", "extend", "abspath", "dirname", "join", "realpath", "Path"),
    *("resolve", "str", "bool", "len", "list", "dict", "print", "exit", "chdir", "setup", "configure"),
    *("simplefilter", "filterwarnings", "get_runner", "DiscoverRunner", "TestRunner", "run_tests"),
}


def suites(session: Session) -> list[Suite]:
    project = session.project
    files = [path for path in project.python_files if is_test(path)]
    is_configured = any((project.root / name).is_file() for name in _PYTEST_FILES) or bool(
        _PYTEST_SECTION.search(project.text("pyproject.toml", "setup.cfg", "tox.ini"))
    )
    if not (files or is_configured):
        return []
    has_pytest = session.interpreter.has_module("pytest")
    django = _django(session)
    settings_text = project.text(*_PYTEST_FILES, "pyproject.toml", "setup.cfg", "tox.ini", "conftest.py")
    uses_pytest = is_configured or any(path.endswith("conftest.py") for path in files)
    uses_plugin = uses_pytest and (session.interpreter.has_module("pytest_django") or "DJANGO_" in settings_text)
    if django and not uses_plugin and not _IMPORTS_PYTEST.search(project.text(*files)):
        return django
    if has_pytest and (is_configured or any(map(_PYTEST_DEFAULT.search, files))):
        return [suite(session, "pytest")]
    modules = [path for path in files if _HAS_TESTS.search(project.text(path))]
    if modules and all("TestCase" in text and not _IMPORTS_PYTEST.search(text) for text in map(project.text, modules)):
        return [suite(session, "unittest", *modules)]
    return [suite(session, "pytest")] if modules or is_configured else []


def _django(session: Session) -> list[Suite]:
    project = session.project
    for script in ("runtests.py", "tests/runtests.py", "run_tests.py"):
        if only_runs_django_tests(project.text(script)):
            return [suite(session, "django-test", program=(script,))]
    if _is_manage_script(project):
        return [suite(session, "django-test", "--noinput", program=("manage.py", "test"))]
    return []


def _is_manage_script(project: Project) -> bool:
    return "execute_from_command_line" in project.text("manage.py")


def only_runs_django_tests(text: str) -> bool:
    """Whether a script starts Django's test runner, and calls nothing else but what sets that up."""
    try:
        nodes = list(ast.walk(ast.parse(text)))
    except (SyntaxError, ValueError):
        return False
    called = {_called(node) for node in nodes if isinstance(node, ast.Call)}
    own = {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    commands = [node for node in nodes if isinstance(node, ast.Call) and _called(node) in _STARTS_DJANGO]
    names_test = len(commands) == 1 and any(isinstance(node, ast.Constant) and node.value == "test" for node in nodes)
    starts_tests = names_test if commands else "run_tests" in called - own
    return "django" in text and starts_tests and called <= own | _STARTS_DJANGO | _ONLY_PREPARES


def _called(call: ast.Call) -> str:
    return str(getattr(call.func, "attr", None) or getattr(call.func, "id", ""))
