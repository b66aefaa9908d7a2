"""What the repairers of this family ask about a finding, its file and the change."""

import ast
from collections.abc import Collection, Iterable, Iterator
from typing import TypeVar

from heal_action.analysis.changes.change_set import ChangeSet, changes_in
from heal_action.analysis.codebase import Codebase, codebase_of
from heal_action.analysis.inference import Symbols
from heal_action.analysis.module_paths import child, parent
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import statement_lines
from heal_action.analysis.undefined_names import Undefined
from heal_action.analysis.vocabulary import Vocabulary, vocabulary_of
from heal_action.core.memo import memoize
from heal_action.core.records import Failure, Frame
from heal_action.diagnose.failures import SOURCE
from heal_action.project.project import is_test
from heal_action.project.source import Source
from heal_action.repair import Context, Finding

N = TypeVar("N", bound=ast.expr)


def codebase(context: Context) -> Codebase:
    return context.side or codebase_of(context.project)


def symbols(context: Context) -> Symbols:
    return codebase(context).now


def vocabulary(context: Context) -> Vocabulary:
    return vocabulary_of(context.session)


@memoize
def changes(context: Context) -> ChangeSet:
    return changes_in(codebase(context))


def files_mentioning(context: Context, name: str) -> list[str]:
    _look_up_all(context)
    return codebase(context).mentions([name])[name]


@memoize
def _look_up_all(context: Context) -> None:
    """One pass over the project's files serves every finding."""
    codebase(context).mentions({finding.name for finding in context.diagnosis.blocking if finding.name})


def parsed(context: Context, path: str) -> Source | None:
    source = context.project.readable(path) if path else None
    return source if source and source.is_python and source.tree else None


def tests_can_refute(context: Context, name: str = "") -> bool:
    """Whether something fails that a wrong repair would leave failing. A failure over another `name` is ignored."""
    failures = () if context.diagnosis.stale else context.diagnosis.failures
    return any(not name or not finding.name or name.strip("_") in finding.name for finding in failures)


def is_import_error(finding: Finding) -> bool:
    return finding.failure is not None and finding.failure.exception in ("ImportError", "ModuleNotFoundError")


def may_repair(finding: Finding, context: Context) -> bool:
    """Under a Python that is not the project's, any import may fail."""
    if is_import_error(finding):
        return context.session.interpreter.found
    return not _follows_failed_import(finding, context)


def _follows_failed_import(finding: Finding, context: Context) -> bool:
    """A package that is imported again after a failure lacks the submodules that had loaded the first time."""
    if finding.source != SOURCE or not finding.name:
        return False
    failures = (other.failure for other in context.diagnosis.failures if other.failure and other.name != finding.name)
    paths = (frame.path for failure in failures for frame in failure.frames)
    loading = {parent(path) for path in paths if path.endswith("/__init__.py")}
    return any(symbols(context).layout.exists(child(package, finding.name)) for package in loading)


def with_causes(failure: Failure | None) -> Iterator[Failure]:
    """A failure, then those during which it arose."""
    while failure:
        yield failure
        failure = failure.cause


def project_frames(context: Context, failure: Failure) -> Iterator[tuple[Frame, Source]]:
    """Innermost first."""
    for frame in reversed(failure.frames):
        if frame.in_project and (source := parsed(context, frame.path)):
            yield frame, source


def nodes_at(source: Source, line: int, kind: type[N]) -> list[N]:
    """The nodes of the statement at a line, those on the line itself first."""
    first, last = statement_lines(source, line)
    found = [node for node in scopes_of(source).all(kind) if first <= node.lineno <= last]
    return sorted(found, key=lambda node: not node.lineno <= line <= (node.end_lineno or 0))


def changed_code(context: Context) -> Iterator[tuple[Source, Collection[int]]]:
    """The changed files other than tests, with the lines that the change wrote."""
    for path in context.project.checked:
        if not is_test(path) and (source := parsed(context, path)) and (lines := context.project.changed_lines(path)):
            yield source, lines


def quoted(names: Iterable[str], conjunction: str = "and") -> str:
    *others, last = [f"`{name}`" for name in names]
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def evidence_line(source: Source, line: int, label: str = "") -> str:
    return f"{label}{source.path}:{line}: {source.line(line).strip()[:200]}"


def failure_at(context: Context, undefined: Undefined) -> Failure | None:
    """How a command failed on this very use of the name."""
    place = (undefined.source.path, undefined.here.line, undefined.name)
    here = (found for found in context.diagnosis.failures if (found.path, found.line, found.name) == place)
    return next((found.failure for found in here), None)
