"""What the repairers of this family ask about a finding, its file and the change."""

import ast
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from heal_action.analysis.inference import Symbols
from heal_action.analysis.module_paths import child, parent
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.symbols import States, states_of
from heal_action.analysis.syntax_tree import statement_lines
from heal_action.analysis.vocabulary import Vocabulary, vocabulary_of
from heal_action.core.records import Failure, Finding, Frame
from heal_action.diagnose.context import Context
from heal_action.diagnose.failures import SOURCE
from heal_action.project.source import Source

N = TypeVar("N", bound=ast.expr)
P = ParamSpec("P")
R = TypeVar("R")


@lru_cache(maxsize=1)
def _memory(context: Context) -> dict[object, Any]:
    return {}


def remembered(function: Callable[Concatenate[Context, P], R]) -> Callable[Concatenate[Context, P], R]:
    """Works a thing out once for each state of the tree."""

    @wraps(function)
    def recall(context: Context, /, *arguments: P.args, **options: P.kwargs) -> R:
        memory, key = _memory(context), (function, arguments, *options.items())
        if key not in memory:
            memory[key] = function(context, *arguments, **options)
        answer: R = memory[key]
        return answer

    return recall


def states(context: Context) -> States:
    return states_of(context.project)


def symbols(context: Context) -> Symbols:
    return states(context).now


def vocabulary(context: Context) -> Vocabulary:
    return vocabulary_of(states(context))


def is_foreign(context: Context, name: str) -> bool:
    return vocabulary(context).is_foreign(name, context.session.interpreter.import_path)


def parsed(context: Context, path: str) -> Source | None:
    source = context.project.readable(path) if path else None
    return source if source and source.is_python and source.tree else None


def is_being_tested(context: Context, name: str = "") -> bool:
    """Whether something fails that a wrong reading would leave failing. A failure over another `name` would not."""
    failures = () if context.diagnosis.stale else context.diagnosis.failures
    return any(not name or not each.name or name.strip("_") in each.name for each in failures)


def is_import_error(finding: Finding) -> bool:
    return finding.code in ("ImportError", "ModuleNotFoundError")


def may_repair(finding: Finding, context: Context) -> bool:
    """Under a Python that is not the project's, any import may fail."""
    if is_import_error(finding):
        return context.session.interpreter.found
    return not _is_aftermath(finding, context)


def _is_aftermath(finding: Finding, context: Context) -> bool:
    """A package that is imported again after a failure lacks the submodules that had loaded the first time."""
    if finding.source != SOURCE or not finding.name:
        return False
    failures = (each.failure for each in context.diagnosis.failures if each.failure and each.name != finding.name)
    loading = {parent(frame.path) for each in failures for frame in each.frames if frame.path.endswith("/__init__.py")}
    return any(symbols(context).layout.exists(child(package, finding.name)) for package in loading)


def chain(failure: Failure | None) -> Iterator[Failure]:
    """A failure, then those during which it arose."""
    while failure:
        yield failure
        failure = failure.cause


def own_frames(context: Context, failure: Failure) -> Iterator[tuple[Frame, Source]]:
    """Innermost first."""
    for frame in reversed(failure.frames):
        if frame.in_project and (source := parsed(context, frame.path)):
            yield frame, source


def nodes_at(source: Source, line: int, kind: type[N]) -> list[N]:
    """Those of the statement at a line, the ones on that very line first."""
    first, last = statement_lines(source, line)
    found = [node for node in scopes_of(source).all(kind) if first <= node.lineno <= last]
    return sorted(found, key=lambda node: not node.lineno <= line <= (node.end_lineno or 0))


def quoted(names: Iterable[str], joint: str = "and") -> str:
    *others, last = [f"`{name}`" for name in names]
    return f"{', '.join(others)} {joint} {last}" if others else last


def shown(source: Source, line: int, label: str = "") -> str:
    """One line of evidence."""
    return f"{label}{source.path}:{line}: {source.line(line).strip()[:200]}"
