"""Imports of a package that is not installed, not declared and not the project's own. Nothing is imported."""

import ast
import re
import sys
from collections.abc import Iterator

from heal_action.core.records import Finding, Severity
from heal_action.diagnose import engines
from heal_action.diagnose.advice import Subject
from heal_action.execute.session import Session
from heal_action.project.source import Source

_IMPORT = re.compile(r"^[ \t]*(?:from(?= +[\w.]+ +import\b)|import) +(\w+)", re.MULTILINE)
_DECLARATIONS = re.compile(
    r"(^|/)(pyproject\.toml|setup\.(py|cfg)|Pipfile|environment\.ya?ml)$|requirements.*\.(txt|in)$"
)
_FIND = """\
import sys
if sys.path[0] == "": del sys.path[0]
from importlib.util import find_spec
print(*(f"missing:{name}" for name in sys.argv[1:] if name not in sys.modules and not find_spec(name)))
"""
MAX_NAMES = 500
MAX_PLACES = 10


def findings(subject: Subject) -> Iterator[Finding]:
    session, project = subject.session, subject.session.project
    places: dict[str, list[tuple[Source, int]]] = {}
    for source in engines.timed(session, "imports", subject.sources):
        for match in _IMPORT.finditer(source.text):
            if match[1] in sys.stdlib_module_names:
                continue
            if project.scope.everything or source.position(match.start())[0] in project.changed_lines(source.path):
                places.setdefault(match[1], []).append((source, match.start()))
    for name in _missing(session, set(places)) if places and session.interpreter.found else ():
        for source, offset in engines.timed(session, "imports", places[name][:MAX_PLACES]):
            if _is_unconditional(source, line := source.position(offset)[0]):
                message = f"`{name}` is not installed, not declared as a dependency, and not in the project"
                yield Finding(
                    "imports", "unresolved-import", message, Severity.LOW, "lint", source.path, line, name=name
                )
                break


def _missing(session: Session, names: set[str]) -> list[str]:
    project = session.project
    if not (names := names - {part.partition(".")[0] for path in project.files for part in path.split("/")}):
        return []
    sources = filter(None, map(project.readable, filter(_DECLARATIONS.search, project.files)))
    declared = "\n".join(source.text for source in sources).lower().replace("-", "_")
    # A package's name usually contains its module's: PyYAML, python-dateutil.
    if not (unknown := sorted(name for name in names if name.lower() not in declared)[:MAX_NAMES]):
        return []
    argv = [session.interpreter.executable, "-c", _FIND, *unknown]
    done = session.run_tool(argv, engine="imports", seconds=engines.DEFAULT_SECONDS)
    return [name for name in re.findall(r"missing:(\w+)", done.output) if name in names]


def _is_unconditional(source: Source, line: int) -> bool:
    """An import under `try` or `if` may be optional, and a line of a docstring is no import at all."""
    tree = source.transient_tree()
    pending: list[ast.AST] = [tree] if tree else []
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Import | ast.ImportFrom) and node.lineno == line:
            return True
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
            pending += node.body
    return False
