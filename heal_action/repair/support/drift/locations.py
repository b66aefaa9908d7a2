"""Where a finding points, and which other places may be mended with it."""

import ast
from collections.abc import Iterator

from msgspec.structs import replace

from heal_action.analysis.syntax_tree import enclosing, statement_lines
from heal_action.core.records import Finding
from heal_action.diagnose import failures
from heal_action.diagnose.context import Context
from heal_action.diagnose.removals import python
from heal_action.diagnose.removals.conditions import Condition, conditions
from heal_action.diagnose.removals.usage import Usage, usage_of


def usage_at(finding: Finding, context: Context) -> Usage | None:
    source = context.project.readable(finding.path) if finding.path else None
    return usage_of(source) if source and source.is_python and source.tree else None


def is_at(finding: Finding, usage: Usage, node: ast.expr | ast.stmt) -> bool:
    """Whether a node is part of the finding's statement."""
    if usage.source.path != finding.path:
        return False
    first, last = statement_lines(usage.source, finding.line)
    return first <= node.lineno <= last


def nodes_at(finding: Finding, usage: Usage) -> Iterator[ast.expr]:
    first, last = statement_lines(usage.source, finding.line)
    return (node for node in usage.nodes if isinstance(node, ast.expr) and first <= node.lineno <= last)


def first_try(finding: Finding) -> Finding | None:
    """The failure in the same file whose handler raised this one."""
    cause = finding.failure.cause if finding.failure else None
    if not cause or not cause.place or cause.place.path != finding.path or cause.exception not in failures.NAME_ERRORS:
        return None
    return replace(finding, code=cause.exception, message=cause.message, line=cause.place.line, name=cause.name)


def is_warning(finding: Finding) -> bool:
    return finding.source == failures.WARNING_SOURCE and finding.family == "drift"


def may_run(context: Context, usage: Usage, node: ast.AST) -> bool:
    """Code under a version guard is left alone, unless a failure shows that its branch is the one taken."""
    guards = conditions(usage, node)
    # A build gets an environment of its own.
    if usage.source.path.rpartition("/")[2] == "setup.py":
        return any(each.path == usage.source.path for each in context.diagnosis.failures)
    return not guards or guards <= _taken(context, usage)


def _is_python_3(finding: Finding) -> bool:
    return any(rule.name.rpartition(".")[2] == finding.name for rule in python.PYTHON_3)


def _taken(context: Context, usage: Usage) -> set[Condition]:
    seen = [each for each in context.diagnosis.dynamic if each.path == usage.source.path]
    # Where a handler failed, the code to mend is what it backs up, unless that is meant for Python 2.
    seen = [tried if (tried := first_try(each)) and _is_python_3(tried) else each for each in seen]
    statements = (chain[-1] for each in seen if (chain := enclosing(usage.source, each.line)))
    return {condition for statement in statements for condition in conditions(usage, statement)}
