"""Whether a failure that a sure repair uncovered can come from the repair itself."""

import ast
from collections.abc import Sequence

from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import dotted_name, identifier
from heal_action.core.evidence import Basis
from heal_action.core.records import Finding, Trait
from heal_action.project.source import Source
from heal_action.verify.trial import Candidate, Trial

_CHANGE_A_VALUE = {Basis.MISSPELLING, Basis.UPDATED_USE, Basis.ONLY_FIT, Basis.LIBRARY_MESSAGE}
"""The others put back what was there, or do what a tool or a manual says."""
_NOT_ABOUT_A_VALUE = ("NameError", "UnboundLocalError", "SyntaxError", "ImportError", "ModuleNotFoundError")


def may_cause(candidate: Candidate, steps: Sequence[Trial], finding: Finding) -> bool:
    """Whether the failing statement uses what an edited one gives. `steps` starts with the candidate's own."""
    failure = finding.failure
    if candidate.repair.evidence.basis not in _CHANGE_A_VALUE or Trait.SYNTAX in candidate.traits:
        return False
    if not failure or failure.exception in _NOT_ABOUT_A_VALUE:
        return False
    for span in steps[0].spans[candidate]:
        line, source = span.first, steps[-1].tree[span.path]
        for later in steps[1:]:
            line = later.line_now(span.path, line)
        edited = scopes_of(source).statements.get(line)
        if isinstance(edited, ast.Return) and "None" in failure.message:
            return True
        lines = (frame.line for frame in failure.frames if frame.path == span.path)
        if edited and any(_depends_on(source, edited, failing) for failing in lines):
            return True
    return False


def _depends_on(source: Source, edited: ast.stmt, line: int) -> bool:
    """Whether the statement at a later line reads a variable that `edited` set, or one made from that."""
    scopes = scopes_of(source)
    failing, derived = scopes.statements.get(line), _names(edited, ast.Store)
    if not failing or failing is edited or scopes.home(failing) is not scopes.home(edited):
        return False
    for between in filter(None, map(scopes.statements.get, range(edited.lineno, failing.lineno))):
        if derived & _names(between, ast.Load):
            derived |= _names(between, ast.Store)
    return bool(derived & _names(failing, ast.Load))


def _names(statement: ast.stmt, context: type[ast.expr_context]) -> set[str]:
    """Without those in its blocks."""
    parts = (part for part in ast.iter_child_nodes(statement) if not isinstance(part, ast.stmt))
    nodes = (node for part in parts for node in ast.walk(part) if isinstance(getattr(node, "ctx", None), context))
    return {dotted_name(node) or identifier(node) for node in nodes} - {""}
