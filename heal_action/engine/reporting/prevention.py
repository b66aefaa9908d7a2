"""Recommends the check that would have caught a repaired fault sooner, if the project lacks it."""

import re
from collections.abc import Iterator, Sequence

from heal_action.core.report import ErrorRecord, RepairRecord
from heal_action.diagnose import ruff_tool
from heal_action.execute.session import Session
from heal_action.project.checks import PRE_COMMIT, plan_of
from heal_action.project.project import Project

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
    if fix.family == "drift" and not plan_of(project).has_schedule:
        yield "Run the tests on a schedule, to catch a breaking release early: `heal init --workflow nightly`."
    if fix.family == "drift" and not _filters_warnings(project):
        yield "To hear of removals in advance, run the tests with `-W error::DeprecationWarning`."
    is_static = fix.family == "syntax" or error_type in ("F821", "F822", "NameError")
    if is_static and not in_hook and not _has_linter(project):
        yield "`ruff check` finds this kind of fault without running anything. Add it, or run `heal init --hook`."
    if (is_static or fix.family == "lint") and not in_hook and not (project.root / PRE_COMMIT).exists():
        yield "A pre-commit hook would have caught this before the commit: `heal init --hook`."
    needs_types = fix.family == "names" and error_type in ("AttributeError", "TypeError", "ImportError")
    if needs_types and not _has_type_checker(project):
        yield "A type checker such as mypy finds wrong attributes, imports and calls on lines that no test runs."


def _filters_warnings(project: Project) -> bool:
    options = (" ".join(check.options) for check in plan_of(project).of("tests"))
    text = "\n".join([_settings_text(project), *options])
    return bool(re.search(r"filterwarnings|-W ?error", text))


def _has_linter(project: Project) -> bool:
    has_heal = any(hook.is_heal for hook in plan_of(project).hooks)
    return has_heal or bool(plan_of(project).of("lint")) or ruff_tool.configuration(project) is not None


def _has_type_checker(project: Project) -> bool:
    is_named = re.search(rf"\b({'|'.join(_TYPE_CHECKERS)})\b", _settings_text(project))
    is_configured = is_named or (project.root / "pyrightconfig.json").exists()
    return bool(is_configured or plan_of(project).of("types"))


def _settings_text(project: Project) -> str:
    """Any mention of a tool counts, as a dependency too: a needless recommendation is worse than a missing one."""
    return "\n".join(f"{source.path}\n{source.text}" for source in map(project.readable, _SETTINGS_FILES) if source)
