"""The settings of checkers and test runners are not a repair's to change. A project's dependencies are."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from heal_action.project.config_files import MalformedError, parse_ini, parse_toml
from heal_action.project.source import Source
from heal_action.verify.guards.revision import Revision

_SETTINGS_FILE = re.compile(
    r"(^|/)(\.?ruff\.toml|\.?mypy\.ini|\.?pytest\.(ini|toml)|tox\.(ini|toml)|\.flake8|\.?pylintrc(\.toml)?|heal\.toml"
    r"|\.coveragerc|\.isort\.cfg|\.bandit|pyrightconfig\.json|\.pre-commit-config\.yaml|\.github/workflows/.*)$"
)
_RECIPE_FILE = re.compile(r"(^|/)(noxfile\.py|(site|user)customize\.py|(GNU)?[Mm]akefile|[Jj]ustfile|\.gitignore)$")
_CHECKERS = re.compile(
    r"(tool:)?(ruff|mypy|pytest|(based)?pyright|ty|pyrefly|pylint|flake8|pycodestyle|pydocstyle|bandit|black|isort"
    r"|coverage|heal|tox|testenv|nosetests|poe|taskipy|aliases)\b"
)
_LEAVES_OUT = re.compile(r"ignore|exclude|disable|deselect|skip|known-failing|omit")
_PYTEST_HOOKS = re.compile(r"\bdef pytest_\w+|\bcollect_ignore\w*|\bpytest_plugins\b|\bautouse *= *True")


def objections(revision: Revision) -> Iterator[str]:
    for path in revision.names:
        name = path.rpartition("/")[2]
        if _SETTINGS_FILE.search(path) or (_RECIPE_FILE.search(path) and not revision.candidate.mechanical):
            yield f"{path} configures a checker"
        elif name in _READERS and _alters_checks(revision.before, revision.after, _READERS[name]):
            yield f"it changes the settings of a checker or test runner in {path}"
        elif name == "conftest.py" and revision.before.tree:
            old, new = (_PYTEST_HOOKS.findall(text) for text in (revision.removed, revision.added))
            if len(old) != len(new):
                yield f"it changes how pytest collects or judges tests in {path}"


def changes_checks(before: Source, after: Source) -> bool:
    """For an author's change. A new file counts only if it leaves something out, and a comment never does."""
    name = after.path.rpartition("/")[2]
    is_about_checks = _SETTINGS_FILE.search(after.path) and not name.endswith((".yml", ".yaml"))
    if not (is_about_checks or name in _READERS) or not (before.exists or _LEAVES_OUT.search(after.text)):
        return False
    return _alters_checks(before, after, _READERS.get(name, lambda text: re.sub(r"(?m)^\s*#.*", "", text).split()))


def _alters_checks(before: Source, after: Source, read: Callable[[str], object]) -> bool:
    try:
        return read(before.text) != read(after.text)
    except (ValueError, AttributeError, MalformedError):
        # A file that cannot be read may have its punctuation repaired, and no more.
        return re.findall(r"\w+", before.text) != re.findall(r"\w+", after.text)


def _pyproject(text: str) -> dict[str, Any]:
    return {name: table for name, table in parse_toml(text).get("tool", {}).items() if _CHECKERS.match(name)}


def _setup_cfg(text: str) -> dict[str, Any]:
    return {name.removeprefix("tool:"): table for name, table in parse_ini(text).items() if _CHECKERS.match(name)}


def _package_json(text: str) -> list[object]:
    return [json.loads(text).get(key) for key in ("scripts", "jest", "eslintConfig")]


_READERS = {"pyproject.toml": _pyproject, "setup.cfg": _setup_cfg, "package.json": _package_json}
