"""Where a finding points, and which other places may be mended with it."""

import ast
from collections.abc import Iterator

from heal_action.diagnose import failures
from heal_action.diagnose.removals.conditions import Condition, conditions
from heal_action.diagnose.removals.usage import Usage, usage_of
from heal_action.records import Finding
from heal_action.repair.base import Context
from heal_action.workspace.trees import enclosing, statement_lines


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


def is_warning(finding: Finding) -> bool:
    return finding.source == failures.WARNING_SOURCE and finding.family == "drift"


def may_run(context: Context, usage: Usage, node: ast.AST) -> bool:
    """Code under a version guard is left alone, unless a failure shows that its branch is the one taken."""
    guards = conditions(usage, node)
    # A build gets an environment of its own.
    if usage.source.path.rpartition("/")[2] == "setup.py":
        return any(each.path == usage.source.path for each in context.diagnosis.failures)
    return not guards or guards <= _taken(context, usage)


def _taken(context: Context, usage: Usage) -> set[Condition]:
    seen = (each for each in context.diagnosis.dynamic if each.path == usage.source.path)
    statements = (chain[-1] for each in seen if (chain := enclosing(usage.source, each.line)))
    return {condition for statement in statements for condition in conditions(usage, statement)}
