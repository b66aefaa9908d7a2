"""The code that a finding points to, and which other code may be repaired along with it."""

import ast
import os
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from heal_action.analysis.guarded import VersionGuard, version_guards
from heal_action.analysis.references import prefixes, qualified_uses
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import enclosing, statement_lines
from heal_action.core.kinds import NAME_KINDS
from heal_action.diagnose.removals import python
from heal_action.project import globs
from heal_action.project.generated import is_generated
from heal_action.project.source import Source
from heal_action.repair import Context, Finding


def source_of(finding: Finding, context: Context) -> Source | None:
    """The finding's file, if it is Python that parses."""
    source = context.project.readable(finding.path) if finding.path else None
    return source if source and source.is_python and source.tree else None


def is_at(finding: Finding, source: Source, node: ast.expr | ast.stmt) -> bool:
    """Whether a node is part of the finding's statement."""
    if source.path != finding.path:
        return False
    first, last = statement_lines(source, finding.line)
    return first <= node.lineno <= last


def nodes_at(finding: Finding, source: Source) -> list[ast.expr]:
    """The expressions in the finding's statement, outermost first."""
    first, last = statement_lines(source, finding.line)
    return [node for node in scopes_of(source).nodes if isinstance(node, ast.expr) and first <= node.lineno <= last]


def names_at(finding: Finding, source: Source) -> list[str]:
    """The dotted names that the finding's statement imports or uses."""
    first, last = statement_lines(source, finding.line)
    return [name for name, line in _absolute_names(source) if first <= line <= last]


def names_in(source: Source) -> set[str]:
    """The dotted names that a file imports or uses, and all their prefixes."""
    return {prefix for name, _ in _absolute_names(source) for prefix in prefixes(name)}


def _absolute_names(source: Source) -> list[tuple[str, int]]:
    """With their lines. Relative imports are left out."""
    names = [(imported.loaded, imported.statement.lineno) for imported in scopes_of(source).imports]
    names += [(use.name, use.root.lineno) for use in qualified_uses(source)]
    return [(name, line) for name, line in names if not name.startswith(".")]


def original_failure(finding: Finding) -> Finding | None:
    """For a failure in an `except` block: the missing name, in the same file, that the block was handling."""
    cause = finding.failure.cause if finding.failure else None
    if not cause or not cause.place or cause.place.path != finding.path or cause.kind not in NAME_KINDS:
        return None
    moved = replace(finding, code=cause.exception, message=cause.message, line=cause.place.line, name=cause.name)
    return replace(moved, kind=cause.kind, facts=cause.facts)


def editable_sources(context: Context, words: Iterable[str]) -> Iterator[Source]:
    """The files that hold one of the words and may be edited. One refused file would fail a project-wide repair."""
    project, settings = context.project, context.settings
    for source in project.mentioning(*words):
        path, file = source.path, project.root / source.path
        forbidden = project.excludes(path) or globs.matches(path, settings.forbidden_paths) or path.endswith(".pyi")
        if forbidden or (settings.allowed_paths and not globs.matches(path, settings.allowed_paths)):
            continue
        if not is_generated(source, settings) and source.tree and not file.is_symlink() and os.access(file, os.W_OK):
            yield source


def may_run(context: Context, source: Source, node: ast.AST) -> bool:
    """Code under a version guard is left alone, unless a failure shows that its branch is the one taken."""
    # A build gets an environment of its own.
    if source.path.rpartition("/")[2] == "setup.py":
        return any(failure.path == source.path for failure in context.diagnosis.failures)
    guards = version_guards(source, node)
    return not guards or guards <= _branches_taken(context, source)


def _branches_taken(context: Context, source: Source) -> set[VersionGuard]:
    lines = [_line_to_repair(finding) for finding in context.diagnosis.dynamic if finding.path == source.path]
    statements = (chain[-1] for line in lines if (chain := enclosing(source, line)))
    return {guard for statement in statements for guard in version_guards(source, statement)}


def _line_to_repair(finding: Finding) -> int:
    """Where a fallback failed, that is the code in its `try`, unless that code is meant for Python 2."""
    original = original_failure(finding)
    if original and any(rule.name.rpartition(".")[2] == original.name for rule in python.PYTHON_3):
        return original.line
    return finding.line
