"""Recommends the check that would have caught a repaired fault sooner, if the project lacks it."""

import re
from collections.abc import Iterator, Sequence

from heal_action.core.report import ErrorRecord, RepairRecord
from heal_action.diagnose import ruff_tool
from heal_action.execute.session import Session

_LINTERS = re.compile(r"\b(ruff|flake8|pyflakes|pylint)\b")
_TYPE_CHECKERS = re.compile(r"\b(mypy|(based)?pyright|pyrefly|pytype|ty check)\b")


def recommendations(session: Session, fixes: Sequence[RepairRecord], errors: Sequence[ErrorRecord] = ()) -> list[str]:
    kinds = {error.id: error.error_type for error in errors}
    checks = (check for fix in fixes for check in _missing_check(session, fix, kinds.get(fix.error_id, "")))
    unreached = (
        f"Add a test that reaches {fix.changes[0].path}:{fix.changes[0].line}."
        for fix in fixes
        if fix.proof.reached is False and fix.family not in ("lint", "types", "refactor") and fix.changes
    )
    return list(filter(None, (next(checks, ""), next(unreached, ""))))


def _missing_check(session: Session, fix: RepairRecord, kind: str) -> Iterator[str]:
    """Best first."""
    project = session.project
    recipes = project.check_recipes
    has_hook = session.policy.in_hook or (project.root / ".pre-commit-config.yaml").is_file()
    if fix.family == "drift" and not re.search(r"\bcron\b", recipes):
        yield "Run the tests on a schedule, to see such breakage when it arrives: `heal init --workflow nightly`."
    if fix.family == "drift" and not re.search(r"filterwarnings|-W ?error", recipes + _settings(session)):
        yield "Removals are announced first: run the tests with `-W error::DeprecationWarning` to hear of them."
    is_plain_to_see = fix.family == "syntax" or kind in ("F821", "F822", "NameError")
    has_linter = _LINTERS.search(recipes) or ruff_tool.configuration(project) is not None
    if is_plain_to_see and not has_linter and not session.policy.in_hook and "id: heal" not in recipes:
        yield "`ruff check` finds this kind of fault without running anything. Add it, or `heal init --hook`."
    if (is_plain_to_see or fix.family == "lint") and not has_hook:
        yield "A pre-commit hook would have caught this before the commit: `heal init --hook`."
    needs_types = fix.family == "names" and kind in ("AttributeError", "TypeError", "ImportError")
    if needs_types and not _TYPE_CHECKERS.search(recipes + _settings(session)):
        yield "A type checker such as mypy finds wrong attributes, imports and calls on lines that no test runs."


def _settings(session: Session) -> str:
    """The names and text of the files in which tools are set up."""
    names = ("pyproject.toml", "setup.cfg", "pytest.ini", "mypy.ini", ".mypy.ini", "pyrightconfig.json")
    sources = filter(None, map(session.project.readable, names))
    return "\n".join(f"{source.path.replace('config', ' ')}\n{source.text}" for source in sources)
