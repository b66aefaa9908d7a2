"""Recommends the check that would have caught a repaired fault sooner, if the project lacks it."""

import re
from collections.abc import Iterator, Sequence

from heal_action.core.report import ErrorRecord, RepairRecord
from heal_action.diagnose import ruff_tool
from heal_action.execute.session import Session
from heal_action.project import declared_checks
from heal_action.project.project import Project

_LINTERS = ("ruff", "flake8", "pyflakes", "pylint")
_TYPE_CHECKERS = ("mypy", "pyright", "basedpyright", "pyrefly", "pytype", "ty")
_SETTINGS_FILES = ("pyproject.toml", "setup.cfg", "tox.ini", "pytest.ini", "mypy.ini", ".mypy.ini")


def recommendations(session: Session, fixes: Sequence[RepairRecord], errors: Sequence[ErrorRecord] = ()) -> list[str]:
    types = {error.id: error.error_type for error in errors}
    checks = (check for fix in fixes for check in _missing_checks(session, fix, types.get(fix.error_id, "")))
    unreached = (
        f"Add a test that reaches {fix.changes[0].path}:{fix.changes[0].line}."
        for fix in fixes
        if fix.proof.reached is False and fix.family not in ("lint", "types", "refactor") and fix.changes
    )
    return list(filter(None, (next(checks, ""), next(unreached, ""))))


def _missing_checks(session: Session, fix: RepairRecord, error_type: str) -> Iterator[str]:
    """Best first."""
    project, in_hook = session.project, session.policy.in_hook
    if fix.family == "drift" and not declared_checks.has_scheduled_workflow(project):
        yield "Run the tests on a schedule, to catch a breaking release early: `heal init --workflow nightly`."
    if fix.family == "drift" and not _filters_warnings(project):
        yield "To hear of removals in advance, run the tests with `-W error::DeprecationWarning`."
    is_static = fix.family == "syntax" or error_type in ("F821", "F822", "NameError")
    if is_static and not in_hook and not _has_linter(project):
        yield "`ruff check` finds this kind of fault without running anything. Add it, or run `heal init --hook`."
    if (is_static or fix.family == "lint") and not in_hook and not (project.root / declared_checks.PRE_COMMIT).exists():
        yield "A pre-commit hook would have caught this before the commit: `heal init --hook`."
    needs_types = fix.family == "names" and error_type in ("AttributeError", "TypeError", "ImportError")
    if needs_types and not _has_type_checker(project):
        yield "A type checker such as mypy finds wrong attributes, imports and calls on lines that no test runs."


def _filters_warnings(project: Project) -> bool:
    text = "\n".join([_settings_text(project), *declared_checks.commands(project, "error")])
    return bool(re.search(r"filterwarnings|-W ?error", text))


def _has_linter(project: Project) -> bool:
    has_heal = declared_checks.hooks(project, "heal", "heal-static", "heal-push")
    return bool(has_heal) or declared_checks.uses(project, *_LINTERS) or ruff_tool.configuration(project) is not None


def _has_type_checker(project: Project) -> bool:
    is_named = re.search(rf"\b({'|'.join(_TYPE_CHECKERS)})\b", _settings_text(project))
    is_configured = is_named or (project.root / "pyrightconfig.json").exists()
    return bool(is_configured) or declared_checks.uses(project, *_TYPE_CHECKERS)


def _settings_text(project: Project) -> str:
    """Any mention of a tool counts, as a dependency too: a needless recommendation is worse than a missing one."""
    return "\n".join(f"{source.path}\n{source.text}" for source in map(project.readable, _SETTINGS_FILES) if source)
